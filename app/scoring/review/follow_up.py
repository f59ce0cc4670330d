"""After some students' requests were upheld: who else may have been marked too low."""

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.model import Model
from app.scoring.learner.pool import Pool

DOUBTFUL = 0.3
"""The chance of a mark's being too low from which it is worth a look."""
NEAR = 0.8
"""The similarity from which two answers are expected to have the same mark."""


def chance_too_low(model: Model, rows: Ints, given: Floats, points: Floats) -> Floats:
    """For each of `rows`, which was `given` those points: that it deserves more.

    `points` has each level's. The model should have learnt from the decisions.
    """
    if not model.ready:
        return np.zeros(len(rows))
    chances = model.predict().probabilities[rows]
    return np.asarray((chances * (points > given[:, None])).sum(axis=1), np.float64)


def nearness_to_upheld(pool: Pool, rows: Ints, given: Floats, upheld: Ints, won: Floats) -> Floats:
    """For each of `rows`: its greatest similarity to an `upheld` row that `won` more points."""
    return np.asarray((pool.similarity(rows, upheld) * (won > given[:, None])).max(axis=1))
