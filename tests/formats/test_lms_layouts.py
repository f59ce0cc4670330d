"""What is particular to one system's export."""

from decimal import Decimal

import pytest

from app.formats.markup import html_to_text
from tests.formats.exports import EXPORTS, GAS, ICE, TIDES
from tests.formats.files import by_student, question_asked, read, refusal


def export(name):
    return [list(row) for row in EXPORTS[name].rows]


def test_canvas_tells_not_given_from_skipped():
    rows = export("canvas_classic")
    rows[1][6:8] = ["", ""]

    answers = by_student(read(rows))

    assert ("65", ICE) not in answers
    assert answers["67", ICE] == ""


def test_canvas_keeps_every_id():
    student = read(export("canvas_classic")).students[0]

    assert student.identifiers == {"lms_id": "65", "sis_id": "00165"}


def test_canvas_in_another_language():
    rows = export("canvas_classic")
    rows[0][:6] = ["nimi", "ID", "sis_id", "osio", "lähetetty", "yritys"]

    file = read(rows)

    assert by_student(file)["66", TIDES] == "NA"
    assert file.students[0].name == "Student A"


def test_canvas_placeholder_zeros_are_not_marks():
    rows = export("canvas_classic")
    assert set(by_student(read(rows, score_column="score"), "score").values()) == {None}

    rows[1][7] = "1.5"
    assert question_asked(rows, score_column="score").parameter == "zeros"
    for zeros, expected in (("marks", 0), ("unmarked", None)):
        scores = by_student(read(rows, score_column="score", zeros=zeros), "score")
        assert (scores["65", ICE], scores["66", ICE]) == (Decimal("1.5"), expected)


def test_a_choice_spelled_two_ways_is_still_a_choice():
    rows = export("canvas_classic")
    rows[1][10] = " ARGON"

    assert [question.taken for question in read(rows).questions] == [True, True, False]


def test_few_different_answers_without_points_are_still_free_text():
    rows = export("canvas_classic")
    for row in rows[1:]:
        row[11] = "0.0"

    assert all(question.taken for question in read(rows).questions)


def test_an_unmarked_essay_that_is_not_taken_leaves_the_total_unknown():
    first, _, skipped_it, _ = read(export("canvas_new_quizzes"), questions=[TIDES]).students

    assert (first.auto_points, first.missing_points) == (None, (ICE,))
    assert skipped_it.auto_points == 1


def test_moodle_says_that_auto_points_are_missing():
    file = read(export("moodle"))

    assert file.students[0].missing_points == (GAS,)
    assert any("lacks points" in note for note in file.notes)
    assert "Rows that are no finished attempt: line 8." in file.left_out


def test_moodle_in_german_without_question_text():
    file = read(
        "Nachname;Vorname;E-Mail-Adresse;Status;Beendet;Bewertung/2,00;Antwort 1\n"
        "A;Student;a@example.org;Beendet;4. März 2025 10:20;1,00;Weil a<b\n"
        "B;Student;b@example.org;In Bearbeitung;-;-;Weil\n"
    )

    assert by_student(file) == {("a@example.org", "Antwort 1"): "Weil a<b"}
    assert any("cannot be told apart" in note for note in file.notes)


def test_moodle_essay_that_ends_in_a_list_is_no_choice():
    wording = "Compare these: ice; water"
    header = ["Email address", "Completed", "Question 1", "Response 1", "Right answer 1"]

    file = read([header, ["a@example.org", "4 March 2025", wording, "Ice is lighter", "Density"]])

    assert [(q.name, q.taken, q.reference) for q in file.questions] == [(wording, True, "Density")]


def test_google_questions_with_one_title_keep_their_own_scores():
    rows = [
        ["Timestamp", "Username", *["Explain", "Explain [Score]", "Explain [Feedback]"] * 2],
        ["2025/03/04 9:00", "a@example.org", "One", "1.00 / 2", "", "Two", "3.00 / 4", "Good"],
    ]

    file = read(rows, score_column="score")

    assert [(q.name, q.max_points) for q in file.questions] == [("Explain", 2), ("Explain (2)", 4)]
    assert [(answer.text, answer.score) for answer in file.answers] == [("One", 1), ("Two", 3)]


def test_two_rows_with_only_a_name_may_be_two_students():
    rows = [
        ["Timestamp", "Score", "Your name", ICE],
        ["2025/03/04 9:00", "", "Student A", "One"],
        ["2025/03/04 9:05", "", "Student A", "Two"],
    ]

    assert question_asked(rows).parameter == "duplicates"
    assert by_student(read(rows, duplicates="first")) == {("Student A", ICE): "One"}


def test_anonymous_microsoft_form_uses_the_question_that_identifies():
    rows = [
        ["ID", "Start time", "Completion time", "Email", "Name", "Student number", ICE],
        ["1", "9:00", "9:10", "anonymous", "", "007", "One"],
        ["2", "9:00", "9:11", "anonymous", "", "008", "Two"],
    ]
    assert by_student(read(rows)) == {("007", ICE): "One", ("008", ICE): "Two"}

    rows[0][5] = "Who?"
    assert question_asked(rows).parameter == "student_column"


