import pickle
from decimal import Decimal

import pytest

from tests.formats.files import by_student, question_asked, read, refusal

LONG = "student,prompt,answer,score,model,sex\ns1,q1,Ice,2,1,f\ns2,q1,,,0,m\ns1,q2, None ,0.5,1,f\n"


def test_other_columns_count_only_when_asked_for():
    file = read(LONG)

    assert by_student(file) == {("s1", "q1"): "Ice", ("s2", "q1"): "", ("s1", "q2"): " None "}
    assert [(a.score, a.predicted, a.line) for a in file.answers] == [
        (None, None, line) for line in (2, 3, 4)
    ]
    assert file.students[0].attributes == {}
    assert file.left_out == ["Columns that were not asked for: “score”, “model”, “sex”."]


def test_marks_and_groups_when_asked_for():
    file = read(LONG, score_column="Score", predicted_column="model", group_columns=["sex"])

    assert [(a.score, a.predicted) for a in file.answers] == [(2, 1), (None, 0), (0.5, 1)]
    assert [student.attributes for student in file.students] == [{"sex": "f"}, {"sex": "m"}]


def test_predicted_marks_need_no_answers():
    marks = "student,prompt,model\ns1,q1,2\n"

    assert read(marks, predicted_column="model").answers[0][2:5] == (None, None, 2)
    assert question_asked(marks).parameter == "answer_column"


def test_a_mark_off_the_scale_names_its_line():
    asked = question_asked(LONG, score_column="score", levels=[0, 1, 2])

    assert (asked.parameter, asked.line) == ("levels", 4)
    assert read(LONG, score_column="score", levels=["0.50", 2]).answers[2].score == Decimal("0.5")


def test_question_text_reference_and_maximum():
    file = read("student,prompt,question,reference,max points,answer\ns1,q1,Why?,So,3,Because\n")

    [question] = file.questions
    assert (question.name, question.text, question.reference) == ("q1", "Why?", "So")
    assert question.max_points == 3


def test_a_very_long_question_keeps_its_text_under_a_shorter_name():
    [question] = read(f"student,{'why ' * 500}?\ns1,Ice\n").questions

    assert (len(question.name), len(question.text)) == (500, 2001)


def test_a_student_twice_is_asked_about():
    twice = LONG + "s1,q1,Water,,,\n"

    asked = question_asked(twice)

    assert (asked.parameter, asked.line) == ("duplicates", 5)
    assert "“s1”" in asked.message and "line 2" in asked.message
    assert vars(pickle.loads(pickle.dumps(asked))) == vars(asked)
    kept = {c.value: by_student(read(twice, duplicates=c.value))["s1", "q1"] for c in asked.choices}
    assert kept == {"first": "Ice", "last": "Water"}


def test_an_exact_copy_of_a_row_needs_no_question():
    file = read("student,q1\ns1,Ice\ns1,Ice\n")

    assert len(file.answers) == 1
    assert file.left_out == ["Exact copies of another row: line 3."]


def test_left_out_stays_short():
    file = read("student,q1\n" + "s1,Ice\n" * 500)

    assert file.left_out[0].endswith("11, 12 and 489 more.")


def test_date_order_is_asked_only_when_it_matters():
    rows = "student,timestamp,q1\ns1,3/4/2025 9:00,One\ns1,4/3/2025 9:00,Two\n"

    assert question_asked(rows).parameter == "date_order"
    assert read(rows, date_order="day-first").answers[0].text == "One"
    assert read(rows, date_order="month-first").answers[0].text == "Two"
    assert read(rows + "s2,31/3/2025 9:00,Three\n").answers[0].text == "One"


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2025-04-03", "2025-03-04"),
        ("45720.5", "45720.25"),
        ("4 March 2025 1:00 PM", "4 March 2025 11:00 AM"),
        ("2025/10/26 2:10:00 AM GMT+1", "2025/10/26 2:50:00 AM GMT+2"),
    ],
)
def test_the_later_time_counts(later, earlier):
    rows = f"student,timestamp,q1\ns1,{later},Later\ns1,{earlier},Earlier\n"

    assert read(rows).answers[0].text == "Later"


