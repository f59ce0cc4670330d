from dataclasses import replace

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.review.budget_split import propose_split
from app.scoring.review.planner import Outlook, Plan, outlook, plan
from app.scoring.review.rehearsal import graded, grades_left, rehearse, right_grades
from app.scoring.review.reward import STRATEGIES
from tests.scoring.mark_tables import marked, only_rows, random_exam, sum_rule, table_of

RULE = sum_rule(4, cuts=[3, 6])


def taught_exam(students, **options):
    table, truth = random_exam(students, 4, **options)
    return graded(table, np.arange(len(truth) // 10), truth), truth


@pytest.mark.parametrize("twins", [False, True])
def test_the_forecast_is_near_what_reviewing_gives(twins):
    table, truth = taught_exam(2500, twins=twins)
    forecast = plan(table, RULE)
    budget = grades_left(table) // 5
    assert forecast.now.low < right_grades(table, RULE, truth).mean() < forecast.now.high
    assert forecast.now.high - forecast.now.low < 0.15
    for name, strategy in STRATEGIES.items():
        (after,) = rehearse(table, RULE, strategy, 1, truth, [budget], batch=100)
        right = right_grades(after, RULE, truth).mean()
        assert forecast.share_after(budget, name) == pytest.approx(right, abs=0.04)


def test_curves_rise_from_now_to_everyone_right():
    table, _ = taught_exam(30)
    forecast = plan(table, RULE)
    assert forecast == plan(table, RULE)
    assert (forecast.budgets[0], forecast.budgets[-1]) == (0, grades_left(table))
    for curve in forecast.curves.values():
        assert curve == sorted(curve)
        assert (curve[0], curve[-1]) == pytest.approx((forecast.now.expected, 1))
    assert forecast.budget_for(0.95) < forecast.budget_for(0.95, "random")


def test_the_budget_for_a_goal_is_read_off_the_curve():
    forecast = Plan(Outlook(0.5, 0.4, 0.6), [0, 10, 30], {"look-ahead": [0.5, 0.75, 0.875]})
    assert [forecast.budget_for(goal) for goal in (0.4, 0.625, 0.8125, 0.9)] == [0, 5, 20, None]


def test_finished_empty_and_unmarked_exams():
    table, truth = random_exam(5, 4)
    assert plan(graded(table, np.arange(20), truth), RULE).curves["random"] == [1]
    assert plan(only_rows(table, []), RULE).budgets == [0]
    unmarked = plan(marked(np.full((5, 4), NO_LEVEL)), RULE)
    assert (unmarked.now.high, unmarked.curves["reward"][-1]) == (0, 1)


def test_outside_points_follow_their_student_into_the_sample():
    table = table_of(np.tile([0.5, 0.5], (8000, 1, 1)))
    rule = sum_rule(1, cuts=[1], outside=[5] * 4000)
    assert outlook(table, rule).expected == pytest.approx(0.75, abs=0.04)


class TestSplit:
    table, _ = taught_exam(400)
    forecast = plan(table, RULE)

    def split(self, budget, gains, table=table):
        return propose_split(table, RULE, self.forecast, budget, gains)

    def test_teaching_goes_where_it_gains_and_stops_when_it_no_longer_pays(self):
        split = self.split(300, {0: lambda more: 0.0, 2: lambda more: 0.2 * min(more, 30) / 30})
        assert split.teaching == [0, 0, 30, 0]
        assert (split.review, split.audit) == (195, 75)
        assert split.expected > self.forecast.share_after(225)

    def test_another_systems_marks_are_not_taught(self):
        external = replace(self.table, source=np.full(1600, Source.EXTERNAL))
        assert self.split(300, {}, external).teaching == [0] * 4

    def test_a_tiny_budget_has_no_audit_and_an_ample_one_needs_none(self):
        assert (self.split(40, {}).review, self.split(40, {}).audit) == (40, 0)
        ample = self.split(10_000, {})
        assert (ample.review, ample.audit, ample.expected) == (1440, 0, 1)