def test_blackboard_second_attempt_is_asked_about():
    rows = export("blackboard")
    rows.append([*rows[1][:5], "<p>Again</p>", *rows[1][6:]])

    assert question_asked(rows, attempt=None).parameter == "attempt"
    assert question_asked(rows).parameter == "duplicates"
    assert len(read(rows, attempt="highest").answers) == 10
    assert by_student(read(rows, duplicates="last"))["usera", ICE] == "Again"


def test_the_same_words_over_different_pictures_are_different_questions():
    header = export("blackboard_long")[0]
    rows = [
        [user, "", "", "Question ID 1", f"<p>Name it <img src='{user}.png'></p>", "x", 1, "", ""]
        for user in "ab"
    ]

    assert len(read([header, *rows]).questions) == 2


def test_brightspace_attempt_without_a_number_is_refused():
    rows = export("brightspace")
    rows[2][4] = ""

    assert refusal(rows).line == 3


def test_qualtrics_never_offers_addresses():
    assert [question.name for question in read(export("qualtrics")).questions] == [ICE, TIDES, GAS]


def test_the_earliest_attempt_can_be_asked_for():
    assert (
        by_student(read(export("moodle"), attempt="earliest"))["b@example.org", ICE] == "Not sure"
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a<b and c>d", "a<b and c>d"),
        ("R&D &amp; x&copy", "R&D & x&copy"),
        ("<p>un<b>dense</b>&nbsp;ice</p>\n<p>two<br>three</p>", "undense ice\ntwo\nthree"),
        ("<p>10<sup>2</sup>, 2<sup>n+1</sup>, H<sub>2</sub>O</p>", "10^2, 2^(n+1), H_2O"),
        ("<p><s>hot</s> cold</p>", "[struck out: hot] cold"),
        ("<p><img src='a.png'></p>", "[image]"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2"),
        ("<pre>if a:\n  b</pre>", "if a:\n  b"),
        ("<ul><li>a</li><li>b</li></ul><script>c</script>", "a\nb"),
        ("<p>&nbsp;</p>", ""),
    ],
)
def test_html_keeps_its_meaning_as_text(source, text):
    assert html_to_text(source) == text


def test_a_blank_last_attempt_is_asked_about_by_name():
    rows = export("canvas_classic")
    rows[2][6] = rows[2][8] = rows[2][10] = ""

    asked = question_asked(rows, attempt=None)

    assert (asked.parameter, "“66”" in asked.message) == ("attempt", True)


def test_zeros_beside_a_half_marked_essay_that_is_not_taken_are_asked_about():
    rows = export("canvas_classic")
    rows[1][7], rows[1][-1] = 1.5, 2.5

    assert question_asked(rows, questions=[TIDES]).parameter == "zeros"
    assert read(rows, questions=[TIDES], zeros="unmarked").students[1].missing_points == (ICE,)
    assert read(rows, questions=[TIDES], zeros="marks").students[1].auto_points == 0


@pytest.mark.parametrize(("name", "total"), [("google_forms", "3.00 / 5"), ("microsoft_forms", 3)])
def test_a_forms_total_that_differs_from_its_points_is_kept(name, total):
    rows = export(name)
    rows[1][2 if name == "google_forms" else 5] = total

    assert [student.auto_points for student in read(rows).students] == [3, 0, 1, 1]
    assert read(rows, differences="drop").students[0].auto_points == 1


def test_a_bonus_question_is_not_in_brightspaces_maximum():
    header, *rows = export("brightspace")

    file = read([[*header, "Bonus?"], *([*row, row[7] == "MC"] for row in rows)])

    assert (file.quiz_max, file.students[0].auto_points) == (4, 1)


def test_qualtrics_legacy_header_rows_are_no_students():
    fixed = ["ResponseID", "ResponseSet", "StartDate", "RecipientEmail", "Finished"]
    ids = [f"{{'ImportId': '{name}'}}" for name in (*fixed, "QID1-TEXT")]
    answer = ["R_1", "Default", "2026-03-02 09:00", "a@example.org", 1, "Less dense"]

    file = read([[*fixed, "Q1"], [*fixed, ICE], ids, answer])

    assert by_student(file) == {("a@example.org", ICE): "Less dense"}


def test_gradescope_has_answers_only_where_it_has_responses():
    header = ["Name", "SID", "Total Score", "Status", "Submission ID", "Question 1 Score"]
    row = ["Student A", "007", 1, "Graded", 55, 1]

    file = read([[*header, "Question 1 Response"], [*row, "Less dense"]])

    assert by_student(file) == {("007", "Question 1 Response"): "Less dense"}
    assert "no answers" in refusal([header, row]).message
