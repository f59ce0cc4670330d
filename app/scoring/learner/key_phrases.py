"""A further kernel, on the n-grams that go with the grades. It pays once there are hundreds."""

import numpy as np

from app.scoring.arrays import Floats, Singles
from app.scoring.learner.evidence import Evidence
from app.scoring.learner.pool import Rows
from app.scoring.learner.process import ROWS_PER_BLOCK, Process


class KeyPhrases:
    """Gaussian, with each n-gram weighted by its squared correlation with the grades.

    That correlation is with the graded rows' `places` on the scale, less what length explains.
    """

    def __init__(self, process: Process, places: Floats) -> None:
        pool, rows, recipe = process.pool, process.rows, process.pool.recipe
        ngrams = pool.vocabulary.ngrams["phrases"]
        trend = np.column_stack([np.ones(len(rows)), np.log(pool.own.evidence.lengths[rows])])
        residuals = places - trend @ np.linalg.lstsq(trend, places)[0]
        shares = ngrams.texts_holding / len(pool)
        variances = shares * (1 - shares)
        common = np.flatnonzero(variances >= recipe.rare_share / 2)
        strengths = (ngrams.by_text[rows].T @ residuals)[common] ** 2 / variances[common]
        best = np.argsort(-strengths, kind="stable")[: recipe.key_phrases]
        self._keys = common[best]
        weights = strengths[best] / max(strengths[best] @ variances[self._keys], 1e-9)
        self._weights = (recipe.key_sharpness * weights).astype(np.float32)
        self._basis = ngrams.by_text[process.basis][:, self._keys].toarray() * self._weights
        self.weight = min(len(rows) / recipe.key_phrases_from, 2.0)
        """Beside the pool's kernel, whose weight is 1."""

    def extended(self, kernel: Singles, texts: Evidence, rows: Rows) -> Singles:
        """`kernel`, which is the basis by those `rows` of `texts`, with this one added."""
        held = texts.held["phrases"].by_text[rows][:, self._keys]
        extended, sizes = kernel.copy(), self._basis.sum(axis=1, keepdims=True)
        for start in range(0, held.shape[0], ROWS_PER_BLOCK):
            block = held[start : start + ROWS_PER_BLOCK].toarray().astype(np.float32).T
            distances = sizes + self._weights @ block - 2 * self._basis @ block
            extended[:, start : start + ROWS_PER_BLOCK] += self.weight * np.exp(-distances)
        return extended
