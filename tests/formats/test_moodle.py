"""Moodle's reports, worksheet and gradebook, in any language."""

import io
from decimal import Decimal

import pytest
import xlsxwriter

from app.formats.answers import ReadOptions, read_answers
from app.formats.errors import FileRefused
from app.formats.gradebooks import StudentTotal, fill, read_gradebook
from app.formats.records import ABSENT_ATTEMPT
from app.formats.tables import read_table
from tests.formats import moodle_quiz as quiz
from tests.formats.files import as_csv, as_xlsx, by_student, question_asked, read, refusal
from tests.formats.moodle_quiz import BOIL, GAS, ICE, RAIN, TIDES, as_html

every_language = pytest.mark.parametrize("language", quiz.LANGUAGES)


def with_grades(responses, grades, attempt="highest"):
    return read_answers(as_html(responses), ReadOptions(attempt=attempt), as_csv(grades))


def taken(file):
    return [question.name for question in file.questions if question.taken]


def filled(data, rows="all", **points):
    """Each is a number, or a number and feedback."""
    book, totals = read_gradebook(data), []
    for name, given in points.items():
        value, feedback = given if isinstance(given, tuple) else (given, None)
        email = f"{name}@example.org"
        totals.append(StudentTotal(email, None, {"email": email}, Decimal(value), feedback))
    result = fill(book, book.items[0], totals, rows=rows)
    table = read_table(result.data)
    return [table.header, *(row.cells for row in table.rows)], result.preview


@every_language
@pytest.mark.parametrize(
    "shown",
    [
        ("response",),
        ("question", "response"),
        ("response", "right"),
        ("question", "response", "right"),
    ],
)
def test_responses_are_told_by_their_shape(language, shown):
    rows = quiz.responses(language, shown)

    earliest, latest = (read(as_html(rows), attempt=which) for which in ("earliest", "latest"))

    assert [(s.key, s.name) for s in latest.students] == [
        (f"{name.lower()}@example.org", f"{name} Doe") for name in ("Bo", "Ann", "Cy")
    ]
    essays = [text for a in quiz.ATTEMPTS[1:4] for text in a.answers[:2]]
    assert sorted(a.text or "-" for a in earliest.answers) == sorted(essays)
    assert latest.answers[0].text == "It is cold, I think."
    assert latest.quiz_max == 10


def test_only_the_html_download_goes_without_a_warning_of_cut_answers():
    whole, cut = (read(save(quiz.responses()), attempt="latest") for save in (as_html, as_csv))

    assert by_student(whole)["ann@example.org", TIDES] == "x<y since y>0"
    assert ["cut an answer" in " ".join(file.notes) for file in (whole, cut)] == [False, True]
    assert "middle of its table" in refusal(as_html(quiz.responses())[:-200]).message


def test_several_attempts_are_asked_about_by_name():
    asked = question_asked(quiz.responses(), attempt=None)

    assert (asked.parameter, asked.choices[0].value) == ("attempt", "highest")
    assert "bo@example.org" in asked.message


@every_language
def test_the_grades_report_gives_unrounded_points_and_says_what_moodle_marked(language):
    file = with_grades(quiz.responses(language), quiz.grades(language))

    worths = {q.name: (q.max_points, round(q.worth * 7, 6)) for q in file.questions if q.taken}
    assert worths == {ICE: (3, 30), TIDES: (2, 20), RAIN: (2, 20)}
    assert [(s.key[:2], s.attempt, s.auto_points) for s in file.students] == [
        ("bo", 1, Decimal("1.4286")),
        ("an", 1, Decimal("2.8572")),
        ("cy", 1, Decimal("1.4286")),
        ("bo", 2, 0),
    ]
    assert (file.quiz_max, file.out_of, file.has_differences) == (10, 10, False)


def test_a_grades_report_that_does_not_fit_gives_no_total():
    fewer = quiz.ATTEMPTS[1:]
    other_quiz = [row[:-1] for row in quiz.grades()]

    lacking_points = with_grades(quiz.responses(), quiz.grades(attempts=fewer))
    lacking_answers = with_grades(quiz.responses(attempts=fewer), quiz.grades())

    assert lacking_points.students[-1].missing_points == (GAS, BOIL)
    assert [s.missing_points for s in lacking_answers.students] == [(), (ABSENT_ATTEMPT,), ()]
    with pytest.raises(FileRefused, match="does not go with"):
        with_grades(quiz.responses(), other_quiz)
    with pytest.raises(FileRefused, match="not a Moodle quiz’s Grades report"):
        with_grades(quiz.responses(), quiz.responses())


def test_without_the_grades_report_moodles_own_questions_are_known_by_their_answers():
    rows = quiz.responses()
    assert sorted(taken(read(rows, attempt="highest"))) == sorted([ICE, TIDES, RAIN])

    for row in rows[1:]:
        row[9] = "TRUE" if row[1] == "Ann" else "FALSE"
    assert ICE not in taken(read(rows, attempt="highest"))


