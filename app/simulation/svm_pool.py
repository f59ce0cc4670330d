"""Horbach and Palmer's features: which lemma and character n-grams an answer holds."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import simplemma
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from app.scoring.arrays import Floats, Ints

WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")
# Up to here every product of two answers is computed once and kept: at most 100 MB.
MOST_PRECOMPUTED_ROWS = 5_000
ROWS_A_BLOCK = 250


class SvmPool:
    """A row per distinct answer, which `counts` students gave.

    The features are 0 or 1: lowercased lemma 1-4-grams and character 2-4-grams that at least
    two students' answers hold. `language` is the ISO 639-1 code for the lemmas.
    """

    def __init__(self, texts: Sequence[str], counts: Ints, language: str = "en") -> None:
        def lemmas(text: str) -> list[str]:
            words = WORD_OR_SIGN.findall(text)
            return [simplemma.lemmatize(word, language).lower() for word in words]

        by_lemma = CountVectorizer(tokenizer=lemmas, token_pattern=None, ngram_range=(1, 4))
        by_character = CountVectorizer(analyzer="char", ngram_range=(2, 4))
        # The extra text gives both vocabularies an entry even if every answer is one letter.
        found = [kind.fit_transform([*texts, "a a"])[:-1] for kind in (by_lemma, by_character)]
        present = (sparse.hstack(found, format="csr") > 0).astype(np.float32)
        self.counts = counts
        self.features = present[:, np.flatnonzero(present.T @ counts >= 2)]
        self._lengths = np.sqrt(np.maximum(self.features.getnnz(axis=1), 1))

    def products(self, rows_a: Ints, rows_b: Ints) -> Floats:
        """The linear kernel: how many features each pair of answers shares."""
        if self._all_products is None:
            shared = (self.features[rows_a] @ self.features[rows_b].T).toarray()
        elif len(rows_a) <= len(rows_b):
            shared = self._all_products[rows_a].take(rows_b, axis=1)
        else:
            shared = self._all_products[rows_b].take(rows_a, axis=1).T
        return np.asarray(shared, dtype=np.float64)

    def similarity(self, rows_a: Ints, rows_b: Ints) -> Floats:
        """The cosine of each pair of answers."""
        lengths = np.outer(self._lengths[rows_a], self._lengths[rows_b])
        return np.asarray(self.products(rows_a, rows_b) / lengths)

    def weighted_products(self, weights: Floats, rows: Ints) -> Floats:
        """`weights @ products(rows, every row)`, without that matrix where it would be large."""
        if self._all_products is None:
            return np.asarray(self.features @ (self.features[rows].T @ weights.T)).T
        return np.asarray(weights.astype(np.float32) @ self._all_products[rows], dtype=np.float64)

    @cached_property
    def _all_products(self) -> Floats | None:
        size = len(self.counts)
        if size > MOST_PRECOMPUTED_ROWS:
            return None
        # Sparse times dense is several times quicker than sparse times sparse for a full result.
        blocks = (self.features[at : at + ROWS_A_BLOCK] for at in range(0, size, ROWS_A_BLOCK))
        return np.hstack([self.features @ block.T.toarray(order="C") for block in blocks])
