"""The ways in which two answers can be alike. The pool's kernel is the sum of these.

Each is positive semi-definite, and its diagonal averages about the weight that it is given.
"""

from typing import Protocol

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.text.features import Ngrams, Singles

# A text counts as at most this many times the median length, so one essay cannot swamp the rest.
_LONGEST = 4.0
_GAUSSIAN_SHARPNESS = 1.6
_TINY = np.float32(1e-9)


class Kernel(Protocol):
    diagonal: Singles

    @property
    def nbytes(self) -> int: ...

    def column(self, row: int) -> Singles:
        """Every text's value with text `row`."""


class LinearKernel:
    """Dot products of weighted n-gram vectors, less their mean over the pool."""

    def __init__(self, ngrams: Ngrams, weights: Singles, scales: Singles, weight: float) -> None:
        self.ngrams, self._weights, self._scales = ngrams, weights, scales
        texts = max(len(scales), 1)
        with_mean = scales * (ngrams.by_text @ (weights * (ngrams.by_text.T @ scales))) / texts
        self._offsets: Singles = with_mean - with_mean.sum() / texts / 2
        squares = scales**2 * (ngrams.by_text @ weights)
        centred = np.maximum(squares - 2 * self._offsets, 0)
        self._gain = np.float32(
            weight / max(centred.sum() / texts, squares.sum() / texts / 4, _TINY)
        )
        self.diagonal: Singles = self._gain * centred

    @property
    def nbytes(self) -> int:
        return self.ngrams.nbytes + self._weights.nbytes + 3 * self.diagonal.nbytes

    def column(self, row: int) -> Singles:
        products = self.ngrams.overlap(row, self._weights) * self._scales * self._scales[row]
        column: Singles = self._gain * (products - self._offsets - self._offsets[row])
        return column

    def ngram_effects(self, row: int, basis: Ints, coefficients: Floats) -> Singles:
        """What holding each n-gram adds to text `row`'s sum of coefficients x kernel values."""
        pull = self.ngrams.by_text[basis].T @ (coefficients * self._scales[basis])
        typical = self.ngrams.texts_holding * self._scales.mean() / len(self._scales)
        effects = self._weights * (pull - coefficients.sum() * typical)
        return np.asarray(self._gain * self._scales[row] * effects, dtype=np.float32)


def phrase_kernel(ngrams: Ngrams, weight: float) -> LinearKernel:
    """Counts shared n-grams without dividing by length: saying more of the right things pays.

    An n-gram counts for less the fewer texts hold it, since little can be learnt about those.
    """
    holding = ngrams.texts_holding
    weights = (holding / (holding + 1 + 0.02 * ngrams.by_text.shape[0])).astype(np.float32)
    return LinearKernel(ngrams, weights, np.sqrt(_shrinkage(ngrams.by_text @ weights)), weight)


def spelling_kernel(ngrams: Ngrams, weight: float) -> LinearKernel:
    """The cosine of TF-IDF vectors, which notices digits, signs and misspelt rare words."""
    rarity = 1 + np.log((1 + ngrams.by_text.shape[0]) / (1 + ngrams.texts_holding))
    weights = (rarity**2).astype(np.float32)
    return LinearKernel(ngrams, weights, 1 / np.sqrt(ngrams.by_text @ weights + _TINY), weight)


class CopyKernel:
    """The cube of the n-gram cosine, which is near zero except between near-copies."""

    def __init__(self, ngrams: Ngrams, weight: float) -> None:
        self._ngrams, self._weight = ngrams, np.float32(weight)
        self._ones = np.ones(ngrams.by_text.shape[1], dtype=np.float32)
        sizes = ngrams.by_text @ self._ones
        self._scales: Singles = 1 / np.sqrt(np.maximum(sizes, 1))
        self.diagonal: Singles = self._weight * (sizes > 0)

    @property
    def nbytes(self) -> int:
        return self._ngrams.nbytes + self._ones.nbytes + 2 * self.diagonal.nbytes

    def column(self, row: int) -> Singles:
        cosines = self._ngrams.overlap(row, self._ones) * self._scales * self._scales[row]
        column: Singles = self._weight * cosines * cosines * cosines
        return column


class MeaningKernel:
    """Half a Gaussian kernel on the embeddings, half a linear one that grows with length."""

    def __init__(self, embeddings: Singles, lengths: Singles, weight: float) -> None:
        self._half = np.float32(weight / 2)
        texts = max(len(lengths), 1)
        self._centred = embeddings - embeddings.sum(axis=0) / texts
        squares = np.einsum("ij,ij->i", self._centred, self._centred)
        self._inverse_norms = 1 / np.sqrt(squares + np.float32(1e-4))

        # The linear half is on x = scale x embedding - their mean. Written in terms of the
        # centred embeddings, it needs no second pass over them for each column.
        self._scales = np.sqrt(lengths * _shrinkage(lengths))
        mean = embeddings.sum(axis=0) / texts
        self._with_mean = self._centred @ mean + mean @ mean / 2
        scaled_mean = self._scales @ embeddings / texts
        self._offsets = self._scales * (embeddings @ scaled_mean) - scaled_mean @ scaled_mean / 2
        uncentred = self._scales**2 * (squares + 2 * self._with_mean)
        linear = np.maximum(uncentred - 2 * self._offsets, 0)
        self._gain = 1 / max(linear.sum() / texts, uncentred.sum() / texts / 20, _TINY)
        gaussian = _gaussian(squares * self._inverse_norms**2)
        self.diagonal: Singles = self._half * (gaussian + self._gain * linear)

    @property
    def nbytes(self) -> int:
        return int(self._centred.nbytes + 5 * self.diagonal.nbytes)

    def column(self, row: int) -> Singles:
        products = self._centred @ self._centred[row]
        gaussian = _gaussian(products * self._inverse_norms * self._inverse_norms[row])
        uncentred = products + self._with_mean + self._with_mean[row]
        linear = uncentred * self._scales * self._scales[row] - self._offsets - self._offsets[row]
        column: Singles = self._half * (gaussian + self._gain * linear)
        return column


class TraitKernel:
    """Linear in one number for each text."""

    def __init__(self, values: Singles | Floats) -> None:
        self._values = values.astype(np.float32)
        self.diagonal: Singles = self._values**2

    @property
    def nbytes(self) -> int:
        return 2 * self.diagonal.nbytes

    def column(self, row: int) -> Singles:
        column: Singles = self._values * self._values[row]
        return column


def length_kernel(lengths: Singles, weight: float) -> TraitKernel:
    """Linear in the standardised logarithm of the length."""
    texts = max(len(lengths), 1)
    centred = np.log(lengths) - np.log(lengths).sum() / texts
    return TraitKernel(centred * np.sqrt(weight / max(centred @ centred / texts, 0.1)))


def _gaussian(cosines: Singles) -> Singles:
    return np.asarray(np.exp(_GAUSSIAN_SHARPNESS * (cosines - 1)))


def _shrinkage(sizes: Singles) -> Singles:
    """The factor, at most 1, that brings each size within the longest allowed."""
    longest = _LONGEST * max(float(np.median(sizes)), 1.0) if len(sizes) else 1.0
    return np.asarray(longest / np.maximum(sizes, longest), dtype=np.float32)
