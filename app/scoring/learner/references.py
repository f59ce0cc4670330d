"""How much of a reference answer each answer says, beyond what the question gave away.

A reference repeats much of its question, and so does an answer that adds nothing to it.
"""

import numpy as np

from app.scoring.arrays import Floats
from app.scoring.learner.consensus import LEAST_SPREAD_OF_MEANING, MAX_PENALTY, deviations
from app.scoring.text.features import Ngrams, Singles

# As shares of the scale, for each standard deviation.
_BY_WORDING, _BY_MEANING, _BY_ECHO = 0.07, 0.07, -0.07
_LEAST_SPREAD_OF_WORDING = 0.03
# Not 0: where the question offers a choice, a reference has no other words.
_WEIGHT_OF_QUESTION_NGRAMS = 0.1


def lean_of_references(
    ngrams: Ngrams,
    embeddings: Singles | None,
    agreements: dict[int, Singles],
    question: int | None,
) -> Floats:
    """How far above the average each answer is expected, as a share of the scale.

    The answers are the first rows of `ngrams` and `embeddings`. `agreements` has each reference's
    row, and how far each answer takes its stance. The nearest reference counts.
    """
    weights = np.ones(ngrams.by_text.shape[1], dtype=np.float32)
    if question is not None:
        weights[ngrams.held_by(question)] = _WEIGHT_OF_QUESTION_NGRAMS
    wordings, meanings = [], []
    for row, agreement in agreements.items():
        answers = slice(len(agreement))
        shared = ngrams.overlap(row, weights)
        wordings.append(agreement * shared[answers] / max(shared[row], 1e-6))
        if embeddings is not None:
            meanings.append(agreement * (embeddings[answers] @ embeddings[row]))
    lean = _BY_WORDING * deviations(np.max(wordings, axis=0), _LEAST_SPREAD_OF_WORDING)
    if embeddings is not None:
        lean += _BY_MEANING * deviations(np.max(meanings, axis=0), LEAST_SPREAD_OF_MEANING)
        if question is not None:
            echo = embeddings[: len(lean)] @ embeddings[question]
            lean += _BY_ECHO * deviations(echo, LEAST_SPREAD_OF_MEANING)
    return np.maximum(lean, -MAX_PENALTY, dtype=np.float64)
