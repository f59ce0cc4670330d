"""What a reader made of some answers. A reading is evidence, never a mark."""

from dataclasses import dataclass, replace

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints
from app.scoring.learner.pool import Rows
from app.scoring.learner.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Readings:
    """One reader's, with an entry for each row of a pool, or for each text to be marked."""

    reader: str
    levels: Ints
    """Positions on the scale; NO_LEVEL where unread."""
    confidence: Floats | None = None
    """The chance that the reader gives its level; NaN where it gave none."""
    ticks: Floats | None = None
    """Rows by rubric items: 1, 0, or NaN."""
    examples: Flags | None = None
    """The rows whose grades the reader was shown. They say nothing of its skill."""
    merit: Floats | None = None
    """In place of levels, from a reader that can only rank answers: log odds, or NaN."""

    def __post_init__(self) -> None:
        if len({len(part) for part in self._parts.values()}) > 1:
            raise ValueError(f"the readings of {self.reader} are not all of one length")

    @classmethod
    def of_merit(cls, reader: str, merit: Floats) -> "Readings":
        return cls(reader, np.full(len(merit), NO_LEVEL), merit=merit)

    @cached_property
    def counted(self) -> Flags:
        """Given a level, and not shown as an example."""
        read: Flags = self.levels != NO_LEVEL
        return read if self.examples is None else read & ~self.examples

    @cached_property
    def usual_merit(self) -> float:
        known = np.empty(0) if self.merit is None else self.merit[~np.isnan(self.merit)]
        return float(known.sum() / max(len(known), 1))

    def take(self, rows: Ints) -> "Readings":
        parts = {name: part[rows] for name, part in self._parts.items()}
        return Readings(self.reader, **parts)

    def of_item(self, item: int) -> "Readings":
        """The same, with the item's tick as the level."""
        levels = np.full(len(self.levels), NO_LEVEL)
        if self.ticks is not None and item < self.ticks.shape[1]:
            known = ~np.isnan(self.ticks[:, item]) & (self.levels != NO_LEVEL)
            levels[known] = self.ticks[known, item] > 0.5
        return replace(self, levels=levels)

    @property
    def _parts(self) -> dict[str, np.ndarray]:
        names = ("levels", "confidence", "ticks", "examples", "merit")
        return {name: part for name in names if (part := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Opinion:
    """A reader's say on some texts, in the learner's terms. Texts are on the last axis."""

    counted: Flags
    places: Floats
    """Of its levels on the scale, from 0 to 1."""
    decided: Floats
    """From 0, for a blind guess, to 1."""
    log_chances: Floats
    """Levels by texts."""
    lean: Floats | float
    """What its merit adds to the first guess."""
    features: Floats
    """Its expected mark or lean, then its ticks, times their slopes' prior deviations."""


def opinion_of(
    readings: Readings, rows: Rows, of_pool: Readings, levels: int, recipe: Recipe
) -> Opinion:
    """The reader's confidence goes to its level, and the rest mostly to the neighbouring ones.

    `of_pool` is what the same reader made of the pool, which may be `readings` itself.
    """
    given, counted, places = (
        readings.levels[rows],
        readings.counted[rows],
        np.linspace(0, 1, levels),
    )
    missing = np.full(len(given), np.nan)
    stated = missing if readings.confidence is None else readings.confidence[rows]
    sure = np.where(np.isnan(stated), recipe.usual_confidence, stated).clip(
        1 / levels, recipe.surest_reading
    )
    same = np.eye(levels)
    rest = np.exp(-np.abs(places - places[:, None]) / recipe.reading_width) - same
    rest /= rest.sum(axis=0)
    chances = rest.take(given, axis=1) * (1 - sure) + same.take(given, axis=1) * sure

    items = 0 if of_pool.ticks is None else of_pool.ticks.shape[1]
    features = np.full((1 + items, len(given)), np.nan)
    features[0] = recipe.reading_spread * places @ chances
    if readings.ticks is not None and readings.ticks.shape[1] == items:
        features[1:] = recipe.tick_spread * readings.ticks[rows].T
    features[:, ~counted] = np.nan
    lean: Floats | float = 0.0
    if of_pool.merit is not None:
        merit = missing if readings.merit is None else readings.merit[rows]
        leanings = recipe.merit * (merit - of_pool.usual_merit)
        features[0], lean = recipe.reading_spread * leanings, np.nan_to_num(leanings)
    decided = (sure - 1 / levels) / (1 - 1 / levels)
    return Opinion(counted, places[given], decided, np.log(chances), lean, features)


@dataclass(frozen=True)
class Agreement:
    compared: int
    """Graded answers that the reader gave a level, other than its examples."""
    same: int
    higher: int
    """How many of them it put above the teacher's level."""

    @property
    def share(self) -> float | None:
        return self.same / self.compared if self.compared else None


def agreement(readings: Readings, rows: Ints, levels: Ints) -> Agreement:
    """With the teacher's `levels` for `rows`. The queue picks close calls, so it runs low."""
    gaps = (readings.levels[rows] - levels)[readings.counted[rows]]
    return Agreement(len(gaps), int(np.sum(gaps == 0)), int(np.sum(gaps > 0)))
