"""The learner: a pure function from a pool, its grades and any readings to marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints
from app.scoring.learner.calibration import Steps, Trust, targets_of
from app.scoring.learner.flags import Flag, fine_line_share
from app.scoring.learner.key_phrases import KeyPhrases
from app.scoring.learner.pool import EVERY_ROW, Pool, Rows, Texts
from app.scoring.learner.process import Process, View
from app.scoring.learner.readings import Opinion, Readings, opinion_of
from app.scoring.learner.readout import Readout, capped, towards_even
from app.scoring.learner.regression import Regression, regress
from app.scoring.text.encoder import Embeddings

MIN_GRADES = 3
MIN_GRADES_OF_ONE_LEVEL = 8


@dataclass(frozen=True)
class Prediction:
    probabilities: Floats
    """Rows by levels."""
    levels: Ints
    """The marks."""
    confidence: Floats
    """The chance that each mark is the one that the teacher would give."""
    flags: Ints
    """Each a sum of `Flag`s: the reasons for a person to look."""


@dataclass(frozen=True)
class Assessment:
    """What the queue needs to know of some rows."""

    doubt: Floats
    """The chance that the likeliest level is wrong."""
    variance: Floats


class _Judged(NamedTuple):
    chances: Floats
    """Levels by texts."""
    flags: Ints
    distrust: Floats
    read: Flags


class Model:
    """What a prompt's grades say about any answer to it. Made by `fit` or `fit_items`."""

    def __init__(
        self,
        process: Process,
        levels: Ints,
        points: Floats,
        readings: Sequence[Readings],
        item: int | None = None,
    ) -> None:
        self.process, self.pool, self.rows = process, process.pool, process.rows
        self.levels, self.points, self.item = levels, points, item
        self.readings, self.recipe = tuple(readings), process.pool.recipe
        self.readers = self._for_target(readings, len(self.pool))
        """`readings` as they bear on this target: for a rubric item, its tick is the level."""
        self._guess_at = 0 if item is None else item + 1
        self._levels_seen = np.count_nonzero(np.bincount(levels))

        targets, opinions = targets_of(levels, len(points)), self._opinions(self.readers, self.rows)
        guess = self.guess[self.rows] + sum(one.lean for one in opinions)
        self._features_at = np.cumsum([0, *(len(one.features) for one in opinions)])
        self._lessons = targets - guess, _features(opinions, len(levels))
        self.regression = regress(process.solver, *self._lessons)
        held_out = self.regression.held_out + guess, process.held_out_novelty
        self._steps = Steps(*held_out, targets, self.recipe)
        self._trust = None
        if opinions:
            self._trust = Trust(self._steps.chances(*held_out), opinions, levels, self.recipe)

    @property
    def ready(self) -> bool:
        """Whether there are enough grades to give marks."""
        return len(self.rows) >= (MIN_GRADES if self._levels_seen > 1 else MIN_GRADES_OF_ONE_LEVEL)

    @property
    def guess(self) -> Floats:
        """The first guess at each of the pool's rows."""
        return np.asarray(self.pool.own.guesses[self._guess_at])

    @property
    def trust(self) -> dict[str, float]:
        """By reader: about 0 where it is ignored, and 1 where its own chances are believed."""
        in_levels = self._trust.in_each if self._trust else np.empty(0)
        in_merit = (
            1 + self.recipe.reading_spread * self.regression.slopes[0, self._features_at[:-1]]
        )
        return {
            one.reader: float(in_levels[at] if one.merit is None else in_merit[at])
            for at, one in enumerate(self.readers)
        }

    @property
    def evidence(self) -> tuple[str, ...]:
        """The kinds that it has, by name, to record beside `recipe.label`."""
        hints = self.pool.hints
        kinds = {
            "n-grams": True,
            "embeddings": self.pool.own.evidence.embeddings.size > 0,
            "question": bool(hints.question.strip()),
            "reference": any(map(str.strip, hints.references)),
            "descriptions": any(map(str.strip, hints.level_descriptions)),
        }
        readers = (f"reader:{one.reader}" for one in self.readings)
        return (*(kind for kind, present in kinds.items() if present), *readers)

    def predict(self, rows: Ints | None = None) -> Prediction:
        """The marks of `rows`, or of the whole pool. A row's mark is the same either way."""
        whole = self._whole[1]
        if rows is None:
            return whole
        return Prediction(*(part[rows] for part in vars(whole).values()))

    def mark(
        self,
        texts: Sequence[str],
        embeddings: Embeddings | None = None,
        readings: Sequence[Readings] = (),
    ) -> Prediction:
        """Any texts, in the pool or not. None of them changes the model or another's mark.

        `readings` are of these texts. Only the readers that the model was fitted with count.
        """
        seen = self.pool.see(texts, embeddings)
        return self.mark_seen(seen, self.process.view_of(seen), readings)

    def mark_seen(self, seen: Texts, view: View, readings: Sequence[Readings] = ()) -> Prediction:
        """Like `mark`, for models that share a pool or a process, and so most of the work."""
        given = {one.reader: one for one in self._for_target(readings, len(seen.evidence))}
        unread = Readings("", np.full(len(seen.evidence), NO_LEVEL))
        readers = [given.get(one.reader, unread) for one in self.readers]
        judged = self._judge(seen, EVERY_ROW, view, readers, thorough=True)
        return self._prediction(self._whole[0], judged)

    def assess(self, rows: Ints) -> Assessment:
        """Quicker than `predict`: it leaves out the key phrases and the readout."""
        at, picked = (EVERY_ROW, rows) if self.process.is_quick else (rows, EVERY_ROW)
        view = self.process.view(at)
        judged = self._judge(self.pool.own, at, view, self.readers, thorough=False)
        likeliest = towards_even(judged.chances, judged.distrust).max(axis=0)
        return Assessment(1 - likeliest[picked], view.variance[picked])

    def earlier(self, grades: int) -> "Model":
        """As it was after its first `grades` grades, with today's readings."""
        process = Process(self.pool, self.rows[:grades])
        return Model(process, self.levels[:grades], self.points, self.readings, self.item)

    @cached_property
    def _whole(self) -> tuple[Readout, Prediction]:
        view = self.process.view(EVERY_ROW)
        judged = self._judge(self.pool.own, EVERY_ROW, view, self.readers, thorough=True)
        readout = Readout(judged.chances, self.pool.counts, self.rows, self.points, self.recipe)
        return readout, self._prediction(readout, judged)

    @cached_property
    def _with_key_phrases(self) -> tuple[KeyPhrases, Regression]:
        # They are chosen with every grade in sight, so their held-out errors would be too small
        # to calibrate on. Only the estimates are replaced.
        process, keys = self.process, KeyPhrases(self.process, self.levels.astype(np.float64))
        kernel = keys.extended(process.kernel(self.rows), self.pool.own.evidence, self.rows)
        solver = process.solver_of(kernel, self.recipe.noise * (1 + keys.weight / 2), keys.weight)
        return keys, regress(solver, *self._lessons)

    def _judge(
        self, texts: Texts, rows: Rows, view: View, readers: Sequence[Readings], *, thorough: bool
    ) -> _Judged:
        regression, kernel, recipe = self.regression, view.kernel, self.recipe
        # Key phrases need a factorisation for each target, which is too slow with a rubric.
        if thorough and not self.pool.hints.items and len(self.rows) >= recipe.key_phrases_from:
            keys, regression = self._with_key_phrases
            kernel = keys.extended(kernel, texts.evidence, rows)
        opinions, guess = self._opinions(readers, rows), texts.guesses[self._guess_at, rows]
        plain, estimates = regression.estimates(kernel, _features(opinions, len(guess)))
        chances = self._steps.chances(
            estimates + guess + sum(one.lean for one in opinions), view.novelty
        )
        flags = texts.flags[rows] * (view.novelty > recipe.vouched_below)
        read = np.zeros(len(guess), dtype=bool)
        if self._trust:
            chances = self._trust.chances(chances, opinions)
            unaided = (plain[0] + guess + 0.5).clip(0, 1)
            for opinion, trust in zip(opinions, self._trust.in_each, strict=True):
                read |= opinion.counted
                if trust > recipe.trust[0] / 2:
                    far = np.abs(opinion.places - unaided) > recipe.at_odds_from
                    flags |= Flag.AT_ODDS * (far & opinion.counted)
        # An odd answer that earns nothing does little harm, and would teach little.
        distrust = recipe.distrust * (flags > 0) * (1 - chances[0])
        if thorough:
            unlike = self.process.familiarity(texts.evidence)[rows] < recipe.unlike_below
            flags |= Flag.UNLIKE_GRADED * (unlike & ~read)
            # It may be original and right, unless a reader has seen it or it is a mere "no idea".
            explained = read | (texts.evidence.lengths[rows] < self.pool.usual_length / 2)
            flags &= ~(
                Flag.OFF_TOPIC.value * (explained & (chances[0] > recipe.flagged_confidence))
            )
        return _Judged(chances, flags, distrust, read)

    def _prediction(self, readout: Readout, judged: _Judged) -> Prediction:
        recipe, marks = self.recipe, readout.marks(judged.chances)
        at_random = recipe.hedge + recipe.hedge_of_fine_lines * self._fine_line_share
        if self._levels_seen == 1:
            marks[~judged.read], at_random = self.levels[0], recipe.hedge_of_one_level
        hedge = min(at_random / (len(self.rows) + 4), recipe.distrust)
        chances = np.where(judged.read, judged.chances, readout.tempered(judged.chances))
        chances = towards_even(chances, np.maximum(judged.distrust, hedge))
        flags = judged.flags | Flag.FINE_LINE * (self._fine_line_share >= recipe.fine_line_from)
        chances = capped(chances, np.where(flags, recipe.flagged_confidence, 1)).T
        return Prediction(chances, marks, chances[np.arange(len(marks)), marks], flags)

    @cached_property
    def _fine_line_share(self) -> float:
        texts = [self.pool.texts[row] for row in self.rows.tolist()]
        return fine_line_share(texts, self.levels, self.recipe)

    def _for_target(self, readings: Sequence[Readings], size: int) -> list[Readings]:
        if len({one.reader for one in readings}) < len(readings):
            raise ValueError("need one set of readings a reader")
        for one in readings:
            if len(one.levels) != size:
                raise ValueError(f"need a reading by {one.reader} for each of {size} texts")
            if self.item is None and one.levels.max(initial=0) >= len(self.points):
                raise ValueError(f"a reading by {one.reader} is outside the scale")
        return [one if self.item is None else one.of_item(self.item) for one in readings]

    def _opinions(self, readers: Sequence[Readings], rows: Rows) -> list[Opinion]:
        return [
            opinion_of(one, rows, of_pool, len(self.points), self.recipe)
            for one, of_pool in zip(readers, self.readers, strict=True)
        ]


