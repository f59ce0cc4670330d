import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL
from app.scoring.overall import TableRule, overall
from app.scoring.review import lookahead
from app.scoring.review.lookahead import Stakes
from app.scoring.review.rehearsal import graded, rehearse, right_grades
from app.scoring.review.reward import STRATEGIES, look_ahead, next_review, why
from tests.scoring.mark_tables import (
    marked,
    only_rows,
    random_exam,
    sum_rule,
    table_of,
    units,
    with_marks,
)

RULES = {
    "no bands": sum_rule(3),
    "bands": sum_rule(3, cuts=[2, 4.5], weights=[1, 1.5, 0.3333], outside=[1, 0.25]),
    "table with a gap": TableRule(
        units([1, 1, 1]),
        np.array([0, 0, 1]),
        lows=units([[0, 0], [3, 0], [3, 2]]),
        highs=units([[1, 2], [4, 1], [4, 2]]),
        bands=np.array([0, 1, 2]),
    ),
}
SURE_0, SURE_1 = [1, 0], [0, 1]

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def served(table, rule, strategy, truth, seed=0):
    while (row := next_review(table, rule, strategy, seed)) is not None:
        assert not table.settled[row]
        table = graded(table, np.array([row]), truth)
        yield table


@each_strategy
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_rehearsal_is_what_the_service_serves_to_the_end(strategy, rule):
    table, truth = random_exam(12, 3, twins=True)
    table = only_rows(table, np.delete(np.arange(36), [4, 9, 10]))
    truth = np.delete(truth, [4, 9, 10])
    one_by_one = list(served(table, rule, strategy, truth))
    budgets = range(1, len(one_by_one) + 1)
    rehearsed = rehearse(table, rule, STRATEGIES[strategy], 0, truth, budgets)

    assert len(one_by_one) == len(set(table.group))
    assert [t.source.tolist() for t in rehearsed] == [t.source.tolist() for t in one_by_one]


@each_strategy
def test_asking_is_repeatable_and_keeps_to_available_rows(strategy):
    table, _ = random_exam(10, 3)
    rule, before = RULES["bands"], table.probabilities.copy()
    first = next_review(table, rule, strategy, 7)
    available = np.arange(30) != first

    assert next_review(table, rule, strategy, 7) == first
    assert next_review(table, rule, strategy, 7, available) not in (None, first)
    assert next_review(table, rule, strategy, 7, np.zeros(30, dtype=bool)) is None
    assert next_review(only_rows(table, []), rule, strategy, 7) is None
    assert np.array_equal(table.probabilities, before)


@each_strategy
def test_answers_without_a_mark_come_first_and_common_ones_before_rare(strategy):
    table = marked([[1], [NO_LEVEL], [NO_LEVEL], [NO_LEVEL], [0]], group=[0, 1, 2, 2, 4])
    assert next_review(table, sum_rule(1, cuts=[1]), strategy, 0) in (2, 3)


@pytest.mark.parametrize(
    ("strategy", "weights"),
    [
        ("random", [1, 1, 1]),
        ("uncertainty", -np.log([0.9, 0.5, 0.6])),
        ("reward", [0.101, 0.701, 0.401]),
    ],
)
def test_draws_are_in_proportion_to_the_published_weights(strategy, weights):
    table = table_of([[[0.9, 0.1, 0]], [[0.5, 0.3, 0.2]], [[0.2, 0.6, 0.2]]])
    rule = sum_rule(1, cuts=[1, 2])
    picks = Counter(next_review(table, rule, strategy, seed) for seed in range(1000))
    shares = [picks[row] / 1000 for row in range(3)]
    assert shares == pytest.approx(np.divide(weights, sum(weights)), abs=0.045)


def test_look_ahead_finds_the_student_whom_only_two_corrections_move():
    far_from_the_cut = [[0.5, 0.5], SURE_0, SURE_0]
    needs_both = [[0.6, 0.4], [0.6, 0.4], SURE_0]
    table, rule = table_of([far_from_the_cut, needs_both]), sum_rule(3, cuts=[2])

    assert STRATEGIES["reward"].value(table, rule, np.arange(6)) == pytest.approx([0.001] * 6)
    assert next_review(table, rule, "look-ahead", 0) in (3, 4)
    gain = look_ahead(table, rule, np.arange(6), stakes=Stakes(too_low=1, failed=0)).max()
    assert gain == pytest.approx(0.4 * 0.4 / 2, abs=0.01)


@pytest.mark.parametrize("cuts", [[], [1, 2, 3]])
def test_a_grade_too_low_comes_before_a_likelier_one_too_high(cuts):
    table = table_of([[[0, 0, 0.35, 0.65]], [[0, 0, 0.68, 0.32]]])
    assert next_review(table, sum_rule(1, cuts=cuts), "look-ahead", 0) == 1


