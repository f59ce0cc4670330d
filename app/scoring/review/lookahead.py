"""How much reviewing a few of a student's responses raises the chance of a right overall grade.

Plausible true marks come from one fixed low-discrepancy design, the same for every student, so
a student's result depends on their own marks alone. Arrays run slots x samples x students, where
a slot holds one unsettled response, in the narrowest integers that are exact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from app.points import UNITS_PER_POINT
from app.scoring.arrays import Flags, Floats, Ints, MarkTable
from app.scoring.attempts import rival_grades
from app.scoring.grid import NO_GRADE, Grid
from app.scoring.overall import Rule, fine_totals, level_worth, lowest_band, mark_worth

Steps = NDArray[np.signedinteger[Any]]
Cost = Callable[[Steps, Steps], Floats]

SAMPLES = 256
ROUGH_SAMPLES = 16
MOST_ROWS = 8_000
SHORTLIST_ROWS = 4_000
CELLS_AT_ONCE = 500_000
RESOLUTION = 2**15


@dataclass(frozen=True)
class Stakes:
    """What a wrong overall grade costs, where one that is too high costs 1."""

    too_low: float = 1.5
    failed: float = 3.0
    """On top of that, where the grade is wrongly the lowest."""
    read_fails: bool = False
    """Whether every answer of a student in the lowest band comes first."""


USUAL_STAKES = Stakes()


@dataclass(frozen=True)
class Doubts:
    """Some students' unsettled responses, in slots. Changes count in steps of the scale."""

    rows: Ints
    """Slots by students: the table row, or -1 for an empty slot."""
    change: Steps
    """Levels by slots by students: what the total would gain if that level were deserved."""
    below: NDArray[np.uint16]
    """Likewise: the chance of that level or a lower one, out of RESOLUTION."""
    section: Ints
    edges: tuple[Steps, ...]
    """For each section, edges by students: the change in total that reaches the edge."""
    grid: Grid
    floor: Steps
    """The band that each student keeps by another attempt, or NO_GRADE."""

    def reordered(self, order: Ints) -> "Doubts":
        place = order, np.arange(order.shape[1])
        return Doubts(
            self.rows[place],
            np.ascontiguousarray(self.change[:, *place]),
            np.ascontiguousarray(self.below[:, *place]),
            self.section[place],
            self.edges,
            self.grid,
            self.floor,
        )

    def of(self, students: Ints) -> "Doubts":
        return Doubts(
            self.rows[:, students],
            self.change.take(students, axis=2),
            self.below.take(students, axis=2),
            self.section[:, students],
            tuple(edges[:, students] for edges in self.edges),
            self.grid,
            self.floor[students],
        )

    def draw(self, samples: int) -> Steps:
        """Sections by slots by samples by students: plausible corrections."""
        uniform = _design(len(self.rows))[:, :samples, None]
        drawn = np.repeat(self.change[0, :, None], samples, axis=1)
        for below, rise in zip(self.below, np.diff(self.change, axis=0), strict=False):
            drawn += (uniform >= below[:, None]) * rise[:, None]
        if len(self.edges) == 1:
            return drawn[None]
        return np.stack([drawn * (self.section == at)[:, None] for at in range(len(self.edges))])

    def band(self, changes: Steps) -> Steps:
        """The bands after these changes, which run sections by anything by students."""
        state = np.zeros(changes.shape[1:], dtype=np.int8)
        for section, step in self.grid.steps.items():
            state = state.astype(_narrowest(step.size), copy=False)
            state *= step.shape[1]
            for edge in self.edges[section]:
                state += changes[section] >= edge
            if not np.array_equal(onward := step.ravel(), np.arange(step.size)):
                state = onward.astype(_narrowest(onward.max())).take(state)
        return np.maximum(state, self.floor, out=state)


