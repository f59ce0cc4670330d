"""How good each answer looks before there are grades to learn from."""

from collections.abc import Sequence

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.readings import Readings
from app.scoring.text.trigrams import trigram_sets

FULL_SHARE_OF_REFERENCE = 0.7
FULL_SHARE_OF_CLASS = 0.5


def promise(
    texts: Sequence[str],
    counts: Ints,
    references: Sequence[str],
    readings: Sequence[Readings] = (),
    points: Sequence[float] = (0, 1),
) -> Floats:
    """From 0, the bottom of the scale, to 1, its top.

    Where readers gave a level of `points`, it is the mean of theirs. Elsewhere it is how much of
    a reference answer's wording a text has, where the parts that the class uses most count most.
    Without one, the class's answers together stand in for it.
    """
    answers = trigram_sets(texts)
    if references:
        wanted = trigram_sets(references)
        wanted.data *= np.sqrt((counts @ answers)[wanted.indices] + 1)
        shares = (answers @ wanted.T).toarray() / wanted.sum(axis=1)
        strength = shares.max(axis=1) / FULL_SHARE_OF_REFERENCE
    else:
        shares = answers @ ((counts / answers.sum(axis=1)) @ answers)
        strength = shares / shares.max(initial=1e-9) / FULL_SHARE_OF_CLASS
    places = (np.array(points) - points[0]) / (points[-1] - points[0])
    readers = sum(one.counted for one in readings)
    read = sum(places[one.levels] * one.counted for one in readings) / np.maximum(readers, 1)
    return np.where(readers, read, np.minimum(strength, 1.0))
