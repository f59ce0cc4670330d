"""A forecast of how many students have the right overall grade, now and after more review.

It believes the marks' probabilities, so it is an estimate. Only an audit proves anything.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.scoring.arrays import Floats, Ints, MarkTable, Source
from app.scoring.overall import (
    Rule,
    SumRule,
    complete,
    fine_totals,
    grade_of,
    level_worth,
    mark_worth,
    same_grade,
)
from app.scoring.review.external import OtherSystem, normal_cuts, trait_correlations
from app.scoring.review.rehearsal import rehearse, right_grades
from app.scoring.review.reward import DEFAULT_STRATEGY, STRATEGIES, Strategy, look_ahead

BUDGET_SHARES = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1)
SAMPLE_ROWS = 5_000
SCENARIOS = 100
RANKINGS = 25
REHEARSED = STRATEGIES | {"look-ahead": Strategy(partial(look_ahead, samples=64), drawn=False)}

# The probabilities are themselves estimates. On a probit scale, a prompt's are off by about
# SHIFT / sqrt(grades behind them), and all may be too sure or unsure by a factor of e^STRETCH.
SHIFT = 1.3
STRETCH = 0.1
PRIOR_GRADES = 4


@dataclass(frozen=True)
class Outlook:
    """The share of students with the right overall grade, with a 90% range."""

    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Plan:
    now: Outlook
    budgets: list[int]
    """Rising numbers of grades, from 0 to as many as settle every mark."""
    curves: dict[str, list[float]]
    """For each strategy, the forecast share after each of `budgets`."""

    def share_after(self, budget: int, strategy: str = DEFAULT_STRATEGY) -> float:
        return float(np.interp(budget, self.budgets, self.curves[strategy]))

    def budget_for(self, goal: float, strategy: str = DEFAULT_STRATEGY) -> int | None:
        """The fewest grades forecast to reach `goal`; None if even grading everything won't."""
        shares = self.curves[strategy]
        at = next((at for at, share in enumerate(shares) if share >= goal), None)
        if at is None or at == 0:
            return at
        return math.ceil(np.interp(goal, shares[at - 1 : at + 1], self.budgets[at - 1 : at + 1]))


def outlook(
    table: MarkTable, rule: Rule, seed: int = 0, other: OtherSystem | None = None
) -> Outlook:
    """The forecast for the marks as they stand. Without bands, right means the exact total."""
    if len(table.response) == 0:
        return Outlook(1.0, 1.0, 1.0)
    rng = np.random.default_rng(seed)
    sample = _sample(table, rule, other, rng, copies=1)
    part, rule = sample.table, sample.rule
    truths = _imagine(sample, rng, SCENARIOS, _evidence(table, other))

    given = fine_totals(part, rule)
    deserved = np.repeat(given.reshape(-1, 1), SCENARIOS, axis=1)
    change = level_worth(part, rule)[part.prompt[:, None], truths] - mark_worth(part, rule)[:, None]
    np.add.at(deserved, rule.sections[part.prompt] * part.students + part.student, change)
    right = same_grade(
        grade_of(given, rule)[:, None], grade_of(deserved.reshape(*given.shape, -1), rule), rule
    )
    shares = (right & complete(part)[:, None]).mean(axis=0)
    expected = float(shares.mean())
    low, high = np.quantile(shares, [0.05, 0.95]).tolist()
    # A sample of students is one more thing that could be off.
    unseen = 1 - part.students / table.students
    margin = 1.645 * math.sqrt(unseen * float(right.mean(axis=1).var()) / part.students)
    return Outlook(
        expected,
        max(0.0, expected - math.hypot(expected - low, margin)),
        min(1.0, expected + math.hypot(high - expected, margin)),
    )


