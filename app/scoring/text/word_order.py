"""Whether a text's words come in an order that other texts use."""

import numpy as np
from numpy.typing import NDArray

from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.text.features import positions_in
from app.scoring.text.tokens import Symbols

_Keys = NDArray[np.uint64]
_WORD_BITS, _SECOND_WORD = np.uint64(32), np.uint64(2**32 - 1)


class WordOrder:
    """A bigram model, smoothed as Witten and Bell's is. A pair counts once in each text."""

    def __init__(self, words: Symbols) -> None:
        pairs, _ = _pairs(words)
        self._total = len(pairs)
        self._pairs = _Tally(pairs)
        self._firsts, self._seconds = _Tally(pairs >> _WORD_BITS), _Tally(pairs & _SECOND_WORD)
        self._followers = _Tally(self._pairs.keys >> _WORD_BITS)

    @property
    def nbytes(self) -> int:
        return 32 * len(self._pairs.keys)

    def evidence(self, words: Symbols, counted: Flags) -> Floats:
        """Each text's sum of log(P(word | the word before) / P(word)), by the other texts.

        `counted` says which of them this model has learnt from.
        """
        pairs, text = _pairs(words)
        own, firsts = counted[text], pairs >> _WORD_BITS
        elsewhere, followed = self._pairs[pairs] - own, self._firsts[firsts] - own
        followers = np.maximum(self._followers[firsts] - (own & (elsewhere == 0)), 1)
        alone = (self._seconds[pairs & _SECOND_WORD] + ~own) / max(self._total, 1)
        ratios = (elsewhere / alone + followers) / (followed + followers)
        return np.bincount(text, np.log(ratios), minlength=len(counted)).astype(np.float64)


class _Tally:
    def __init__(self, keys: _Keys) -> None:
        self.keys, counts = np.unique(keys, return_counts=True)
        self._counts = np.append(counts, 0)

    def __getitem__(self, keys: _Keys) -> Ints:
        return self._counts[positions_in(self.keys, keys)[0]]


def _pairs(words: Symbols) -> tuple[_Keys, Ints]:
    """Each text's distinct pairs of neighbouring words, and the text that each is in."""
    codes = words.codes.astype(np.uint64)
    text = np.repeat(np.arange(len(words.lengths)), words.lengths)
    inside = text[1:] == text[:-1]
    pairs, text = (codes[:-1] << _WORD_BITS | codes[1:])[inside], text[1:][inside]
    order = np.argsort(pairs, kind="stable")
    pairs, text = pairs[order], text[order]
    first = np.ones(len(pairs), dtype=bool)
    first[1:] = (pairs[1:] != pairs[:-1]) | (text[1:] != text[:-1])
    return pairs[first], text[first]
