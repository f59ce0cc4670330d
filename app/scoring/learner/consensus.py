"""How much of what the class says each answer says, judged before any grade.

Right answers resemble one another and wrong ones go wrong each in its own way, so this is a good
first guess at an answer's place on the scale. Twins count once.
"""

import numpy as np

from app.scoring.arrays import Floats
from app.scoring.text.features import Ngrams, Singles

# As shares of the scale, for each standard deviation.
_BY_WORDING, _BY_MEANING = 0.11, 0.07
_MAX_DEVIATIONS = 2.5
# Or a right answer that is terse or original would lose to this guess, whatever the grades say.
MAX_PENALTY = 0.15
# Differences smaller than these are chance, and are not blown up to a whole deviation.
_LEAST_SPREAD_OF_WORDING, LEAST_SPREAD_OF_MEANING = 1.0, 0.03
# A class of this many answers is believed by half.
_HALF_BELIEVED = 3


def consensus(ngrams: Ngrams, answers: int, embeddings: Singles | None) -> Floats:
    """How far above the average each answer is expected, as a share of the scale.

    The answers are the first rows of `ngrams`.
    """
    if answers < 2:
        return np.zeros(answers)
    held = ngrams.by_text[:answers]
    held_by_others = (held.sum(axis=0) - 1) / (answers - 1)
    lean = _BY_WORDING * deviations(held @ held_by_others, _LEAST_SPREAD_OF_WORDING)
    if embeddings is not None:
        closeness = embeddings @ embeddings.mean(axis=0)
        lean += _BY_MEANING * deviations(closeness, LEAST_SPREAD_OF_MEANING)
    return np.maximum(lean * answers / (answers + _HALF_BELIEVED), -MAX_PENALTY)


def deviations(values: Floats | Singles, least_spread: float) -> Floats:
    spread = max(float(values.std()), least_spread)
    standardised: Floats = (values - values.mean()).astype(np.float64) / spread
    return standardised.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
