from decimal import Decimal

import numpy as np
import pytest

from app.formats.errors import FileRefused
from app.scoring.arrays import NO_LEVEL, Source
from app.simulation.review.exam_file import read_exam_file
from app.simulation.review.rules import from_lookup
from app.simulation.review.starts import Teaching, with_other_system


def read(*lines, **options):
    return read_exam_file("\n".join(lines).encode(), **options)


def test_a_scale_holds_both_columns_marks_and_a_prediction_may_be_missing():
    exam = read(
        "student,prompt,score,ai", "a,Q1,0,1.5", "b,Q1,2,", "a,Q2,1,1", predicted_column="ai"
    )
    assert [scale.tolist() for scale in exam.scales] == [[0, 15_000, 20_000], [0, 10_000]]
    assert (exam.truth.tolist(), exam.predicted.tolist()) == ([0, 2, 1], [1, NO_LEVEL, 1])
    assert (exam.student.tolist(), exam.group.tolist()) == ([0, 1, 0], [0, 1, 2])


def test_twins_and_blanks_are_graded_as_in_the_service():
    exam = read("prompt,answer,score", "Q,Light,1", "Q, light,0", "Q,,1", "Q,dark,0")
    assert (exam.group.tolist(), exam.truth.tolist()) == ([0, 0, 2, 3], [1, 1, 0, 0])
    assert "each answer counts as a student" in exam.notes[0]
    assert "reward a blank: 2" in exam.notes[1]

    table = Teaching(exam, {}, None).start(0, np.random.default_rng(0)).table
    assert table.source.tolist() == [Source.NONE, Source.NONE, Source.RULE, Source.NONE]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,Q1,1,1", "Line 3: .*already answered “Q1” on line 2"),
        ("b,Q1,,1", "Line 3: .*no score"),
        ("b,Q1,1,good", "Line 3: .*not a number"),
        ("b,Q1,1,7", "Line 3: .*not one of the --levels"),
        ("b,,1,1", "Line 3: .*is empty"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(row, message):
    scale = [Decimal(0), Decimal(1)]
    with pytest.raises(FileRefused, match=message):
        read("student,prompt,score,ai", "a,Q1,0,1", row, predicted_column="ai", scale=scale)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Fail,0", "No row gives a grade for 1 in “Total”"),
        ("Fail,0-1\nPass,1+", "Lines 2 and 3 give different grades for 1"),
    ],
)
def test_a_look_up_table_must_give_one_grade_for_every_total(rows, message):
    exam = read("student,prompt,score,ai", "a,Q1,0,1", predicted_column="ai")
    with pytest.raises(FileRefused, match=message):
        from_lookup(exam, f"Grade,Total\n{rows}\n".encode())


def test_the_students_in_the_history_are_left_out_of_the_exam():
    rows = [f"{who},{name},{who % 2},{who % 3 % 2}" for who in range(10) for name in "AB"]
    exam = read("student,prompt,score,ai", *rows, predicted_column="ai")
    start = with_other_system(exam, 0.3, np.random.default_rng(0))
    assert (start.table.students, len(start.truth), start.other.calibration.pairs) == (7, 14, 6)
    assert np.array_equal(start.table.level, exam.predicted[start.table.response])