def test_no_evident_student_column():
    rows = "code,q1\nx,Ice\n"

    asked = question_asked(rows)

    assert (asked.parameter, [c.value for c in asked.choices]) == ("student_column", ["code", "q1"])
    assert by_student(read(rows, student_column="code")) == {("x", "q1"): "Ice"}


@pytest.mark.parametrize(
    "rows",
    [
        "id,name,prompt,answer\n1,Student A,q1,a\n2,Student A,q2,b\n",
        "student,email,prompt,answer\nA,a@example.org,q1,a\nA,b@example.org,q2,b\n",
    ],
)
def test_a_doubtful_student_column_is_asked_about(rows):
    assert question_asked(rows).parameter == "student_column"


def test_a_long_file_with_unusual_names_is_not_taken_for_repeats():
    rows = "student,part,said\ns1,a,1\ns1,b,2\ns2,a,3\ns2,b,4\n"

    assert question_asked(rows).parameter == "layout"
    assert question_asked(rows, layout="long").parameter == "prompt_column"
    assert by_student(read(rows, prompt_column="part", answer_column="said"))["s2", "b"] == "4"


def test_a_row_without_a_student_is_never_dropped_unasked():
    rows = "student,q1\ns1,Ice\n,Water\n"

    assert question_asked(rows).line == 3
    assert read(rows, unidentified="leave-out").left_out == ["Rows that name no student: line 3."]


@pytest.mark.parametrize(
    ("ids", "keys"),
    [
        (["417", "00417"], ["417", "00417"]),
        (["101.0", "102.0"], ["101", "102"]),
        (["1.0", "1.1"], ["1.0", "1.1"]),
        ([" Zoe\u0308\xa0", "Zoë"], ["Zoë"]),
        (["A@Example.org", "a@example.org"], ["a@example.org"]),
    ],
)
def test_which_ids_are_one_student(ids, keys):
    file = read(f"student,prompt,answer\n{ids[0]},q1,a\n{ids[1]},q2,b\n")

    assert [student.key for student in file.students] == keys


def test_nearly_equal_names_are_asked_about():
    rows = "student,prompt,answer\ns1,CO,a\nS1,q2,b\ns2,Co,c\n"

    assert question_asked(rows).parameter == "similar_students"
    assert question_asked(rows, similar_students="same").parameter == "similar_questions"
    file = read(rows, similar_students="same", similar_questions="different")
    assert set(by_student(file)) == {("s1", "CO"), ("s1", "q2"), ("s2", "Co")}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2.02500E+10,q1,a", "rounded"),
        ("the rest of an answer", "no question"),
        ("s2,q1," + "a" * 30_001, "longer than 30,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_rows_are_refused_by_line(row, cause):
    refused = refusal(f"student,prompt,answer\ns1,q1,a\n{row}\n")

    assert refused.line == 3
    assert cause in refused.message


def test_totals_and_repeated_headers_are_no_students():
    file = read("student,q1\ns1,a\nstudent,q1\ns2,b\nTotal,2\n")

    assert [student.key for student in file.students] == ["s1", "s2"]
    assert file.left_out == ["The header, repeated: line 3.", "A row of totals: line 5."]


def test_wide_marks_stand_beside_their_questions():
    rows = "Student;Class;Q1;Q1 score;Q2;Score - Q2;Q2 model\ns1;7a;Ice;1,5;Moon;;2\n"

    assert by_student(read(rows)).keys() >= {("s1", "Q1"), ("s1", "Q2")}
    file = read(rows, score_column="score", predicted_column="model")
    assert [a[2:5] for a in file.answers] == [("Ice", 1.5, None), ("Moon", None, 2)]
    assert question_asked(rows, score_column="points").choices == [("score", "score")]


def test_a_dot_that_could_group_thousands_is_asked_about():
    rows = "student;prompt;answer;score\ns1;q1;a;1.250\n"

    assert question_asked(rows, score_column="score").parameter == "decimal_sign"
    assert read(rows, score_column="score", decimal_sign=".").answers[0].score == 1.25
    assert read(rows.replace(";", ","), score_column="score").answers[0].score == 1.25


@pytest.mark.parametrize(
    "options", [{"layout": "moodle"}, {"questions": ["q9"]}, {"score_column": "marks"}]
)
def test_an_option_that_does_not_fit_is_asked_again(options):
    assert [question_asked(LONG, **options).parameter] == list(options)