def test_of_all_tries_each_questions_last_counts():
    header, _, last, *_ = (row[:12] for row in quiz.responses())
    first = [*last[:3], "", *last[4:7], "", ICE, "It is heavier.", *last[10:]]
    last[2], last[11] = "", "-"

    answers = by_student(read([header, first, last]))

    assert answers == {("ann@example.org", ICE): last[9], ("ann@example.org", TIDES): first[11]}
    assert "Last try" in refusal([header, first]).message


@every_language
def test_files_of_marks_are_not_taken_for_answers(language):
    assert "Grades report, which has no answers" in refusal(quiz.grades(language)).message
    assert "gradebook, which has no answers" in refusal(quiz.gradebook()).message


@pytest.mark.parametrize("language", quiz.WORKSHEET_HEADERS)
@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(Sheet=rows)], ids=["csv", "xlsx"])
def test_a_worksheet_is_one_question_and_goes_back_with_its_guard(language, save):
    header, ann, bo, *_ = rows = quiz.worksheet(language)

    file = read(save(rows))
    written, _ = filled(save(rows), ann=(80, "Q: x<y\nWell done"), bo=40)

    assert by_student(file) == {(row[2], header[8]): row[8] for row in (ann, bo)}
    assert [question.worth for question in file.questions] == [100]
    assert written == [
        [*header[:3], *header[4:8], *header[9:]],
        [*ann[:3], "80", *ann[5:8], "-", "▸ Q: x&lt;y<br>\n▸ Well done"],
        [*bo[:3], "40", *bo[5:8], bo[9], "a&lt;b, see me"],
    ]


def test_a_blind_worksheet_knows_students_by_their_identifier():
    rows = [[row[0], *row[3:]] for row in quiz.worksheet()]
    book = read_gradebook(as_csv(rows))

    totals = [StudentTotal(s.key, s.name, s.identifiers, Decimal(9)) for s in read(rows).students]

    changes = fill(book, book.items[0], totals).preview.changes
    assert [change.member.row.cells[0] for change in changes] == ["Participant 1", "Participant 2"]


@pytest.mark.parametrize(
    "header",
    [
        None,
        [
            *("Имя", "Фамилия", "Номер", "Почта", "Тест: Вода (Значение)", "Тест: Вода (Отзыв)"),
            *("Итог (Значение)", "Итог (Отзыв)", "Последние загруженные из этого курса"),
        ],
    ],
)
def test_the_gradebook_keeps_its_feedback_and_guard_and_only_ids_that_all_have(header):
    data = quiz.gradebook({"Ann": "- See me &amp; Bo.", "Bo": "Late.\n▸ Q: Older words"}, header)

    (names, *rows), _ = filled(data, ann=10, bo=(-1, "Q: x<y gives"), cy=2)

    assert names == [read_table(data).header[column] for column in (3, 4, 5, 8)]
    assert rows == [
        ["ann@example.org", "10", "&#45; See me &amp; Bo.", "1772445600"],
        ["bo@example.org", "0", "Late.\n▸ Q: x&lt;y gives", "1772445600"],
        ["cy@example.org", "2", "", "1772445600"],
    ]


@pytest.mark.parametrize(
    ("said", "cell"),
    [("Q: New", "Q: mine\nLater.\n▸ Q: New"), (None, "Q: mine\nLater.")],
    ids=["changed", "taken back"],
)
def test_a_second_file_replaces_every_line_of_the_first_and_no_other(said, cell):
    (_, first), _ = filled(quiz.gradebook({"Bo": "Q: mine"}), bo=(1, "Q: Old\n\nand   more"))

    (_, second), _ = filled(quiz.gradebook({"Bo": first[-2] + "\nLater."}), bo=(1, said))

    assert second[-2] == cell


def test_feedback_is_not_sent_twice():
    (names, _), _ = filled(quiz.gradebook({"Bo": "Late.\n▸ Q: x&lt;y"}), bo=(1, "Q: x<y"))

    assert not any("Feedback" in name for name in names)


def test_two_files_leave_other_students_feedback_untouched():
    data, given = quiz.gradebook({"Ann": "A link"}), {"ann": 1, "bo": (2, "Q: Why?"), "cy": 3}

    _, whole = filled(data, **given)
    (_, *new), first = filled(data, "new-feedback", **given)
    (_, *same), second = filled(data, "same-feedback", **given)

    assert [student.key for student in whole.feedback_retyped] == ["ann@example.org"]
    assert first.feedback_retyped == second.feedback_retyped == []
    assert [row[-4:-1] for row in new] == [["bo@example.org", "2", "▸ Q: Why?"]]
    assert [row[:-1] for row in same] == [["ann@example.org", "1"], ["cy@example.org", "3"]]


