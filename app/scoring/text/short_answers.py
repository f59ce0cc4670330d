"""Which answers hold, word for word, the whole of another student's short answer.

"Copper, plastic, wood" holds the right word, so the regression gives it full marks. That it also
holds an answer which the teacher rejected is the only sign that it is a list of guesses.
"""

from collections.abc import Sequence

import numpy as np

from app.scoring.arrays import Ints

_MAX_WORDS = 3
# A longer answer names wrong things in passing.
_MAX_WORDS_OF_HOLDER = 10


class ShortAnswers:
    def __init__(self, words: Sequence[str]) -> None:
        """From each answer's words, with a space between them."""
        numbers: dict[str, int] = {}
        own = [
            numbers.setdefault(text, len(numbers)) if text.count(" ") < _MAX_WORDS else -1
            for text in words
        ]
        pairs = [
            (row, numbers[run])
            for row, text in enumerate(words)
            if numbers and text.count(" ") < _MAX_WORDS_OF_HOLDER
            for run in _runs(text.split())
            if run in numbers
        ]
        self._count, self._own = len(numbers), np.array(own, dtype=np.int64)
        self._holders, self._held = np.array(pairs, dtype=np.int64).reshape(-1, 2).T.copy()

    @property
    def nbytes(self) -> int:
        return int(self._own.nbytes + 2 * self._held.nbytes)

    def ceilings(self, rows: Ints, levels: Ints, top: int) -> Ints:
        """For each answer, the highest level that the grades show its contents to allow.

        A graded short answer allows the best level of any graded answer that holds it.
        """
        level_of = np.full(len(self._own), -1)
        np.maximum.at(level_of, rows, levels)
        best = np.full(self._count, -1)
        np.maximum.at(best, self._held, level_of[self._holders])
        allowed, graded = np.full(self._count, top), self._own[rows][self._own[rows] >= 0]
        allowed[graded] = best[graded]
        ceilings = np.full(len(self._own), top)
        np.minimum.at(ceilings, self._holders, allowed[self._held])
        return ceilings


def _runs(words: list[str]) -> list[str]:
    return [
        " ".join(words[start : start + size])
        for size in range(1, _MAX_WORDS + 1)
        for start in range(len(words) - size + 1)
    ]
