"""Exams that are legal but unusual, through everything that a page may call."""

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL, MarkTable, Source
from app.scoring.audit import bounds
from app.scoring.audit.audit_size import size_plans
from app.scoring.review.budget_split import propose_split
from app.scoring.review.external import History, OtherSystem, calibrate
from app.scoring.review.planner import plan
from app.scoring.review.rehearsal import graded
from app.scoring.review.reward import STRATEGIES, next_review, why
from tests.scoring.mark_tables import sum_rule, units


def odd_exam(rng):
    """With unasked questions, absent students, penalties, zero weights and every source."""
    students, prompts = rng.integers(1, 7), rng.integers(1, 4)
    scales = tuple(
        units(np.sort(rng.choice([-1, 0, 0.3333, 1, 7], rng.integers(2, 5), replace=False)))
        for _ in range(prompts)
    )
    student, prompt = np.nonzero(rng.random((students, prompts)) < 0.7)
    sizes = np.array([len(scale) for scale in scales])
    level, source = rng.integers(sizes[prompt]), rng.choice(list(Source), len(prompt))
    chances = rng.random((len(prompt), sizes.max())) * (
        np.arange(sizes.max()) < sizes[prompt, None]
    )
    rows = np.arange(len(prompt))
    table = MarkTable(
        response=rows * 7,
        student=student,
        prompt=prompt,
        group=rows,
        level=np.where(source == Source.NONE, NO_LEVEL, level),
        source=source,
        probabilities=chances / chances.sum(axis=1, keepdims=True),
        scales=scales,
        students=int(students),
    )
    cuts = [-0.5, 1, 900][: rng.integers(4)]
    return table, sum_rule(prompts, cuts, rng.choice([0, 0.5, 2], prompts).tolist()), level


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_nothing_breaks_and_shares_stay_shares(seed, monkeypatch):
    monkeypatch.setattr("app.scoring.review.planner.SAMPLE_ROWS", [4, 60][seed % 2])
    rng = np.random.default_rng(seed)
    table, rule, truth = odd_exam(rng)
    predicted = np.where(table.source == Source.MODEL, NO_LEVEL, truth)
    human, known = np.where(table.settled, table.level, NO_LEVEL), predicted != NO_LEVEL
    history = History(*(one[known] for one in (table.student, table.prompt, predicted, human)))
    other = OtherSystem(predicted, calibrate(history, table.scales))
    table = other.update(table)
    assert table.probabilities.sum(axis=1) == pytest.approx(1)

    for strategy in STRATEGIES:
        row = next_review(table, rule, strategy, seed)
        assert (row is None) == table.settled.all()
        assert row is None or 0 <= why(table, rule, row).chance <= 1 + 1e-9

    forecast = plan(table, rule, seed, other)
    assert 0 <= forecast.now.low <= forecast.now.expected <= forecast.now.high <= 1
    assert all(0 <= share <= 1 for curve in forecast.curves.values() for share in curve)
    split = propose_split(table, rule, forecast, 2, {0: lambda more: 0.1})
    assert sum(split.teaching) + split.review + split.audit == min(2, forecast.budgets[-1])

    for unit in ("response", "student"):
        order = bounds.audit_order(table, unit, rng)
        sampled = order[:2]
        after = graded(table, bounds.sample_rows(table, unit, sampled), truth)
        wrong = bounds.misses(table, after, unit, sampled, rule)
        most = bounds.most_wrong(len(order), len(sampled), wrong, bounds.alpha(1))
        now = bounds.carry_over(table, after, after, unit, sampled, most, rule).standing
        assert 0 <= now.share_of_all <= 1
        assert 0 <= now.share_of_machine <= 1
        assert all(one.size <= len(order) for one in size_plans(table, unit, 0.1, 0.025))
