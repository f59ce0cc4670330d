"""A further kernel, on the n-grams that go with the grades. It pays once there are hundreds."""

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.pool import Pool
from app.scoring.text.features import Singles

FEWEST_GRADES = 400

_KEY_NGRAMS = 1_000
_RAREST_SHARE = 0.01
_SHARPNESS = 0.25
_ROWS_PER_BLOCK = 4_096


def key_phrase_weight(grades: int) -> float:
    """Beside the pool's kernel, whose weight is 1."""
    return min(grades / 500, 2.0) if grades >= FEWEST_GRADES else 0.0


def key_phrase_kernel(pool: Pool, rows: Ints, places: Floats, basis: Ints) -> Singles:
    """`basis` by the whole pool: Gaussian, each n-gram weighted by its squared correlation.

    The correlation is with the graded `rows`' `places` on the scale, less what length explains.
    """
    ngrams = pool.phrases.ngrams
    trend = np.column_stack([np.ones(len(rows)), pool.log_lengths[rows]])
    residuals = places - trend @ np.linalg.lstsq(trend, places)[0]
    shares = ngrams.texts_holding / ngrams.by_text.shape[0]
    common = np.flatnonzero((shares >= _RAREST_SHARE) & (shares <= 1 - _RAREST_SHARE))
    variances = shares[common] * (1 - shares[common])
    strengths = (ngrams.by_text[rows].T @ residuals)[common] ** 2 / variances
    keys = np.argsort(-strengths, kind="stable")[:_KEY_NGRAMS]
    weights = (strengths[keys] / max(strengths[keys] @ variances[keys], 1e-9)).astype(np.float32)

    held = ngrams.by_ngram[:, common[keys]].tocsr()
    sizes = held @ weights
    weighted_basis = held[basis].toarray() * weights
    kernel = np.empty((len(basis), len(pool)), dtype=np.float32)
    for start in range(0, len(pool), _ROWS_PER_BLOCK):
        block = slice(start, min(start + _ROWS_PER_BLOCK, len(pool)))
        shared = weighted_basis @ held[block].toarray().astype(np.float32).T
        kernel[:, block] = np.exp(_SHARPNESS * (2 * shared - sizes[basis, None] - sizes[block]))
    return kernel
