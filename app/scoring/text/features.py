"""Which n-grams each text holds, hashed in bulk with NumPy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from app.scoring.arrays import Flags, Ints, Singles
from app.scoring.text.tokens import Symbols

Indices = NDArray[np.int32]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HASH_BITS = 22
_SYMBOLS_PER_CHUNK = 50_000
# Past this many n-grams only a fixed share of the hashes is kept, which bounds the memory.
_MAX_NGRAMS = 24_000_000


class Held(NamedTuple):
    """The n-grams of some texts, by the vocabulary of an `Ngrams`."""

    by_text: sparse.csr_array
    unseen: Ints
    """How many more each text has, which are not in that vocabulary."""

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.by_text.indptr) + self.unseen)


class Ngrams:
    """A matrix of 0 and 1, texts by n-grams, which can be read quickly in both directions."""

    def __init__(self, symbols: Symbols, sizes: range, besides: Symbols | None = None) -> None:
        """The vocabulary also has the n-grams of `besides`, though no text may hold them."""
        self._sizes = sizes
        kept_share = min(1.0, _MAX_NGRAMS / max(len(symbols.codes) * len(sizes), 1))
        self._hash_limit = int(kept_share * 2**_HASH_BITS)
        hashes, per_text = self._distinct_hashes(symbols)

        others = hashes[:0] if besides is None else self._distinct_hashes(besides)[0]
        self._vocabulary, columns = _numbered(np.append(hashes, others))
        self.by_text = self._matrix(columns[: len(hashes)], per_text)
        self.held = Held(self.by_text, np.zeros(len(per_text), dtype=np.int64))
        self.by_ngram = self.by_text.tocsc()
        self.texts_holding: Indices = np.diff(self.by_ngram.indptr)

    @property
    def nbytes(self) -> int:
        texts, ngrams = self.by_text.shape
        return int(10 * self.by_text.nnz + 12 * ngrams + 4 * texts)

    def find(self, symbols: Symbols) -> Held:
        """Of other texts."""
        hashes, per_text = self._distinct_hashes(symbols)
        columns, known = positions_in(self._vocabulary, hashes)
        text_of = np.repeat(np.arange(len(per_text)), per_text)
        seen = np.bincount(text_of[known], minlength=len(per_text))
        return Held(self._matrix(columns[known].astype(np.int32), seen), per_text - seen)

    def held_by(self, row: int) -> Indices:
        held: Indices = self.by_text.indices[slice(*self.by_text.indptr[row : row + 2])]
        return held

    def overlaps(self, rows: Ints, weights: Singles) -> Singles:
        """`rows` by every text: the total weight of the n-grams that the two share.

        Each sum runs in the n-grams' order, so it rounds alike whatever other rows come with it.
        """
        held = [self.held_by(row) for row in rows.tolist()]
        every = np.concatenate(held)
        used, places = np.unique(every, return_inverse=True)
        weighted = np.zeros((len(used), len(rows)), np.float32)
        weighted[places, np.repeat(np.arange(len(rows)), [*map(len, held)])] = weights[every]
        return np.asarray(self.by_ngram[:, used] @ weighted).T

    def spread(self, text: Symbols, values: Singles) -> Singles:
        """Shares each n-gram's value evenly among the symbols of one text that it covers."""
        shares = np.zeros(len(text.codes), dtype=np.float32)
        for size, starts, hashes in self._ngrams(text.codes, np.zeros(len(shares), np.int64)):
            columns, known = positions_in(self._vocabulary, hashes)
            columns = columns[known]
            _, which, repeats = np.unique(columns, return_inverse=True, return_counts=True)
            for offset in range(size):
                shares[starts[known] + offset] += values[columns] / (size * repeats[which])
        return shares

    def _matrix(self, columns: Indices, per_text: Ints) -> sparse.csr_array:
        starts = np.concatenate([[0], np.cumsum(per_text)]).astype(np.int32)
        ones = np.ones(len(columns), dtype=np.int8)
        return sparse.csr_array((ones, columns, starts), (len(per_text), len(self._vocabulary)))

    def _distinct_hashes(self, symbols: Symbols) -> tuple[Indices, Ints]:
        """Each text's distinct n-gram hashes, end to end, and how many each text has."""
        codes, lengths = symbols
        ends = np.cumsum(lengths)
        chunk_of_text = (ends - lengths) // _SYMBOLS_PER_CHUNK
        hashes, per_text = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int64)]
        for chunk in np.unique(chunk_of_text):
            rows = np.flatnonzero(chunk_of_text == chunk)
            chunk_codes = codes[ends[rows[0]] - lengths[rows[0]] : ends[rows[-1]]]
            text_of = np.repeat(np.arange(len(rows)), lengths[rows])
            found = self._ngrams(chunk_codes, text_of)
            keys = np.concatenate([text_of[at] << _HASH_BITS | each for _, at, each in found])
            keys.sort()
            keys = keys[np.diff(keys, prepend=-1) != 0]
            hashes.append((keys & (2**_HASH_BITS - 1)).astype(np.int32))
            per_text.append(np.bincount(keys >> _HASH_BITS, minlength=len(rows)))
        return np.concatenate(hashes), np.concatenate(per_text)

    def _ngrams(self, codes: NDArray[np.uint32], text_of: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """For each size: the size, where its n-grams start, and their hashes."""
        rolling = np.ones(len(codes) + 1, dtype=np.uint64)
        for size in range(1, self._sizes.stop):
            rolling = (rolling[:-1] ^ codes[size - 1 :]) * _MULTIPLIER
            rolling ^= rolling >> np.uint64(32)
            if size in self._sizes:
                hashes = (rolling * _MULTIPLIER >> np.uint64(64 - _HASH_BITS)).view(np.int64)
                within_one_text = text_of[: len(hashes)] == text_of[size - 1 :]
                starts = np.flatnonzero(within_one_text & (hashes < self._hash_limit))
                yield size, starts, hashes[starts]


def positions_in(rising: NDArray[np.integer], keys: NDArray[np.integer]) -> tuple[Ints, Flags]:
    """Where each key is in `rising`, and whether it is there at all. Others are put at its end."""
    positions = np.searchsorted(rising, keys)
    known = positions < len(rising)
    known[known] = rising[positions[known]] == keys[known]
    return np.where(known, positions, len(rising)), known


def _numbered(hashes: Indices) -> tuple[Indices, Indices]:
    """The distinct hashes, rising, and each hash's position among them."""
    if len(hashes) < 2**_HASH_BITS // 32:
        distinct, positions = np.unique(hashes, return_inverse=True)
        return distinct, positions.astype(np.int32)
    # A table of every possible hash is several times quicker than sorting millions.
    seen = np.zeros(2**_HASH_BITS, dtype=bool)
    seen[hashes] = True
    return np.flatnonzero(seen).astype(np.int32), (np.cumsum(seen, dtype=np.int32) - 1)[hashes]
