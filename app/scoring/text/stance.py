"""Words that turn a short answer round: "not iron" and "iron or zinc" are far from "iron".

N-grams and embeddings both miss that. So each text gets an angle, and the kernel of two texts is
multiplied by the cosine of their difference. It favours no mark: grades teach what each deserves.
"""

import re
from collections.abc import Sequence

import numpy as np

from app.scoring.text.features import Singles

# Only words that mean nothing else in the other languages here.
_DENIAL = re.compile(
    r"n ['’] t\b|\b(?:not|no|never|none|neither|nor|without|cannot|dont|doesnt|didnt|isnt|arent"
    r"|wasnt|cant|wont|nicht|kein(?:e[mnrs]?)?|nie|ohne|niet|geen|ikke|inte|pas|non|sans|jamais"
    r"|nunca|não|değil|не|нет|δεν|لا|ليس|לא|不|没|沒)\b",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\b(?:or|oder|ou|oppure|eller|lub|veya|или|أو|或)\b", re.IGNORECASE)
_ANGLE_OF_DENIAL, _ANGLE_OF_ALTERNATIVE = np.pi / 2, np.pi / 3
# In a longer answer, such a word turns only a part.
_WORDS_TURNED = 6


def stances(spaced: Sequence[str]) -> Singles:
    """An angle for each text, given as tokens with spaces between them."""
    return np.array([_stance(text) for text in spaced], dtype=np.float32)


def _stance(spaced: str) -> float:
    share = min(1.0, _WORDS_TURNED / (spaced.count(" ") + 1))
    if _DENIAL.search(spaced):
        return share * _ANGLE_OF_DENIAL
    return share * _ANGLE_OF_ALTERNATIVE if _ALTERNATIVE.search(spaced) else 0.0