@pytest.mark.parametrize("cuts", [[1, 2], [0, 1, 2]])
def test_a_wrong_fail_comes_before_a_likelier_grade_too_low(cuts):
    table = table_of([[[0, 0.6, 0.4]], [[0.75, 0.25, 0]]])
    assert next_review(table, sum_rule(1, cuts=cuts), "look-ahead", 0) == 1


def test_look_ahead_drops_a_student_once_a_grade_has_decided_them():
    table = table_of([[[0.55, 0.45], [0.55, 0.45]], [[0.95, 0.05], SURE_1]])
    rule = sum_rule(2, cuts=[2])
    assert next_review(table, rule, "look-ahead", 0) in (0, 1)
    assert next_review(graded(table, np.array([0]), np.zeros(4, int)), rule, "look-ahead", 0) == 2


def test_look_ahead_skips_an_error_that_points_away_from_the_cut():
    table = table_of([[[0.1, 0.9], [0.55, 0.45], SURE_1, SURE_1]])
    assert next_review(table, sum_rule(4, cuts=[3]), "look-ahead", 0) == 0


@pytest.mark.parametrize("cuts", [[], [1]])
def test_twins_add_up(cuts):
    chances = [[[0.7, 0.3]], [[0.8, 0.2]], [[0.8, 0.2]]]
    rule = sum_rule(1, cuts=cuts)
    assert next_review(table_of(chances), rule, "look-ahead", 0) == 0
    assert next_review(table_of(chances, group=[-5, 10**12, 10**12]), rule, "look-ahead", 0) > 0


def test_without_bands_the_heavier_question_comes_first():
    table = table_of([[[0.6, 0.4], [0.8, 0.2]]])
    assert next_review(table, sum_rule(2, weights=[1, 3]), "look-ahead", 0) == 1


@pytest.mark.parametrize("rule", [RULES["bands"], RULES["table with a gap"]])
def test_the_reasons_chance_matches_exhaustive_enumeration(rule):
    table, _ = random_exam(2, 3, seed=5)
    for student in range(2):
        rows = np.arange(3) + 3 * student
        chance = Counter()
        for levels in itertools.product(range(3), repeat=3):
            grade = overall(with_marks(table, dict(zip(rows, levels, strict=True))), rule)[student]
            chance[grade] += table.probabilities[rows, levels].prod()
        reason = why(table, rule, rows[0])
        del chance[reason.grade]

        assert reason.grade == overall(table, rule)[student]
        assert reason.chance == pytest.approx(max(chance.values()), abs=0.02)
        assert chance[reason.other_grade] == pytest.approx(reason.chance, abs=0.02)


def test_a_reason_says_whether_one_answer_is_enough_or_nothing_is_at_stake():
    table = table_of([[[0.6, 0.4], [0.6, 0.4]], [[0.6, 0.4], SURE_1], [[0.6, 0.4], SURE_0]])
    pair, single, safe = (why(table, sum_rule(2, cuts=[2]), row) for row in (0, 2, 4))
    assert (pair.other_grade, pair.alone) == (1, False)
    assert (single.other_grade, single.alone) == (1, True)
    assert (safe.other_grade, safe.chance, safe.chance_mark_wrong) == (None, 0, 0.4)


def test_a_shortlist_loses_little(monkeypatch):
    table, _ = random_exam(3000, 4)
    rule, rows = sum_rule(4, cuts=[3, 6]), np.arange(12_000)
    row = next_review(table, rule, "look-ahead", 0)
    monkeypatch.setattr(lookahead, "MOST_ROWS", len(rows))
    gains = look_ahead(table, rule, rows)
    assert gains[row] >= 0.95 * gains.max()


def test_huge_points_and_weights_do_not_overflow():
    table, _ = random_exam(20, 3)
    huge = replace(table, scales=(units([0, 4999.9999, 10_000]),) * 3)
    rule = sum_rule(3, cuts=[2.5 * 5000 * 99], weights=[99, 99.0001, 99])
    small = look_ahead(table, sum_rule(3, cuts=[2.5]), np.arange(60))
    assert look_ahead(huge, rule, np.arange(60)).max() == pytest.approx(small.max(), abs=0.01)


def test_each_strategy_beats_the_simpler_ones():
    table, truth = random_exam(600, 5)
    rule, right = sum_rule(5, cuts=[4, 7]), {}
    for name, strategy in STRATEGIES.items():
        (after,) = rehearse(table, rule, strategy, 0, truth, [750], batch=25)
        right[name] = right_grades(after, rule, truth).mean()
    assert right["random"] < right["uncertainty"] < right["reward"] < right["look-ahead"]


def test_a_rehearsal_spends_the_last_sliver_of_a_budget():
    table, truth = random_exam(2, 1)
    cost, budget = np.array([0.1, 1000]), np.nextafter(0.1, 1)
    (after,) = rehearse(table, sum_rule(1), STRATEGIES["random"], 0, truth, [budget], cost=cost)
    assert after.settled.all()
