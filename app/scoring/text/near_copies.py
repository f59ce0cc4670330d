"""Near-identical answers at different levels, found without comparing every pair."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from app.scoring.arrays import Ints
from app.scoring.text.trigrams import trigram_sets

NEAR = 0.7
"""Of the trigrams in either text, the share that both have."""
_BANDS, _HASHES_PER_BAND = 16, 3
_ROWS_PER_PRODUCT = 500
_NUMBER = re.compile(r"-?\d+")


class NearCopies(NamedTuple):
    first: int
    second: int
    overlap: float


def disagreeing_copies(
    texts: Sequence[str], levels: Ints, *, case_sensitive: bool = False
) -> list[NearCopies]:
    """Each text with its nearest copy at another level, if it has one; the closest pairs first.

    Texts with different numbers in them are no copies. Candidates come from MinHash, which
    misses a pair with overlap J with a chance of (1 - J^3)^16: 1 in 800 at the limit.
    """
    if len(np.unique(levels)) < 2:
        return []
    sets = trigram_sets(texts, case_sensitive=case_sensitive)
    buckets = _buckets(sets, [tuple(_NUMBER.findall(text)) for text in texts])
    first, second = _likeliest_pairs(buckets, levels)
    sizes, shared = sets.sum(axis=1), sets[first].multiply(sets[second]).sum(axis=1)
    overlaps = shared / (sizes[first] + sizes[second] - shared)
    pairs = map(NearCopies, first.tolist(), second.tolist(), overlaps.tolist())
    return sorted((pair for pair in pairs if pair.overlap >= NEAR), key=lambda pair: -pair.overlap)


def _buckets(sets: sparse.csr_array, numbers: Sequence[tuple[str, ...]]) -> sparse.csr_array:
    """A row a text, with a 1 for its bucket in each band. Similar texts share many."""
    kinds = {kind: position for position, kind in enumerate(dict.fromkeys(numbers))}
    keys = np.tile(np.array([kinds[kind] for kind in numbers], np.uint64), (_BANDS, 1))
    keys = keys * np.uint64(_BANDS) + np.arange(_BANDS, dtype=np.uint64)[:, None]
    trigrams = sets.indices.astype(np.uint32) + 1
    multipliers = np.random.default_rng(0).integers(2**32, size=(_BANDS, _HASHES_PER_BAND)) | 1
    for key, band in zip(keys, multipliers.astype(np.uint32), strict=True):
        for multiplier in band:
            key *= np.uint64(0x9E3779B97F4A7C15)
            key += np.minimum.reduceat(trigrams * multiplier, sets.indptr[:-1])
    _, columns = np.unique(keys.T.ravel(), return_inverse=True)
    starts = np.arange(len(numbers) + 1) * _BANDS
    return sparse.csr_array((np.ones(len(columns), np.int8), columns, starts))


def _likeliest_pairs(buckets: sparse.csr_array, levels: Ints) -> tuple[Ints, Ints]:
    """Each text with the one at another level that shares most buckets, each pair once."""
    pairs = set()
    for level in np.unique(levels):
        here, others = np.flatnonzero(levels == level), np.flatnonzero(levels != level)
        by_bucket = buckets[others].T.tocsr()
        for start in range(0, len(here), _ROWS_PER_PRODUCT):
            rows = here[start : start + _ROWS_PER_PRODUCT]
            shared = buckets[rows] @ by_bucket
            for position in np.flatnonzero(np.diff(shared.indptr)):
                span = slice(*shared.indptr[position : position + 2])
                partner = others[shared.indices[span][shared.data[span].argmax()]]
                pairs.add((min(rows[position], partner), max(rows[position], partner)))
    first, second = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    return first, second
