from dataclasses import replace

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL
from app.scoring.grid import NO_GRADE
from app.scoring.overall import (
    TableProblem,
    TableRule,
    complete,
    overall,
    same_grade,
    table_problems,
    totals,
)
from tests.scoring.mark_tables import marked, only_rows, sum_rule, units

ONE = int(units(1))


def table_rule(*rows):
    """Over two prompts, each its own section. A row is (band, low, high, low, high) in points."""
    ends = [[None if end is None else end * ONE for end in row[1:]] for row in rows]
    lows, highs = [row[::2] for row in ends], [row[1::2] for row in ends]
    return TableRule.from_lists([ONE, ONE], [0, 1], lows, highs, [row[0] for row in rows])


def test_a_total_is_weighted_marks_plus_outside_points():
    rule = sum_rule(2, weights=[0.5, 2], outside=[10])
    table = marked([[1, 2], [2, 0]])
    assert totals(table, rule).tolist() == units([14.5, 1]).tolist()
    assert overall(table, rule).tolist() == totals(table, rule).tolist()


def test_a_band_starts_exactly_at_its_cut():
    table = marked([[0, 0], [1, 0], [1, 1], [2, 2]])
    rule = sum_rule(2, cuts=[0.1, 0.8], weights=[0.1, 0.7])  # As floats, 0.1 + 0.7 < 0.8.
    assert overall(table, rule).tolist() == [0, 1, 2, 2]


def test_rounding_never_lifts_a_student_over_a_cut():
    table = replace(marked([[1]], size=2), scales=(units([0, 0.9999]),))
    assert overall(table, sum_rule(1, cuts=[0.5], weights=[0.5])).tolist() == [0]


def test_a_missing_mark_is_incomplete_but_a_question_not_asked_is_not():
    table = only_rows(marked([[2, NO_LEVEL], [1, 2]]), [0, 1, 2])
    assert totals(table, sum_rule(2)).tolist() == units([2, 1]).tolist()
    assert complete(table).tolist() == [False, True]


def test_cuts_must_rise():
    with pytest.raises(ValueError, match="above the one before"):
        sum_rule(1, cuts=[2, 2])


def test_a_table_grades_by_both_sections_and_never_guesses():
    rule = table_rule((0, 0, 0, None, None), (1, 1, None, 1, None), (2, 2, 2, 2, 2))
    grades = overall(marked([[0, 2], [1, 1], [1, 0], [2, 2]]), rule)
    assert grades.tolist() == [0, 1, NO_GRADE, NO_GRADE]
    assert same_grade(grades, grades, rule).tolist() == [True, True, False, False]


def test_problems_are_the_reachable_gaps_and_conflicts():
    rule = table_rule((0, 0, 0, None, None), (1, 1, None, 1, None), (2, 2, 2, 2, 2))
    assert set(table_problems(rule, marked([[0, 0]]).scales)) == {
        TableProblem((ONE, 0), ()),
        TableProblem((2 * ONE, 0), ()),
        TableProblem((2 * ONE, 2 * ONE), (1, 2)),
    }


def test_a_gap_matters_only_if_a_total_can_fall_in_it():
    rule = table_rule((0, 0, 0, 0, 2), (1, 1, 2, 0, 2), (1, 2, 2, 0, 2))
    whole, halves = units([0, 1, 2]), units([0, 0.5, 1])
    assert table_problems(rule, (whole, whole)) == []
    assert table_problems(rule, (halves, whole)) == [TableProblem((ONE // 2, 0), ())]


def test_a_table_gives_what_a_search_of_its_rows_gives():
    rng = np.random.default_rng(0)
    rows = [(at % 3, *np.sort(rng.integers(6, size=(2, 2))).ravel().tolist()) for at in range(6)]
    marks = [[x, y] for x in range(6) for y in range(6)]
    expected = []
    for x, y in marks:
        bands = {row[0] for row in rows if row[1] <= x <= row[2] and row[3] <= y <= row[4]}
        expected.append(bands.pop() if len(bands) == 1 else NO_GRADE)
    assert overall(marked(marks, size=6), table_rule(*rows)).tolist() == expected
