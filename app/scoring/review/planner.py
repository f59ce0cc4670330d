"""A forecast of how many students have the right overall grade, now and after more review.

It believes the marks' probabilities, so it is an estimate. Only an audit proves anything.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.scoring.arrays import NORMAL_95TH_PERCENTILE, MarkTable
from app.scoring.attempts import is_first, pooled
from app.scoring.overall import (
    Rule,
    complete,
    overall,
    same_grade,
)
from app.scoring.review.external import OtherSystem
from app.scoring.review.lookahead import USUAL_STAKES, Stakes
from app.scoring.review.rehearsal import ROUGHLY, rehearse, right_grades
from app.scoring.review.reward import (
    DEFAULT_STRATEGY,
    STRATEGIES,
    strategy_named,
)
from app.scoring.review.scenarios import Case

BUDGET_SHARES = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1)
SAMPLE_ROWS = 5_000
SCENARIOS = 100
RANKINGS = 25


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
    case = Case(table, rule, other)
    sample, _ = case.sample(SAMPLE_ROWS, seed)
    part, deserved = sample.table, sample.grades(sample.imagine(SCENARIOS, case.doubt))
    given = sample.best(overall(part, sample.rule))
    right = same_grade(given[:, None], sample.best(deserved), rule)
    shares = (right & complete(pooled(part))[is_first(part), None]).mean(axis=0)
    expected = float(shares.mean())
    low, high = np.quantile(shares, [0.05, 0.95]).tolist()
    # A sample of students is one more thing that could be off.
    unseen = 1 - part.students / table.students
    margin = NORMAL_95TH_PERCENTILE * math.sqrt(
        unseen * float(right.mean(axis=1).var()) / len(given)
    )
    return Outlook(
        expected,
        max(0.0, expected - math.hypot(expected - low, margin)),
        min(1.0, expected + math.hypot(high - expected, margin)),
    )


def plan(
    table: MarkTable,
    rule: Rule,
    seed: int = 0,
    other: OtherSystem | None = None,
    stakes: Stakes = USUAL_STAKES,
) -> Plan:
    """Rehearse every strategy against imagined true marks, for a sample of the students."""
    now = outlook(table, rule, seed, other)
    groups, twins = np.unique_counts(table.group[~table.settled])
    left = len(groups)
    if left == 0:
        return Plan(now, [0], {name: [now.expected] for name in STRATEGIES})
    budgets = np.unique(np.round(np.array(BUDGET_SHARES) * left))
    # Copies of a small class average out the luck of one imagined truth.
    copies = max(1, SAMPLE_ROWS // len(table.response))
    sample, rows = Case(table, rule, other).sample(SAMPLE_ROWS, seed, copies)
    part, rule = sample.table, sample.rule
    truth = sample.imagine(1, None)[:, 0].astype(np.int64)

    # A big group of twins is likelier to be in the sample, so it stands for fewer others.
    twins = twins[np.searchsorted(groups, table.group[rows]).clip(max=len(groups) - 1)]
    share = part.students / table.students
    cost = 1 / (1 - (1 - share) ** twins) if share < 1 else np.full(len(twins), 1 / share)
    first = np.unique(part.group[~part.settled], return_index=True)[1]
    stops = budgets[:-1] / left * cost[~part.settled][first].sum()

    never_right = np.mean(~right_grades(replace(part, level=truth), rule, truth))
    best = max(1 - float(never_right), now.expected)
    curves = {}
    for name in STRATEGIES:
        strategy = strategy_named(name, stakes, ROUGHLY)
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
