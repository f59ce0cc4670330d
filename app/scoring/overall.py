"""From a student's marks to their overall grade, in exact integer arithmetic.

A weight times a mark is in *fine* units (units squared). Sums stay fine and are rounded down
once, so a total reaches a cut exactly when its true value does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice

import numpy as np

from app.lazy import cached_property
from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, Flags, Ints, MarkTable
from app.scoring.grid import NO_GRADE, UNBOUNDED, Grid

MAX_TOTALS = 10_000_000


@dataclass(frozen=True)
class SumRule:
    """Weighted marks plus outside points, cut into bands."""

    weights: Ints
    """Units, one a prompt."""
    outside: Ints
    """Units, one a student. Students past its end have none."""
    cuts: Ints
    """Units, rising. Band i + 1 starts at cuts[i]; without cuts the grade is the total."""
    maxima: tuple[Decimal | None, ...] = ()
    """One a prompt: the points that its top level stands for, if not its own."""

    def __post_init__(self) -> None:
        if np.any(np.diff(self.cuts) <= 0):
            raise ValueError("Each band's minimum must be above the one before.")

    @property
    def sections(self) -> Ints:
        return np.zeros(len(self.weights), dtype=np.int64)

    @cached_property
    def grid(self) -> Grid | None:
        if len(self.cuts) == 0:
            return None
        return Grid.of_cuts(self.cuts)


@dataclass(frozen=True)
class TableRule:
    """A look-up table over the weighted totals of sections."""

    weights: Ints
    """Units, one a prompt."""
    sections: Ints
    """Each prompt's section, as a column of `lows` and `highs`."""
    lows: Ints
    """Rows by sections: the least total that the row covers, in units, or -UNBOUNDED."""
    highs: Ints
    """Rows by sections: the greatest, or UNBOUNDED."""
    bands: Ints
    """Each row's band position, the lowest band being 0."""

    def __post_init__(self) -> None:
        if self.lows.ndim != 2 or self.lows.shape != self.highs.shape or self.lows.size == 0:
            raise ValueError("The table needs a row, with a range for every section.")
        if np.any(self.lows > self.highs):
            raise ValueError("A range in the table ends before it starts.")
        if np.any((self.sections < 0) | (self.sections >= self.lows.shape[1])):
            raise ValueError("Every question must be in one of the table's sections.")
        _ = self.grid  # It refuses a table that is too intricate.

    @classmethod
    def from_lists(
        cls,
        weights: Sequence[int],
        sections: Sequence[int],
        lows: Sequence[Sequence[int | None]],
        highs: Sequence[Sequence[int | None]],
        bands: Sequence[int],
    ) -> "TableRule":
        """From plain data, as a file or a database holds it, where None is no limit."""
        return cls(
            np.array(weights, dtype=np.int64),
            np.array(sections, dtype=np.int64),
            np.array([[-UNBOUNDED if end is None else end for end in row] for row in lows]),
            np.array([[UNBOUNDED if end is None else end for end in row] for row in highs]),
            np.array(bands, dtype=np.int64),
        )

    @cached_property
    def grid(self) -> Grid:
        return Grid.of_rows(self.lows, self.highs, self.bands)


Rule = SumRule | TableRule


def plain_sum(prompts: int) -> SumRule:
    """The rule of a new exam: every weight 1, and no bands."""
    nothing = np.zeros(0, dtype=np.int64)
    return SumRule(np.full(prompts, UNITS_PER_POINT), nothing, nothing)


def level_worth(table: MarkTable, rule: Rule) -> Ints:
    """Prompts by levels: weight times points, in fine units. The top repeats past a scale's end."""
    worth = np.zeros((len(table.scales), table.probabilities.shape[1]), dtype=np.int64)
    for prompt, scale in enumerate(table.scales):
        if len(scale):
            worth[prompt] = scale[-1]
            worth[prompt, : len(scale)] = scale
    fine = worth * rule.weights[: len(worth), None]
    for prompt, most in enumerate(rule.maxima if isinstance(rule, SumRule) else ()):
        if most is not None and (top := int(worth[prompt, -1])) > 0:
            # Rounded up, so that three thirds of a point reach a cut at 1.
            share = Fraction(most) * UNITS_PER_POINT / top
            fine[prompt] = [math.ceil(share * value) for value in fine[prompt].tolist()]
    return fine


