"""From the chances of the levels to marks, and to chances fit to be shown."""

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.recipe import Recipe

# So many ungraded answers tell half of how easy a prompt is.
_HALF_BELIEVED = 10


class Readout:
    """Set by the whole pool's chances, levels by rows, and then the same for any text."""

    def __init__(
        self, chances: Floats, counts: Ints, graded: Ints, points: Floats, recipe: Recipe
    ) -> None:
        places = (points - points[0]) / (points[-1] - points[0])
        self._credit = np.exp(-np.abs(places - places[:, None]) / recipe.near_miss)
        if len(points) > 2:  # Of two levels, there is no middle to be pulled to.
            shares = self._credit @ chances @ counts / max(counts.sum(), 1)
            self._credit *= (shares[:, None] + 0.01) ** -recipe.rarity_power
        eases = np.delete(chances.max(axis=0), graded) - 1 / len(points) - recipe.usual_ease
        self._power = np.exp(recipe.tempering * eases.sum() / (len(eases) + _HALF_BELIEVED))

    def marks(self, chances: Floats) -> Ints:
        return np.asarray((self._credit @ chances).argmax(axis=0))

    def tempered(self, chances: Floats) -> Floats:
        """Surer on an easy prompt and less sure on a hard one.

        The queue's grades are all close calls, so the curves fitted to them cannot tell which.
        """
        raised = chances**self._power
        return np.asarray(raised / raised.sum(axis=0))


def towards_even(chances: Floats, share: Floats | float) -> Floats:
    return np.asarray((1 - share) * chances + share / len(chances))


def capped(chances: Floats, most: Floats) -> Floats:
    """Drawn towards even just so far that no level's chance is above `most`."""
    likeliest, even = chances.max(axis=0), 1 / len(chances)
    return towards_even(
        chances, np.maximum(likeliest - most, 0) / np.maximum(likeliest - even, 1e-9)
    )
