"""Checks and review count a student once, however many attempts they made."""

from dataclasses import replace

import numpy as np

from app.scoring.attempts import NO_RIVAL, best_attempts, rival_grades
from app.scoring.audit import bounds
from app.scoring.review.planner import outlook, plan
from app.scoring.review.rehearsal import right_grades
from app.scoring.review.reward import look_ahead, why
from tests.scoring.mark_tables import marked, only_rows, sum_rule, table_of, with_marks

RULE = sum_rule(1, cuts=[1, 2])
ANN, BO = 0, 1
WITH_LATE = replace(marked([[0], [1], [2], [2], [0]]), first=np.array([ANN, BO, ANN, ANN, BO]))
FROZEN = replace(only_rows(WITH_LATE, slice(4)), first=WITH_LATE.first[:4])


def test_the_best_attempt_counts_and_the_next_best_is_its_rival():
    assert best_attempts(FROZEN, RULE).tolist() == [2, BO, 2, 2]
    assert rival_grades(FROZEN, RULE).tolist() == [2, NO_RIVAL, 2, 2]
    assert rival_grades(WITH_LATE, RULE).tolist() == [2, 0, 2, 2, 1]


def test_a_check_draws_students_with_all_their_attempts():
    assert bounds.population(FROZEN, "student").tolist() == [ANN, BO]
    assert bounds.sample_rows(FROZEN, "student", np.array([ANN])).tolist() == [0, 2, 3]


def test_only_the_grade_of_the_best_attempt_can_be_a_miss():
    def is_missed(levels):
        graded = with_marks(FROZEN, levels)
        return bounds.missed(FROZEN, graded, "student", np.array([ANN]), RULE)[0]

    assert not is_missed({0: 2, 2: 0, 3: 1})
    assert is_missed({0: 0, 2: 1, 3: 1})
    assert is_missed({0: 0, 2: 2})


def test_a_late_attempt_changes_its_student_and_adds_none():
    grades, sampled = {0: 0, 2: 2, 3: 2}, np.array([ANN])
    done, later = with_marks(FROZEN, grades), with_marks(WITH_LATE, grades)

    now, vouched = bounds.carry_over(FROZEN, done, done, "student", sampled, 0, RULE)
    then, left = bounds.carry_over(FROZEN, done, later, "student", sampled, 0, RULE)

    assert (now.total, now.machine, now.wrong, vouched.tolist()) == (2, 2, 0, [BO])
    assert (then.total, then.late, then.changed, then.wrong, left.tolist()) == (2, 0, 1, 1, [])


def test_review_passes_over_an_attempt_that_cannot_count():
    chances = [[[0.5, 0.5, 0]], [[0.9, 0.1, 0]], [[0, 0, 1]]]
    table = replace(with_marks(table_of(chances), {2: 2}), first=np.array([ANN, BO, ANN]))

    assert look_ahead(table, RULE, np.array([0, 1])).argmax() == BO
    assert (why(table, RULE, 0).grade, why(table, RULE, 0).other_grade) == (2, None)


def test_a_forecast_is_of_students_and_their_best_attempts():
    table = with_marks(FROZEN, {1: 1, 2: 2})

    assert outlook(table, RULE).low == 1
    assert set(plan(table, RULE).curves["random"]) == {1}
    assert right_grades(table, RULE, np.array([1, 0, 2, 0])).tolist() == [True, False]
