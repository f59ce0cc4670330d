"""Texts as sets of character trigrams: a plain measure of wording that needs no model."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from app.scoring.text.twins import twin_key

_BITS = 20
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_PUNCTUATION = re.compile(r"[.,;:!?'\"’“”](?!\d)")


def trigram_sets(texts: Sequence[str], *, case_sensitive: bool = False) -> sparse.csr_array:
    """A row a text, with a 1 for each trigram in it. No row is empty; punctuation is left out."""
    keys = (twin_key(_PUNCTUATION.sub("", text), case_sensitive=case_sensitive) for text in texts)
    padded = [f" {key or ' '} " for key in keys]
    joined = "".join(padded).encode("utf-32-le", errors="replace")
    symbols = np.frombuffer(joined, np.uint32).astype(np.uint64)
    text_of = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    hashes = symbols[:-2] << np.uint64(42) | symbols[1:-1] << np.uint64(21) | symbols[2:]
    hashes *= _MULTIPLIER
    hashes ^= hashes >> np.uint64(32)
    columns = (hashes * _MULTIPLIER >> np.uint64(64 - _BITS)).astype(np.int64)
    within_one_text = text_of[:-2] == text_of[2:]
    cells = np.sort((text_of[:-2] << _BITS | columns)[within_one_text])
    cells = cells[np.diff(cells, prepend=-1) != 0]
    starts = np.searchsorted(cells >> _BITS, np.arange(len(texts) + 1))
    return sparse.csr_array(
        (np.ones(len(cells)), cells % 2**_BITS, starts), shape=(len(texts), 2**_BITS)
    )
