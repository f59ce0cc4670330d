"""The default learner: a pure function from a pool and its grades to marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner import emphasis
from app.scoring.learner.key_phrases import key_phrase_kernel, key_phrase_weight
from app.scoring.learner.ordinal import fit_steps, targets_of
from app.scoring.learner.pool import Pool
from app.scoring.learner.readout import marks_of, tempered, towards_even
from app.scoring.learner.regression import (
    BIAS,
    NOISE,
    Regression,
    choose_basis,
    regress_exactly,
    regress_on_landmarks,
    regress_with,
)
from app.scoring.learner.wariness import Wariness
from app.scoring.text.features import Singles

MIN_GRADES = 3
MIN_GRADES_OF_ONE_LEVEL = 8

# As if this many grades had been given at random, so that a few can never make the model sure.
_HEDGE = 0.3
_HEDGE_OF_ONE_LEVEL = 3.0
# An answer of which the grades leave this share of the variance open has unscaled log odds.
_USUAL_NOVELTY = 0.7
_ROWS_PER_BLOCK = 4_096


@dataclass(frozen=True)
class Prediction:
    probabilities: Floats
    """Rows by levels."""
    levels: Ints
    """The marks."""
    confidence: Floats
    """The chance that each mark is the one that the teacher would give."""


@dataclass(frozen=True)
class Assessment:
    """What the queue needs to know of some rows."""

    doubt: Floats
    """The chance that the likeliest level is wrong."""
    variance: Floats
    """Of the regression, noise included."""


class Model:
    """What a prompt's grades say about each of its answers. Made by `fit`."""

    def __init__(self, pool: Pool, rows: Ints, levels: Ints, points: Floats) -> None:
        self.pool, self.rows, self.levels, self.points = pool, rows, levels, points
        self.basis = choose_basis(rows, pool.max_basis)
        """The graded rows that every estimate is a weighted sum over."""
        is_exact = len(self.basis) == len(rows)
        self._factors = pool.factors.of(rows, pool.kernel) if is_exact else None
        self._levels_seen = len(np.unique(levels))
        self._targets = targets_of(levels, len(points))
        if self._factors:
            targets = self._targets - pool.lean[rows, None]
            self.regression = regress_with(self._factors.whitener, targets)
        else:
            self.regression = self._regress(self.kernel(rows), NOISE)
        self._steps = fit_steps(
            self.regression.held_out + pool.lean[rows, None],
            self._sharpness(rows, self.regression.held_out_variance),
            self._targets,
        )
        self.emphasis = self._emphasise() if is_exact else None
        if self.emphasis:
            self.regression = self.emphasis.regression
        self._wariness = Wariness(pool, rows, levels, self.basis, top=len(points) - 1)
        self._prediction: Prediction | None = None

    @property
    def ready(self) -> bool:
        """Whether there are enough grades to give marks."""
        return len(self.rows) >= (MIN_GRADES if self._levels_seen > 1 else MIN_GRADES_OF_ONE_LEVEL)

    @property
    def is_quick(self) -> bool:
        """Whether assessing the whole pool costs no more than a rough look at it."""
        return self._factors is not None

    def predict(self, rows: Ints | None = None) -> Prediction:
        """The marks of `rows`, or of the whole pool. A row's mark is the same either way."""
        if self._prediction is None:
            self._prediction = self._predict_pool()
        whole = self._prediction
        if rows is None:
            return whole
        return Prediction(whole.probabilities[rows], whole.levels[rows], whole.confidence[rows])

    def rough_doubt(self, rows: Ints | None = None) -> Floats:
        """As `assess` gives it, without the variances, which take most of its time."""
        kernel = self.kernel(rows)
        rows = np.arange(len(self.pool)) if rows is None else rows
        usual = _USUAL_NOVELTY * (self.pool.diagonal[rows] + NOISE)
        return self._doubt(rows, kernel, usual)

    def assess(self, rows: Ints) -> Assessment:
        """Quicker than `predict`: it leaves out the key phrases and the tempering."""
        if self._factors:
            every = np.arange(len(self.pool))
            variance = self._variance(every, self._factors.whitened)
            doubt = self._doubt(every, self._factors.kernel, variance)
            return Assessment(doubt[rows], variance[rows])
        kernel = self.kernel(rows)
        variance = self._variance(rows, self.regression.whitened(kernel))
        return Assessment(self._doubt(rows, kernel, variance), variance)

    def covariance(self, rows: Ints, others: Ints) -> Singles:
        """Of the estimates' errors, `rows` by `others`. The pool caches a column for each row."""
        both = np.concatenate([rows, others])
        if self._factors:
            whitened = self._factors.whitened.take(both, axis=1)
        else:
            whitened = self.regression.whitened(self.kernel(both))
        explained = whitened[:, : len(rows)].T @ whitened[:, len(rows) :]
        return np.asarray(self.pool.kernel(rows, others) + BIAS - explained)

    def _emphasise(self) -> emphasis.Emphasis | None:
        if len(self.rows) < emphasis.FEWEST_GRADES or key_phrase_weight(len(self.rows)):
            return None
        witnesses = self.pool.word_parts.witnesses
        pulls = self.regression.coefficients[:, 0].astype(np.float32)
        if self._factors:
            estimates = (pulls @ self._factors.kernel)[witnesses]
        else:
            estimates = pulls @ self.kernel(witnesses)
        places = estimates + self.pool.lean[witnesses]
        return self.pool.word_parts.emphasise(self.regression, self.rows, places)

    def _doubt(self, rows: Ints, kernel: Singles, variance: Floats) -> Floats:
        probabilities = self._probabilities(rows, self.regression.estimates(kernel), variance)
        wary = self._wariness.for_queue(rows, probabilities, kernel)
        return np.asarray(1 - wary.max(axis=1))

    def _predict_pool(self) -> Prediction:
        rows, kernel = np.arange(len(self.pool)), self.kernel(None)
        variance = np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            variance[block] = self._variance(
                rows[block], self.regression.whitened(kernel[:, block])
            )
        probabilities = self._probabilities(rows, self._best_estimates(kernel), variance)
        if self._levels_seen == 1:
            marks = np.full(len(rows), self.levels[0])
        else:
            marks = marks_of(probabilities, self.pool.counts, self.points)
        probabilities = tempered(probabilities, self.rows)
        hedge = (_HEDGE if self._levels_seen > 1 else _HEDGE_OF_ONE_LEVEL) / (len(self.rows) + 4)
        hedged = towards_even(self._wariness.for_marks(rows, probabilities, kernel), hedge)
        return Prediction(hedged, marks, hedged[rows, marks])

    def _best_estimates(self, kernel: Singles) -> Floats:
        weight = key_phrase_weight(len(self.rows))
        if not weight:
            return self.regression.estimates(kernel)
        # Only the estimates are replaced. The phrases are chosen with every grade in sight, so
        # their held-out errors would be too small to calibrate on.
        extended = key_phrase_kernel(self.pool, self.rows, self._targets[:, 0], self.basis)
        extended *= weight
        extended += kernel
        regression = self._regress(extended[:, self.rows], NOISE * (1 + weight / 2), weight)
        return regression.estimates(extended)

    def kernel(self, rows: Ints | None) -> Singles:
        """The basis by `rows`, or by the whole pool, plus BIAS. Not to be written to."""
        if self._factors:
            return self._factors.kernel if rows is None else self._factors.kernel.take(rows, axis=1)
        kernel = self.pool.kernel(self.basis, rows)
        kernel += BIAS
        return kernel

    def _regress(self, with_graded: Singles, noise: float, added_diagonal: float = 0) -> Regression:
        targets = self._targets - self.pool.lean[self.rows, None]
        if len(self.basis) == len(self.rows):
            return regress_exactly(with_graded, targets, noise)
        order = np.argsort(self.rows)
        among_landmarks = with_graded[:, order[np.searchsorted(self.rows[order], self.basis)]]
        diagonal = self.pool.diagonal[self.rows] + BIAS + added_diagonal
        return regress_on_landmarks(among_landmarks, with_graded, diagonal, targets, noise)

    def _variance(self, rows: Ints, whitened: Singles) -> Floats:
        explained = np.einsum("ij,ij->j", whitened, whitened)
        return np.asarray(np.maximum(self.pool.diagonal[rows] + BIAS - explained, 0) + NOISE)

    def _sharpness(self, rows: Ints, variance: Floats) -> Floats:
        novelty = np.clip(variance / (self.pool.diagonal[rows] + NOISE), 0.05, 1)
        return np.asarray(np.sqrt(_USUAL_NOVELTY / novelty))

    def _probabilities(self, rows: Ints, estimates: Floats, variance: Floats) -> Floats:
        estimates = estimates + self.pool.lean[rows, None]
        if self.emphasis:
            estimates += self.emphasis.shifts[rows]
        return self._steps.probabilities(estimates, self._sharpness(rows, variance))


def fit(pool: Pool, rows: Ints, levels: Ints, points: Sequence[float]) -> Model:
    """Learn from `rows`, in the order graded, and their positions on a scale of `points`."""
    rows, levels = np.array(rows, dtype=np.int64), np.array(levels, dtype=np.int64)
    scale = np.array(points, dtype=np.float64)
    if len(scale) < 2 or (np.diff(scale) <= 0).any():
        raise ValueError(f"need two or more rising points: {list(points)}")
    if rows.ndim != 1 or rows.shape != levels.shape:
        raise ValueError(f"need one level a graded row: {rows.shape}, {levels.shape}")
    if ((rows < 0) | (rows >= len(pool))).any():
        raise ValueError(f"a graded row is outside the pool of {len(pool)}")
    if ((levels < 0) | (levels >= len(scale))).any():
        raise ValueError(f"a level is outside the scale of {len(scale)}")
    return Model(pool, rows, levels, scale)
