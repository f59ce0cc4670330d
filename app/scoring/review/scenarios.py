"""True marks that the machine's chances make plausible, for forecasts and rehearsals.

The chances are estimates themselves, and their error is shared between answers. So each scenario
shifts and stretches them all together, on a probit scale.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from app.scoring.arrays import Floats, Ints, MarkTable, Source
from app.scoring.attempts import firsts
from app.scoring.overall import Rule, SumRule, fine_totals, grade_of, level_worth, mark_worth
from app.scoring.review.external import OtherSystem, normal_cuts, trait_correlations

# Fitted to the errors of our model's chances in replayed reviews; see `Case.doubt`.
SHIFT, LEAST_SHIFT, PRIOR_GRADES = 1.0, 0.2, 4
STRETCH, STRETCH_BY_REVIEW = 0.12, 0.2


class Doubt(NamedTuple):
    """How far each prompt's chances may be off."""

    shift: Floats
    """A standard deviation."""
    stretch: Floats
    """The mean log of the factor by which they are too sure. Its deviation is STRETCH."""


@dataclass(frozen=True)
class Case:
    """An exam as a forecast sees it."""

    table: MarkTable
    rule: Rule
    other: OtherSystem | None = None

    @property
    def doubt(self) -> Doubt:
        """More grades shrink the shift. But the model is calibrated on the answers that it chose,
        so for the others some shift stays, and it grows too sure as more of them are graded.
        """
        table, prompts = self.table, len(self.table.scales)
        grades, by_model, external = (
            np.bincount(table.prompt, table.source == source, prompts)
            for source in (Source.HUMAN, Source.MODEL, Source.EXTERNAL)
        )
        is_ours = external <= by_model
        pairs = self.other.calibration.pairs / max(1, int(np.sum(~is_ours))) if self.other else 0
        shift = SHIFT / np.sqrt(np.where(is_ours, grades, pairs) + PRIOR_GRADES)
        reviewed = grades / (grades + by_model).clip(min=1)
        return Doubt(np.hypot(shift, LEAST_SHIFT * is_ours), STRETCH_BY_REVIEW * reviewed * is_ours)

    def sample(self, most_rows: int, seed: int, copies: int = 1) -> tuple["Case", Ints]:
        """Some people as an exam of their own, and where each of its rows is in this one."""
        table, rule, everyone = self.table, self.rule, np.unique(firsts(self.table))
        size = max(1, len(everyone) * most_rows // max(1, len(table.response)))
        chosen = np.random.default_rng(seed).permutation(everyone)[:size]
        students = np.flatnonzero(np.isin(firsts(self.table), chosen))
        once = np.flatnonzero(np.isin(table.student, students))
        rows, copy = np.tile(once, copies), np.repeat(np.arange(copies), len(once))
        first = np.searchsorted(students, firsts(table)[students])
        first = first + len(students) * np.arange(copies)[:, None]
        part = MarkTable(
            response=np.arange(len(rows)),
            student=np.searchsorted(students, table.student[rows]) + copy * len(students),
            prompt=table.prompt[rows],
            group=np.unique(table.group[rows], return_inverse=True)[1] + copy * len(once),
            level=table.level[rows],
            source=table.source[rows],
            probabilities=table.probabilities[rows],
            scales=table.scales,
            students=len(students) * copies,
            first=None if table.first is None else first.ravel(),
        )
        if isinstance(rule, SumRule):
            outside = np.pad(rule.outside, (0, table.students))
            rule = replace(rule, outside=np.tile(outside[students], copies))
        other = self.other and replace(self.other, predicted=self.other.predicted[rows])
        return Case(part, rule, other), rows

    def imagine(self, scenarios: int, doubt: Doubt | None) -> NDArray[np.int16]:
        """Rows by scenarios: true levels, which twins share. Without `doubt`, no shared error.

        A row's luck is fixed, so that a forecast moves only with the marks.
        """
        table, rng = self.table, np.random.default_rng(scenarios)
        rows = np.flatnonzero(~table.settled)
        _, first, twin_of = np.unique(table.group[rows], return_index=True, return_inverse=True)
        drawn = rows[first]
        y = _luck(len(table.level), scenarios)[drawn]
        if other := self.other:
            follows = trait_correlations(table, other.predicted, other.calibration)[drawn, None]
            trait = _luck(len(table.level) + table.students, scenarios)[-table.students :]
            y = (follows * trait[table.student[drawn]] + np.sqrt(1 - follows**2) * y).astype("f")
        cuts = normal_cuts(table.probabilities[drawn]).T[1:-1]
        if doubt:
            evenly = ndtri((np.arange(scenarios) + 0.5) / scenarios)
            common, *own = rng.permuted(np.tile(evenly, (len(table.scales) + 1, 1)), axis=1)
            prompt = table.prompt[drawn]
            y *= np.exp(doubt.stretch[:, None] + STRETCH * common).astype("f")[prompt]
            y += (doubt.shift[:, None] * own).astype("f")[prompt]
            # The shift is to widen the range, not to make errors likelier on average.
            cuts = cuts * np.hypot(1, doubt.shift)[prompt]
        levels = np.zeros(y.shape, dtype=np.int16)
        for cut in cuts.astype("f"):
            levels += y > cut[:, None]
        truths = np.repeat(table.level[:, None].astype(np.int16), scenarios, axis=1)
        truths[rows] = levels[twin_of]
        return truths

    def grades(self, truths: NDArray[np.int16]) -> Ints:
        """Students by scenarios: the overall grades that those true levels earn."""
        table, rule = self.table, self.rule
        totals = np.repeat(fine_totals(table, rule)[..., None], truths.shape[1], axis=2)
        given, unsettled = mark_worth(table, rule), ~table.settled
        for prompt, worth in enumerate(level_worth(table, rule)):
            rows = np.flatnonzero(unsettled & (table.prompt == prompt))
            change = worth.take(truths[rows]) - given[rows, None]
            totals[rule.sections[prompt], table.student[rows]] += change
        return grade_of(totals, rule)

    def best(self, values: Ints) -> Ints:
        """From a row for each student to one for each person: the highest of their attempts."""
        order = np.argsort(firsts(self.table), kind="stable")
        starts = np.flatnonzero(np.diff(firsts(self.table)[order], prepend=-1))
        return values if len(starts) == len(order) else np.maximum.reduceat(values[order], starts)


def _luck(rows: int, scenarios: int) -> NDArray[np.float32]:
    size = rows * scenarios
    numbers = _normals() if size <= len(_normals()) else np.resize(_normals(), size)
    return numbers[:size].reshape(rows, scenarios)


@cache
def _normals() -> NDArray[np.float32]:
    return np.random.default_rng(2**21).standard_normal(2**21 + 1, dtype=np.float32)
