"""Reads "coper" as "copper" where the class writes "copper".

One slip leaves a short answer few n-grams in common with the word meant, and gives it an unrelated
embedding. Only English is repaired, since it takes a dictionary to tell a slip from another word:
"nitrite" is not a misspelt "nitrate".
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import simplemma
from rapidfuzz import process
from rapidfuzz.distance import OSA

from app.scoring.arrays import Floats, Ints

# Of the kernel on how misspelt an answer is, by which grades teach whether spelling counts.
KERNEL_WEIGHT = 0.4

_FEWEST_LETTERS = 5
_LETTERS_FOR_TWO_EDITS = 7
# Than its misspelling. A word that many students write may be a term that the dictionary lacks.
_TIMES_COMMONER = 3
_LEAST_SHARE_OF_ENGLISH = 0.75
_MAX_WORDS_MEANT = 2_000
# One slip makes an answer of up to this many words wholly misspelt.
_WORDS_PER_SLIP = 5


def find_corrections(answers: Sequence[str], counts: Ints, hints: Sequence[str]) -> dict[str, str]:
    """The word meant by each misspelt one. Texts are tokens with a space between them."""
    uses: Counter[str] = Counter()
    for text, count in zip(answers, np.maximum(counts, 1).tolist(), strict=True):
        for word in set(text.split()):
            uses[word] += count
    english = {word for word in uses if word.isalpha() and simplemma.is_known(word, "en")}
    long_words = {word for word in uses if word.isalpha() and len(word) >= _FEWEST_LETTERS}
    in_english = sum(uses[word] for word in long_words & english)
    if in_english < _LEAST_SHARE_OF_ENGLISH * sum(uses[word] for word in long_words):
        return {}
    # Slips seldom change the first letter, and prefixes do: "dequeue" is not "queue".
    by_initial: dict[str, list[str]] = {}
    for word in sorted(english, key=lambda word: (-uses[word], word))[:_MAX_WORDS_MEANT]:
        by_initial.setdefault(word[0], []).append(word)
    corrections = {
        word: meant
        for word in long_words - english
        if (meant := _word_meant(word, by_initial.get(word[0], [])))
        and uses[meant] >= _TIMES_COMMONER * uses[word]
    }
    # A teacher who writes one of these is asking about spelling, or about terms that look alike.
    return corrections if corrections.keys().isdisjoint(" ".join(hints).split()) else {}


def corrected(text: str, corrections: Mapping[str, str]) -> str:
    return " ".join([corrections.get(token, token) for token in text.split()])


def misspelt_shares(texts: Sequence[str], corrections: Mapping[str, str]) -> Floats:
    """From 0 to 1: how much of each text rests on corrections."""
    slips = np.array([sum(word in corrections for word in text.split()) for text in texts])
    lengths = np.array([text.count(" ") + 1 for text in texts])
    return np.asarray(np.minimum(_WORDS_PER_SLIP * slips / lengths, 1))


def well_spelt_rows(texts: Sequence[str], misspelt: Floats) -> Ints:
    """For each corrected text, a row that had the same words with no slip, or else its own."""
    first: dict[str, int] = {}
    for row in np.flatnonzero(misspelt == 0).tolist():
        first.setdefault(texts[row], row)
    rows = np.arange(len(texts))
    for row in np.flatnonzero(misspelt).tolist():
        rows[row] = first.get(texts[row], row)
    return rows


def _word_meant(word: str, candidates: list[str]) -> str | None:
    """The nearest, unless another word is as near: "meitosis" is neither of its neighbours."""
    most_edits = 2 if len(word) >= _LETTERS_FOR_TWO_EDITS else 1
    near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=most_edits)
    nearest = [candidate for candidate, edits, _ in near if edits == near[0][1]]
    if len({simplemma.lemmatize(candidate, "en") for candidate in nearest}) != 1:
        return None
    # "Wouldn't" and "wouldnt" deny their neighbour.
    return None if word.removeprefix(nearest[0]) in ("n", "nt") else nearest[0]