def _features(opinions: Sequence[Opinion], texts: int) -> Floats:
    return np.vstack([np.empty((0, texts)), *(one.features for one in opinions)])


def fit(
    pool: Pool, rows: Ints, levels: Ints, points: Sequence[float], readings: Sequence[Readings] = ()
) -> Model:
    """Learn from `rows`, in the order graded, and their positions on a scale of `points`."""
    rows, levels = np.array(rows, dtype=np.int64), np.array(levels, dtype=np.int64)
    scale = np.array(points, dtype=np.float64)
    if len(scale) < 2 or (np.diff(scale) <= 0).any():
        raise ValueError(f"need two or more rising points: {list(points)}")
    if rows.ndim != 1 or rows.shape != levels.shape:
        raise ValueError(f"need one level a graded row: {rows.shape}, {levels.shape}")
    if ((levels < 0) | (levels >= len(scale))).any():
        raise ValueError(f"a level is outside the scale of {len(scale)}")
    return Model(Process(pool, rows), levels, scale, readings)


def fit_items(
    pool: Pool, rows: Ints, ticks: Ints, readings: Sequence[Readings] = ()
) -> list[Model]:
    """A model of two levels for each of `pool.hints.items`.

    `ticks` is `rows` by items: 1, 0, or NO_LEVEL where not yet judged. Items that were judged on
    the same rows share one factorisation.
    """
    rows, ticks = np.array(rows, dtype=np.int64), np.array(ticks, dtype=np.int64)
    if (
        ticks.shape != (len(rows), len(pool.hints.items))
        or not np.isin(ticks, (NO_LEVEL, 0, 1)).all()
    ):
        raise ValueError(f"need a tick for each graded row and item: {ticks.shape}")
    processes: dict[bytes, Process] = {}
    models = []
    for item, levels in enumerate(ticks.T):
        judged = levels != NO_LEVEL
        if (key := judged.tobytes()) not in processes:
            processes[key] = Process(pool, rows[judged])
        models.append(Model(processes[key], levels[judged], np.arange(2.0), readings, item))
    return models
