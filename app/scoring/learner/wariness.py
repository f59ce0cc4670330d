"""Doubt that the regression cannot give: of odd answers, slips, new numbers and lists of guesses.

It draws an answer's chances towards even, and never changes a mark.
"""

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.pool import Pool
from app.scoring.learner.readout import towards_even
from app.scoring.learner.regression import BIAS
from app.scoring.text.features import Singles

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
# Spelling may be what is tested. That doubt is halved by this much of a slip that earned points.
_DOUBT_OF_SLIPS, _HALVING_SLIPS = 0.5, 0.15
# A slip may be a term that the dictionary lacks.
_LEAST_DOUBT_OF_SLIPS = 0.25
_DOUBT_OF_NEW_NUMBER = 0.4


class Wariness:
    def __init__(self, pool: Pool, rows: Ints, levels: Ints, basis: Ints, top: int) -> None:
        self._pool, self._basis = pool, basis
        self._usual_log_length = float(pool.log_lengths.sum() / max(len(pool), 1))
        self._distrust = _distrust_of_lowest(pool, rows, levels, self._usual_log_length)
        forgiven = float(pool.misspelt[rows] @ (levels > 0))
        self._doubt_of_slips = _DOUBT_OF_SLIPS * _HALVING_SLIPS / (_HALVING_SLIPS + forgiven)
        self._new_number = pool.numerals.unproven(earning=rows[levels > 0])
        self._ceilings = pool.short_answers.ceilings(rows, levels, top)

    def for_queue(self, rows: Ints, probabilities: Floats, kernel: Singles) -> Floats:
        """Odd answers that get nothing teach little, so the queue lets go of them."""
        return self._doubted(rows, probabilities, kernel, 0.0, self._doubt_of_slips)

    def for_marks(self, rows: Ints, probabilities: Floats, kernel: Singles) -> Floats:
        """Keeps some doubt of odd and misspelt answers, so that the review still comes to them."""
        lengths = self._pool.log_lengths
        least = np.interp(lengths[rows] - self._usual_log_length, *_LEAST_DISTRUST)
        of_slips = max(self._doubt_of_slips, _LEAST_DOUBT_OF_SLIPS)
        return self._doubted(rows, probabilities, kernel, least, of_slips)

    def _doubted(
        self,
        rows: Ints,
        probabilities: Floats,
        kernel: Singles,
        least_distrust: Floats | float,
        of_slips: float,
    ) -> Floats:
        distrust = np.maximum(self._distrust[rows], least_distrust)
        odd = self._unvouched_oddness(rows, kernel) * (1 - probabilities[:, 0] * (1 - distrust))
        too_high = np.arange(probabilities.shape[1]) > self._ceilings[rows, None]
        holding_wrong = _DOUBT_OF_HOLDING_WRONG * np.einsum("ij,ij->i", probabilities, too_high)
        nearly_right = (1 - probabilities[:, 0]) * np.maximum(
            of_slips * self._pool.misspelt[rows], _DOUBT_OF_NEW_NUMBER * self._new_number[rows]
        )
        doubt = np.max([odd, holding_wrong, nearly_right], axis=0)
        return towards_even(probabilities, doubt[:, None])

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


def _distrust_of_lowest(pool: Pool, graded: Ints, levels: Ints, usual_log_length: float) -> Floats:
    """For each row, the share that earned points of the graded odd answers not much shorter."""
    lengths = pool.log_lengths
    order = np.argsort(-lengths[graded], kind="stable")
    graded, levels = graded[order], levels[order]
    seen = np.cumsum(np.append(_PRESUMED_RIGHT, pool.oddness[graded]))
    earning = np.cumsum(np.append(_PRESUMED_RIGHT, pool.oddness[graded] * (levels > 0)))
    shortest = np.minimum(lengths, usual_log_length) - _LIKE_LENGTH
    return np.asarray((earning / seen)[np.searchsorted(-lengths[graded], -shortest)])
