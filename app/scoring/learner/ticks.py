"""Ticking a rubric's items: a model for each, beside the model of the totals.

The machine gives the likeliest ticks, and its mark is their sum. The model of the totals has a say
in how likely they are. That grows with the share of grades that are points alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import NO_LEVEL, Floats, Ints
from app.scoring.learner.model import MIN_GRADES, Assessment, Model, Prediction, fit_items
from app.scoring.learner.readout import capped
from app.scoring.tally import Tally
from app.scoring.text.encoder import Embeddings

_CELLS_PER_BLOCK = 1_000_000


@dataclass(frozen=True)
class Ticked(Prediction):
    ticks: Ints
    """Texts by items."""
    chances: Floats
    """Of each of those being deserved, judged by itself."""


class Ticker:
    """What a prompt's grades say about the items that any answer meets."""

    def __init__(
        self, of_totals: Model, rows: Ints, ticks: Ints, tally: Tally, scale: Sequence[int]
    ) -> None:
        """`ticks` is `rows` by items. `scale` has the points of `of_totals`, in the tally's unit.

        A row that only `of_totals` was taught still tells the ticks that its total leaves no
        doubt about.
        """
        self.of_totals, self._tally, self._scale = of_totals, tally, np.array(scale)
        self.pool, self.rows, self.process = of_totals.pool, of_totals.rows, of_totals.process
        self._judged = np.count_nonzero(ticks != NO_LEVEL, axis=0)
        bare = ~np.isin(of_totals.rows, rows)
        self._share_bare = np.count_nonzero(bare) / max(len(bare), 1)
        if bare.any():
            implied = _implied(tally, self._scale)[of_totals.levels[bare]]
            rows, ticks = np.append(of_totals.rows[bare], rows), np.vstack([implied, ticks])
        self.items = fit_items(self.pool, rows, ticks, of_totals.readings)

    @property
    def ready(self) -> bool:
        return bool(self._judged.min() >= MIN_GRADES) and any(one.ready for one in self.items)

    def predict(self) -> Ticked:
        return self._whole

    def assess(self, rows: Ints) -> Assessment:
        """For the queue: the mean doubt about the items."""
        each = [one.assess(rows) for one in self.items]
        return Assessment(np.mean([one.doubt for one in each], axis=0), each[0].variance)

    def complete(self, rows: Ints, known: Ints, adjustments: Ints) -> Ticked:
        """The marks of rows on which a person has judged some items: those ticks stand."""
        whole = self._whole
        chances = np.where(known == NO_LEVEL, whole.chances[rows], known)
        return self._ticked(chances, adjustments, None, whole.flags[rows])

    def mark(self, texts: Sequence[str], embeddings: Embeddings | None = None) -> Ticked:
        """Any texts, in the pool or not."""
        seen, models = self.pool.see(texts, embeddings), (self.of_totals, *self.items)
        views = {process: process.view_of(seen) for process in {one.process for one in models}}
        return self._pooled([one.mark_seen(seen, views[one.process]) for one in models])

    @cached_property
    def _whole(self) -> Ticked:
        return self._pooled([one.predict() for one in (self.of_totals, *self.items)])

    def _pooled(self, predictions: Sequence[Prediction]) -> Ticked:
        of_totals, *of_items = predictions
        chances = np.column_stack([one.probabilities[:, 1] for one in of_items])
        other = of_totals.probabilities if self.of_totals.ready else None
        return self._ticked(chances, np.zeros(len(chances), np.int64), other, of_totals.flags)

    def _ticked(
        self, chances: Floats, adjustments: Ints, other: Floats | None, flags: Ints
    ) -> Ticked:
        tally, count = self._tally, len(chances)
        sums, recipe = np.array(tally.sums()), self.pool.recipe
        probabilities = np.zeros((count, len(self._scale)))
        levels, masks = np.zeros((2, count), np.int64)
        size = _CELLS_PER_BLOCK // len(sums)
        for block in (slice(start, start + size) for start in range(0, count, size)):
            chance, best, ways = _by_sum(chances[block], tally.points, sums)
            totals = tally.total(sums[:, None], adjustments[block])
            level_of = np.searchsorted(self._scale, totals).clip(max=len(self._scale) - 1)
            pooled, texts = probabilities[block], np.arange(chance.shape[1])
            np.add.at(pooled, (texts, level_of), chance)
            if other is not None:
                say = np.interp(self._share_bare, [0, 1], [recipe.say_of_totals, 1])
                shift = (other[block] + 1e-6) ** say / (pooled + 1e-12) ** self._share_bare
                pooled *= shift
                pooled /= pooled.sum(axis=1, keepdims=True)
                best *= shift[texts, level_of]
            likeliest = best.argmax(axis=0)
            levels[block], masks[block] = level_of[likeliest, texts], ways[likeliest, texts]
        ticks = masks[:, None] >> np.arange(len(tally.points)) & 1
        probabilities = capped(probabilities.T, np.where(flags, recipe.flagged_confidence, 1)).T
        confidence = probabilities[np.arange(count), levels]
        return Ticked(probabilities, levels, confidence, flags, ticks, chances)


def _by_sum(chances: Floats, points: Sequence[int], sums: Ints) -> tuple[Floats, Floats, Ints]:
    """Sums by texts: the chance of each, that of the likeliest way to it, and that way as bits."""
    chance, best = np.zeros((2, len(sums), len(chances)))
    ways = np.zeros(chance.shape, np.int64)
    chance[sums == 0] = best[sums == 0] = 1
    for item, (worth, met) in enumerate(zip(points, chances.T, strict=True)):
        _, before, after = np.intersect1d(sums + worth, sums, return_indices=True)
        with_it, best_with_it = chance[before] * met, best[before] * met
        chance *= 1 - met
        best *= 1 - met
        chance[after] += with_it
        ways[after] = np.where(best_with_it > best[after], ways[before] | 1 << item, ways[after])
        best[after] = np.maximum(best_with_it, best[after])
    return chance, best, ways


def _implied(tally: Tally, scale: Ints) -> Ints:
    """Levels by items: the ticks that every way to the level's total shares, or else NO_LEVEL."""
    implied = np.full((len(scale), len(tally.points)), NO_LEVEL)
    for item, own in enumerate(np.eye(len(tally.points), dtype=bool)):
        without, with_it = (
            np.isin(scale, tally.total(tally.sums(np.where(own, tick, NO_LEVEL))))
            for tick in (0, 1)
        )
        implied[:, item] = np.where(without == with_it, NO_LEVEL, with_it)
    return implied
