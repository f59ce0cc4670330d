"""Which short answers give a number that has not yet earned points.

"-100 degrees" and "1000 degrees" share nearly all their n-grams and meaning with "100 degrees".
"""

import re
from collections.abc import Sequence

import numpy as np

from app.scoring.arrays import Flags, Ints

# A dash is a sign only where it touches the number and nothing before: not in "- 5" or "3-5".
_NUMBER = re.compile(r"((?<![\w)])[-−–])?(\d+(?:[.,]\d+)*)")
# A longer answer gives numbers in passing.
_MAX_WORDS = 10


class Numerals:
    def __init__(self, texts: Sequence[str]) -> None:
        known: dict[tuple[bool, str], int] = {}
        pairs = [
            (row, known.setdefault((bool(sign), digits), len(known)))
            for row, text in enumerate(texts)
            if len(text.split(maxsplit=_MAX_WORDS)) <= _MAX_WORDS
            for sign, digits in _NUMBER.findall(text)
        ]
        self._answers = len(texts)
        self._holders, self._held = np.array(pairs, dtype=np.int64).reshape(-1, 2).T.copy()

    @property
    def nbytes(self) -> int:
        return int(2 * self._held.nbytes)

    def unproven(self, earning: Ints) -> Flags:
        """For each answer, whether it has a number that none of the `earning` rows has."""
        proven = self._held[np.isin(self._holders, earning)]
        unproven = np.zeros(self._answers, dtype=bool)
        unproven[self._holders[~np.isin(self._held, proven)]] = True
        return unproven
