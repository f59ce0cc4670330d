"""Doubt that the regression cannot give: of odd answers, and of those that hold a wrong one.

It draws an answer's chances towards even, and never changes a mark.
"""

import numpy as np

from app.scoring.features import Singles
from app.scoring.marks import Floats, Ints
from app.scoring.pool import Pool
from app.scoring.readout import towards_even
from app.scoring.regression import BIAS

_LEAST_ODDNESS = 0.01
# Between these similarities to a graded answer, oddness fades: the teacher has seen its like.
_VOUCHED_FROM, _VOUCHED_AT = 0.6, 0.9
# As if this many odd answers had earned points before the first grade.
_PRESUMED_RIGHT = 0.25
# A rejected answer speaks for those up to this much longer, in log length.
_LIKE_LENGTH = 0.65
# By log length against the class's: a short one is mostly "no idea", a full one may be original.
_LEAST_DISTRUST = (-1.0, 0.0), (0.1, 0.7)
_DOUBT_OF_HOLDING_WRONG = 0.8


class Wariness:
    def __init__(self, pool: Pool, rows: Ints, levels: Ints, basis: Ints) -> None:
        self._pool, self._rows, self._levels, self._basis = pool, rows, levels, basis

    def for_queue(self, rows: Ints, probabilities: Floats, kernel: Singles) -> Floats:
        """Odd answers that get nothing teach little, so the queue lets go of them."""
        return self._doubted(rows, probabilities, kernel, least_distrust=0.0)

    def for_marks(self, rows: Ints, probabilities: Floats, kernel: Singles) -> Floats:
        """Keeps some doubt of every odd answer, so that the review still comes to it."""
        lengths = self._pool.log_lengths
        least = np.interp(lengths[rows] - self._usual_log_length(), *_LEAST_DISTRUST)
        return self._doubted(rows, probabilities, kernel, least)

    def _doubted(
        self, rows: Ints, probabilities: Floats, kernel: Singles, least_distrust: Floats | float
    ) -> Floats:
        distrust = np.maximum(self._distrust_of_lowest(rows), least_distrust)
        odd = self._unvouched_oddness(rows, kernel) * (1 - probabilities[:, 0] * (1 - distrust))
        holding_wrong = _DOUBT_OF_HOLDING_WRONG * self._chance_above_ceiling(rows, probabilities)
        return towards_even(probabilities, np.maximum(odd, holding_wrong)[:, None])

    def _unvouched_oddness(self, rows: Ints, kernel: Singles) -> Floats:
        """`kernel` is the basis by `rows`, plus BIAS."""
        oddness = self._pool.oddness[rows]
        odd = np.flatnonzero(oddness > _LEAST_ODDNESS)
        if len(self._basis) and len(odd):
            norms = np.sqrt(self._pool.diagonal, dtype=np.float32)
            likeness = kernel.take(odd, axis=1)
            likeness -= BIAS
            likeness /= norms[self._basis, None]
            nearest = likeness.max(axis=0) / norms[rows[odd]]
            oddness[odd] *= np.interp(nearest, [_VOUCHED_FROM, _VOUCHED_AT], [1, 0])
        return oddness

    def _distrust_of_lowest(self, rows: Ints) -> Floats:
        """The share of the graded odd answers that earned points, of those not much shorter."""
        lengths = self._pool.log_lengths
        order = np.argsort(-lengths[self._rows], kind="stable")
        graded, oddness = self._rows[order], self._pool.oddness[self._rows[order]]
        seen = np.cumsum(np.append(_PRESUMED_RIGHT, oddness))
        earning = np.cumsum(np.append(_PRESUMED_RIGHT, oddness * (self._levels[order] > 0)))
        shortest = np.minimum(lengths[rows], self._usual_log_length()) - _LIKE_LENGTH
        return np.asarray((earning / seen)[np.searchsorted(-lengths[graded], -shortest)])

    def _chance_above_ceiling(self, rows: Ints, probabilities: Floats) -> Floats:
        levels = np.arange(probabilities.shape[1])
        ceilings = self._pool.short_answers.ceilings(self._rows, self._levels, len(levels) - 1)
        return np.asarray(np.einsum("ij,ij->i", probabilities, levels > ceilings[rows, None]))

    def _usual_log_length(self) -> float:
        return float(self._pool.log_lengths.sum() / max(len(self._pool), 1))
