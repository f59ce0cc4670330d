"""From each answer's chances of the levels to its mark, and to chances fit to be shown."""

import numpy as np

from app.scoring.arrays import Floats, Ints

# Marks lean to rare levels by this power of their share, or few would get the top or bottom.
_RARITY_POWER = 0.25
# On a fine scale, a mark also gets credit for the levels within about this share of the scale.
_NEAR_MISS = 0.04
# A prompt's ease is how far the likeliest levels' mean chance is above a blind guess.
_USUAL_EASE, _TEMPERING = 0.46, 1.4


def marks_of(probabilities: Floats, counts: Ints, points: Floats) -> Ints:
    """`counts` says how many responses each row stands for."""
    if len(points) == 2:
        # There is no middle to be pulled to.
        return np.asarray(probabilities.argmax(axis=1))
    places = (points - points[0]) / (points[-1] - points[0])
    credit = np.exp(-np.abs(places - places[:, None]) / _NEAR_MISS)
    shares = counts @ probabilities / max(counts.sum(), 1)
    rarity = (shares @ credit + 0.01) ** -_RARITY_POWER
    return np.asarray((probabilities @ credit * rarity).argmax(axis=1))


def tempered(probabilities: Floats, graded: Ints) -> Floats:
    """Surer on an easy prompt and less sure on a hard one, going by the rows not `graded`.

    The queue's grades are all close calls, so the curves fitted to them cannot tell which.
    """
    ungraded = np.delete(probabilities, graded, axis=0)
    if not len(ungraded):
        return probabilities
    ease = ungraded.max(axis=1).mean() - 1 / probabilities.shape[1]
    raised = probabilities ** np.exp(_TEMPERING * (ease - _USUAL_EASE))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def towards_even(probabilities: Floats, share: Floats | float) -> Floats:
    return np.asarray((1 - share) * probabilities + share / probabilities.shape[1])