def doubts(table: MarkTable, rule: Rule, grid: Grid, rows: Ints) -> Doubts:
    """Lay out unsettled rows, which must be all that their students have."""
    rows = rows[np.argsort(table.student[rows], kind="stable")]
    first = np.flatnonzero(np.diff(table.student[rows], prepend=-1))
    counts = np.diff(first, append=len(rows))
    slot = np.arange(counts.max())[:, None]
    filled = slot < counts
    placed = rows[np.where(filled, first + slot, 0)]
    prompt = table.prompt[placed]

    worth = level_worth(table, rule)
    step = max(1, int(np.gcd.reduce(worth, axis=None)))
    widest = len(slot) * int(max(worth.max(), 0) - min(worth.min(), 0)) // step + 1
    narrow = _narrowest(widest)
    given = (mark_worth(table, rule)[placed] // step).astype(narrow)
    change = ((worth.T // step).astype(narrow).take(prompt, axis=1) - given) * filled

    below = np.empty(change.shape, dtype=np.uint16)
    chance = np.zeros(placed.shape)
    for level, chances in enumerate(table.probabilities.T):
        chance += chances[placed]
        below[level] = chance * RESOLUTION + 0.5

    totals = fine_totals(table, rule)[:, table.student[rows[first]]]
    edges = tuple(
        np.clip(-((total - at[:, None] * UNITS_PER_POINT) // step), -widest, widest).astype(narrow)
        for at, total in zip(grid.edges, totals, strict=True)
    )
    rivals = rival_grades(table, rule)[table.student[rows[first]]].clip(min=NO_GRADE)
    floor, sections = rivals.astype(_narrowest(grid.top_band)), rule.sections[prompt]
    return Doubts(np.where(filled, placed, -1), change, below, sections, edges, grid, floor)


def gains(
    table: MarkTable, rule: Rule, grid: Grid, rows: Ints, samples: int, stakes: Stakes
) -> Floats:
    """For each of `rows`, the fall in the cost of a wrong grade per review, starting there.

    Beyond MOST_ROWS, a rough pass over everyone picks a shortlist, and the other rows get 0.
    """
    open_marks = doubts(table, rule, grid, rows)
    cost = partial(_cost, stakes, lowest_band(table, rule))
    if len(rows) > MOST_ROWS:
        rough = _in_parts(open_marks, ROUGH_SAMPLES, cost).max(axis=0)
        best_first = np.argsort(-rough, kind="stable")
        open_marks = open_marks.of(best_first[: 1 + SHORTLIST_ROWS // len(open_marks.rows)])
    by_row = np.zeros(len(table.response) + 1)  # Empty slots, being -1, land on the spare end.
    by_row[open_marks.rows] = _in_parts(open_marks, samples, cost)
    return by_row[rows]


def _cost(stakes: Stakes, lowest: int, given: Steps, deserved: Steps) -> Floats:
    """Summed over the samples, which are the last axis but one."""

    def count(holds: Flags) -> Floats:
        return np.asarray(holds.sum(axis=-2, dtype=np.int16), dtype=np.float64)

    wrong = count((given != deserved) & (deserved != NO_GRADE))
    failed = count((given <= lowest) & (deserved > lowest))
    return wrong + (stakes.too_low - 1) * count(given < deserved) + stakes.failed * failed


def _in_parts(open_marks: Doubts, samples: int, cost: Cost) -> Floats:
    """Slots by students, worked out in parts that fit the processor's cache."""
    slots, students = open_marks.rows.shape
    parts = min(students, 1 + slots * students * samples // CELLS_AT_ONCE)
    each = np.array_split(np.arange(students), parts)
    return np.hstack([_slot_gains(open_marks.of(part), samples, cost) for part in each])


def _slot_gains(open_marks: Doubts, samples: int, cost: Cost) -> Floats:
    """The best prefix's gain per review for the first slot; the others get a share by blame.

    A response's blame is its mean correction in the direction that the grade is wrong. Ordering
    by that, not by the size of its error, skips errors that point away from the nearest cut.
    """
    drawn = open_marks.draw(samples)
    given = open_marks.band(np.zeros_like(drawn[:, 0, :1]))
    deserved = open_marks.band(drawn.sum(axis=1, dtype=drawn.dtype))
    direction = np.sign(deserved - given)
    blame = (drawn.sum(axis=0, dtype=drawn.dtype) * direction).sum(axis=1).clip(min=0)
    order = np.argsort(np.where(open_marks.rows < 0, 1, -blame), axis=0, kind="stable")

    drawn = open_marks.reordered(order).draw(samples)
    for slot in range(1, len(order)):
        drawn[:, slot] += drawn[:, slot - 1]
    after = open_marks.band(drawn)
    saved = cost(given, after[-1]) - cost(after, after[-1])
    reviews = np.arange(1, len(order) + 1)[:, None]
    rate = (saved / (reviews * samples)).max(axis=0)
    return np.asarray(rate * blame / blame.max(axis=0).clip(min=1))


@lru_cache(maxsize=256)
def _design(slots: int) -> NDArray[np.uint16]:
    """Slots by samples. A slot's numbers are the same however many slots there are."""
    points = qmc.Sobol(slots, scramble=False).random(SAMPLES).T
    shift = np.random.default_rng(0).integers(RESOLUTION, size=slots)
    return np.asarray((points * RESOLUTION).astype(np.uint16) ^ shift.astype(np.uint16)[:, None])


def _narrowest(largest: int) -> np.dtype[np.signedinteger[Any]]:
    return np.min_scalar_type(-int(largest) - 1)