def plan(table: MarkTable, rule: Rule, seed: int = 0, other: OtherSystem | None = None) -> Plan:
    """Rehearse every strategy against imagined true marks, for a sample of the students."""
    now = outlook(table, rule, seed, other)
    groups, twins = np.unique_counts(table.group[~table.settled])
    left = len(groups)
    if left == 0:
        return Plan(now, [0], {name: [now.expected] for name in STRATEGIES})
    budgets = np.unique(np.round(np.array(BUDGET_SHARES) * left))
    rng = np.random.default_rng(seed)
    # Copies of a small class average out the luck of one imagined truth.
    sample = _sample(table, rule, other, rng, copies=max(1, SAMPLE_ROWS // len(table.response)))
    part, rule = sample.table, sample.rule
    truth = _imagine(sample, rng, 1, np.full(len(table.scales), np.inf), stretch=0)[:, 0]

    # A big group of twins is likelier to be in the sample, so it stands for fewer others.
    twins = twins[np.searchsorted(groups, table.group[sample.rows]).clip(max=len(groups) - 1)]
    share = part.students / table.students
    cost = 1 / (1 - (1 - share) ** twins) if share < 1 else np.full(len(twins), 1 / share)
    first = np.unique(part.group[~part.settled], return_index=True)[1]
    stops = budgets[:-1] / left * cost[~part.settled][first].sum()

    never_right = np.mean(~right_grades(replace(part, level=truth), rule, truth))
    best = max(1 - float(never_right), now.expected)
    curves = {}
    for name, strategy in REHEARSED.items():
        # Look-ahead lives on what each grade reveals; the draws hardly gain from it.
        batch = len(truth) if strategy.drawn else math.ceil(len(truth) / RANKINGS)
        learns = None if strategy.drawn else sample.other
        stages = rehearse(
            part, rule, strategy, seed, truth, stops, batch=batch, cost=cost, other=learns
        )
        wrong = np.array([np.mean(~right_grades(stage, rule, truth)) for stage in stages])
        fixable = wrong - never_right
        remaining = fixable / fixable[0] if fixable[0] > 0 else 1 - budgets[:-1] / left
        remaining = np.minimum.accumulate(remaining).clip(min=0)
        curves[name] = [*(best - (best - now.expected) * remaining).tolist(), best]
    return Plan(now, budgets.astype(int).tolist(), curves)


@dataclass(frozen=True)
class _Sample:
    """Some students as an exam of their own."""

    table: MarkTable
    rule: Rule
    other: OtherSystem | None
    rows: Ints
    """Where each row is in the whole exam."""


def _sample(
    table: MarkTable, rule: Rule, other: OtherSystem | None, rng: np.random.Generator, copies: int
) -> _Sample:
    size = min(table.students, max(1, table.students * SAMPLE_ROWS // len(table.response)))
    students = np.sort(rng.choice(table.students, size, replace=False))
    once = np.flatnonzero(np.isin(table.student, students))
    rows, copy = np.tile(once, copies), np.repeat(np.arange(copies), len(once))
    part = MarkTable(
        response=np.arange(len(rows)),
        student=np.searchsorted(students, table.student[rows]) + copy * size,
        prompt=table.prompt[rows],
        group=np.unique(table.group[rows], return_inverse=True)[1] + copy * len(once),
        level=table.level[rows],
        source=table.source[rows],
        probabilities=table.probabilities[rows],
        scales=table.scales,
        students=size * copies,
    )
    if isinstance(rule, SumRule):
        outside = np.pad(rule.outside, (0, table.students))
        rule = replace(rule, outside=np.tile(outside[students], copies))
    return _Sample(part, rule, other and replace(other, predicted=other.predicted[rows]), rows)


def _evidence(table: MarkTable, other: OtherSystem | None) -> Floats:
    """About how many grades each prompt's probabilities rest on."""
    prompts = len(table.scales)
    grades = np.bincount(table.prompt, table.source == Source.HUMAN, prompts).astype(np.float64)
    if other is None:
        return grades + PRIOR_GRADES
    is_external = np.bincount(table.prompt, table.source == Source.EXTERNAL, prompts) > 0
    return (
        np.where(is_external, other.calibration.pairs / max(1, is_external.sum()), grades)
        + PRIOR_GRADES
    )


def _imagine(
    sample: _Sample,
    rng: np.random.Generator,
    scenarios: int,
    evidence: Floats,
    stretch: float = STRETCH,
) -> Ints:
    """Rows by scenarios: true levels that the probabilities make plausible. Twins share one."""
    table = sample.table
    truths = np.repeat(table.level[:, None], scenarios, axis=1)
    rows = np.flatnonzero(~table.settled)
    _, first, twin_of = np.unique(table.group[rows], return_index=True, return_inverse=True)
    drawn = rows[first]

    y = rng.standard_normal((len(drawn), scenarios))
    if other := sample.other:
        follows = trait_correlations(table, other.predicted, other.calibration)
        follows = follows[drawn, None]
        trait = rng.standard_normal((table.students, scenarios))[table.student[drawn]]
        y = follows * trait + np.sqrt(1 - follows**2) * y
    doubt = SHIFT / np.sqrt(evidence)[:, None]
    shift = rng.standard_normal((len(evidence), scenarios)) * doubt
    y = y * rng.lognormal(0, stretch, scenarios) + shift[table.prompt[drawn]]
    # The shift is to widen the range, not to make errors likelier on average.
    y /= np.sqrt(1 + doubt**2)[table.prompt[drawn]]

    levels = np.zeros(y.shape, dtype=np.int64)
    for cut in normal_cuts(table.probabilities[drawn]).T[1:-1]:
        levels += y > cut[:, None]
    truths[rows] = levels[twin_of]
    return truths