def test_a_worksheets_feedback_keeps_its_paragraphs_and_addresses():
    rows = quiz.worksheet()
    rows[2][-1] = "Read this.   view.php?id=2&section=3   "

    (*_, bo), _ = filled(as_csv(rows), ann=(1, "Q: ok"), bo=2)

    assert bo[-1] == "Read this.<br>\nview.php?id=2&amp;section=3"


def test_no_backslash_stands_before_a_quotation_mark():
    (_, bo), _ = filled(quiz.gradebook({}), bo=(1, 'Q: \\(x\\), \\"o or C:\\'))

    assert bo[-2] == '▸ Q: \\(x\\), \\\u2060"o or C:\\\u2060'


def test_feedback_that_the_export_does_not_show_is_not_overwritten():
    (names, _), preview = filled(quiz.gradebook(), bo=(1, "Q: Think again"))

    assert (preview.feedback_left_out, any("Feedback" in name for name in names)) == (True, False)


def test_an_item_may_end_in_total():
    rows = [["Email address", "Lab total (Real)", "Course total (Real)"], ["a@example.org", 1, 1]]

    assert [item.title for item in read_gradebook(as_csv(rows)).items] == ["Lab total"]


def test_an_answer_that_moodles_workbook_holds_as_a_formula_is_not_blank():
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["student", "s1", "s2"])
        sheet.write(0, 1, "Q")
        sheet.write_formula(1, 1, "= y is bigger", value="")
        sheet.write_formula(2, 1, "=1+1", value=2)

    assert [answer.text for answer in read(output.getvalue()).answers] == ["= y is bigger", "2"]


def test_an_answer_that_moodle_could_not_mark_earns_nothing():
    responses, grades = quiz.responses(), quiz.grades()
    responses[2][-1], grades[2][-1] = "a hundred", "-"

    assert with_grades(responses, grades).students[1].question_points[BOIL] == 0


@pytest.mark.parametrize(
    ("points", "text"), [("Requires grading", None), ("4.29", None), (None, None), ("-", "")]
)
def test_an_essay_without_words_is_blank_only_if_moodle_says_so(points, text):
    responses, grades = quiz.responses(), quiz.grades()
    responses[2][9], grades[2][8] = "", points

    file = with_grades(responses, grades) if points else read(responses, attempt="highest")

    assert by_student(file)["ann@example.org", ICE] == text
    assert by_student(file)["cy@example.org", RAIN] == ""
    assert any("no words for an answer of “ann@" in note for note in file.notes) == (text is None)


def test_columns_that_were_moved_keep_their_meaning():
    responses, grades = quiz.responses(), quiz.grades()
    plain = with_grades(responses, grades)

    moved = with_grades([row[::-1] for row in responses], [[*r[:8], *r[:7:-1]] for r in grades])

    assert by_student(moved) == by_student(plain)
    assert {q.name: q.worth for q in moved.questions} == {q.name: q.worth for q in plain.questions}


def test_a_lone_row_with_right_answers_is_not_read_as_questions():
    header, _, ann, *_ = quiz.responses(shown=("response", "right"))

    assert by_student(read([header, ann]))["ann@example.org", "Response 2"] == "x<y since y>0"


def test_a_grades_report_is_read_with_its_columns_reversed():
    responses, grades = quiz.responses(), quiz.grades()

    moved = with_grades(responses, [row[::-1] for row in grades])

    assert moved.students == with_grades(responses, grades).students


def test_a_report_without_last_names_still_knows_students_by_email():
    file = read([row[1:] for row in quiz.responses()], attempt="highest")

    assert [(one.name, one.attempt) for one in file.students if one.key == "bo@example.org"] == [
        ("Bo", 1),
        ("Bo", 2),
    ]


@pytest.mark.parametrize(
    "edited",
    [
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [[str(n or "No."), *row[:8], "x", *row[8:]] for n, row in enumerate(rows)],
        lambda rows: [*rows[:-1], [*rows[-1][:5], "", *rows[-1][6:]]],
    ],
    ids=["reversed", "own columns", "a maximum cleared"],
)
def test_an_edited_worksheet_is_read_and_filled_as_the_plain_one(edited):
    rows = quiz.worksheet()

    file = read(edited(rows))

    assert (by_student(file), file.students) == (by_student(read(rows)), read(rows).students)
    assert (
        filled(as_csv(edited(rows)), ann=(8, "Q: ok"), bo=4)[0]
        == (filled(as_csv(rows), ann=(8, "Q: ok"), bo=4)[0])
    )


@pytest.mark.parametrize("saved", ["1 772 445 600", "1772445600.0", "1.772445600E+09"])
def test_a_guard_that_a_spreadsheet_respelt_goes_back_as_moodle_wrote_it(saved):
    (_, ann), _ = filled(quiz.gradebook().replace(b"1772445600", saved.encode()), ann=1)

    assert ann[-1] == "1772445600"