def mark_worth(table: MarkTable, rule: Rule) -> Ints:
    """What each row's mark adds to its student's total, in fine units; nothing without a mark."""
    return np.where(table.level == NO_LEVEL, 0, level_worth(table, rule)[table.prompt, table.level])


def fine_totals(table: MarkTable, rule: Rule) -> Ints:
    """Sections by students, in fine units, outside points included."""
    sections = 1 if isinstance(rule, SumRule) else rule.lows.shape[1]
    sums = np.zeros(sections * table.students, dtype=np.int64)
    place = rule.sections[table.prompt] * table.students + table.student
    np.add.at(sums, place, mark_worth(table, rule))
    if isinstance(rule, SumRule):
        outside = rule.outside[: table.students]
        sums[: len(outside)] += outside * UNITS_PER_POINT
    return sums.reshape(sections, table.students)


def grade_of(fine: Ints, rule: Rule) -> Ints:
    """Overall grades for fine totals of any shape, with sections along the first axis."""
    units = fine // UNITS_PER_POINT
    return units[0] if rule.grid is None else rule.grid.band(units)


def totals(table: MarkTable, rule: Rule) -> Ints:
    """Each student's weighted total, in units."""
    return np.asarray(fine_totals(table, rule).sum(axis=0) // UNITS_PER_POINT)


def overall(table: MarkTable, rule: Rule) -> Ints:
    """Each student's band position (or NO_GRADE), or their total under a rule without bands.

    A missing mark adds nothing, so the result is a grade only where `complete` holds.
    """
    return grade_of(fine_totals(table, rule), rule)


def lowest_band(table: MarkTable, rule: Rule) -> int:
    """The band that fails. Where the first cut is at the bottom, the band below it is empty."""
    if isinstance(rule, TableRule):
        return int(rule.bands.min())
    least = max(0, int(level_worth(table, rule)[:, 0].sum()) // UNITS_PER_POINT)
    return int(len(rule.cuts) > 1 and rule.cuts[0] <= least)


def in_lowest_band(table: MarkTable, rule: Rule, grades: Ints) -> Flags:
    """Nobody is, under a rule without bands."""
    lowest = NO_GRADE if rule.grid is None else lowest_band(table, rule)
    return np.asarray((grades > NO_GRADE) & (grades <= lowest))


def complete(table: MarkTable) -> Flags:
    """The students who have a mark for each of their responses."""
    return ~students_with(table, table.level == NO_LEVEL)


def students_with(table: MarkTable, rows: Flags) -> Flags:
    """The students who own at least one of the flagged rows."""
    found = np.zeros(table.students, dtype=bool)
    found[table.student[rows]] = True
    return found


def same_grade(given: Ints, deserved: Ints, rule: Rule) -> Flags:
    """Where a grade is right. Falling in a gap of the table is never right."""
    same = np.asarray(given == deserved)
    return same if rule.grid is None else same & (given != NO_GRADE)


@dataclass(frozen=True)
class TableProblem:
    """Section totals that a student could have, and that get no grade."""

    totals: tuple[int, ...]
    """Units, one a section."""
    rows: tuple[int, ...]
    """Empty for a gap; otherwise the rows that disagree."""


def table_problems(
    rule: TableRule, scales: tuple[Ints, ...], limit: int = 20
) -> list[TableProblem]:
    """Gaps and conflicting overlaps that a student who is asked every question could reach."""
    sections = (np.flatnonzero(rule.sections == at) for at in range(rule.lows.shape[1]))
    reachable = [_reachable([scales[one] * rule.weights[one] for one in own]) for own in sections]
    problems = []
    for example in map(np.array, islice(rule.grid.ungraded(reachable), limit)):
        rows = np.flatnonzero(np.all((rule.lows <= example) & (example <= rule.highs), axis=1))
        problems.append(TableProblem(tuple(example.tolist()), tuple(rows.tolist())))
    return problems


def _reachable(worths: list[Ints]) -> Ints:
    """Every total, in units, of one fine value from each list."""
    sums = np.zeros(1, dtype=np.int64)
    for worth in filter(len, worths):
        if len(sums) * len(worth) > MAX_TOTALS:
            raise ValueError("These weights give too many different totals to check the table.")
        sums = np.unique(sums[:, None] + worth)
    return np.unique(sums // UNITS_PER_POINT)
