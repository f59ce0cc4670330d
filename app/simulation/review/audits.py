"""Bounds against the truth: our audit, and the estimator of Singla et al. for comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.scoring.arrays import Flags, Floats, Ints, MarkTable
from app.scoring.audit import bounds
from app.scoring.audit.bounds import Unit
from app.scoring.overall import Rule
from app.scoring.review.rehearsal import graded, right_grades
from app.scoring.review.reward import STRATEGIES
from app.simulation.review.starts import Start, rows_only

AUDIT_OF_STUDENTS = "Audit of students"
SINGLA = "Singla’s estimator"
FIRST_LOOK = 10
"""Someone watching an estimate grow starts to believe it at this many students."""


class Claim(NamedTuple):
    """A lower bound on a share that is right, and what that share really is."""

    bound: float
    truth: float


@dataclass(frozen=True)
class Auditor:
    """Checks one set of marks, again and again with fresh samples."""

    start: Start
    frozen: MarkTable
    rule: Rule
    size: int

    def audit(self, unit: Unit, rng: np.random.Generator) -> Claim:
        """An exam's first audit. Both figures are for the marks once its grades are in."""
        frozen, rule, truth = self.frozen, self.rule, self.start.truth
        order = bounds.audit_order(frozen, unit, rng)
        sampled = order[: self.size]
        after = graded(frozen, bounds.sample_rows(frozen, unit, sampled), truth)
        wrong = bounds.misses(frozen, after, unit, sampled, rule)
        most = bounds.most_wrong(len(order), len(sampled), wrong, bounds.alpha(1))
        standing = bounds.carry_over(frozen, after, after, unit, sampled, most, rule).standing
        return Claim(standing.share_of_all, float(right_now(after, unit, rule, truth).mean()))

    def normal_bounds(self, count: int, rng: np.random.Generator, watched: bool) -> list[Claim]:
        """Mean - 1.96 standard errors, in students drawn by (1 - their uncertainty)^2.

        Uncertainties are scaled to sum to 1 over the exam, and the mean ignores the weights.
        With `watched`, the best value on the way to the full sample counts.
        """
        table = rows_only(self.start).table
        rows = np.flatnonzero(~table.settled)
        doubt = STRATEGIES["uncertainty"].value(table, self.rule, rows)
        share = np.bincount(table.student[rows], doubt / doubt.sum(), table.students)
        confidence = (1 - share) ** 2
        right = right_grades(self.frozen, self.rule, self.start.truth)
        claims = []
        for _ in range(count):
            drawn = np.argsort(-confidence / rng.exponential(size=len(right)))[: self.size]
            running = _running_normal_bound(right[drawn])
            seen = running[min(FIRST_LOOK, len(running)) - 1 :] if watched else running[-1:]
            claims.append(Claim(float(seen.max()), float(right.mean())))
        return claims


def right_now(table: MarkTable, unit: Unit, rule: Rule, truth: Ints) -> Flags:
    return right_grades(table, rule, truth) if unit == "student" else table.level == truth


def _running_normal_bound(right: Flags) -> Floats:
    seen = np.arange(1, len(right) + 1)
    mean = np.cumsum(right) / seen
    return np.asarray(mean - 1.96 * np.sqrt(mean * (1 - mean) / (seen - 1).clip(min=1)))


METHODS: dict[str, Callable[[Auditor, int, np.random.Generator], list[Claim]]] = {
    "Audit of answers": lambda one, n, rng: [one.audit("response", rng) for _ in range(n)],
    AUDIT_OF_STUDENTS: lambda one, n, rng: [one.audit("student", rng) for _ in range(n)],
    SINGLA: lambda one, n, rng: one.normal_bounds(n, rng, watched=False),
    f"{SINGLA}, watched": lambda one, n, rng: one.normal_bounds(n, rng, watched=True),
}
