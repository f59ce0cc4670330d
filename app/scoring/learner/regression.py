"""Gaussian process regression, exact or through landmarks. Texts are on the last axis."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from app.lazy import cached_property
from app.scoring.arrays import Floats, Ints, Singles

_LANDMARK_JITTER = 0.01
# SciPy's BLAS and LAPACK stop every other thread while they run, and NumPy's don't.
_ROWS_PER_BAND, _MOST_ROWS_FOR_SCIPY = 128, 256


class Solver(Protocol):
    """One factorisation of the graded rows' kernel, for any number of targets."""

    @property
    def precision(self) -> Floats:
        """The diagonal of P, the inverse of that kernel with its noise."""

    @property
    def whitener(self) -> Floats:
        """Lower triangular. A text's variance is the prior's, less |whitener k|^2."""

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        """targets x P, and coefficients: an estimate is those times the kernel with the basis."""


@dataclass(frozen=True)
class Exact:
    whitener: Floats

    @cached_property
    def precision(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", self.whitener, self.whitener))

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        pulls = targets @ self.whitener.T @ self.whitener
        return pulls, pulls


class Landmarks:
    """Every grade counts, but the function is a sum over some of them (projected process)."""

    def __init__(
        self, among: Singles, with_graded: Singles, diagonal: Floats, noise: float
    ) -> None:
        self._outer = inverse_cholesky(among, _LANDMARK_JITTER)
        self._features = features = self._outer.astype(np.float32) @ with_graded
        # What the landmarks cannot express acts as further noise.
        missed = np.maximum(diagonal - np.einsum("ij,ij->j", features, features), 0)
        self._noise = noise + float(missed.mean())
        self._inner = inverse_cholesky(features @ features.T, self._noise)
        self._features = features = self._inner.astype(np.float32) @ features
        freedom = np.maximum(1 - np.einsum("ij,ij->j", features, features), 1e-3, dtype=np.float64)
        self.precision: Floats = freedom / self._noise

    @cached_property
    def whitener(self) -> Floats:
        inner, outer = self._inner, self._outer
        explained = outer.T @ (np.eye(len(outer)) - self._noise * inner.T @ inner) @ outer
        # Factored in reverse order, so that the factor is lower triangular as the exact one is.
        return _cholesky(explained[::-1, ::-1], 1e-6).T[::-1, ::-1]

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        projected = targets.astype(np.float32) @ self._features.T
        pulls = (targets - projected @ self._features) / self._noise
        return pulls, projected @ self._inner @ self._outer


@dataclass(frozen=True)
class Regression:
    """Targets regressed on the kernel, plus a linear kernel on a few features of each text.

    The features stay out of the factorisation: each is regressed as a further target, and the
    part of it that the kernel does not foresee moves the estimates. A missing one moves nothing.
    """

    coefficients: Floats
    """The targets and then the features, by the basis."""
    slopes: Floats
    """Targets by features."""
    means: Floats
    held_out: Floats
    """Targets by graded rows: each row's estimate from all the other grades."""

    def estimates(self, kernel: Singles, features: Floats) -> tuple[Floats, Floats]:
        """Targets by texts: by their kernel with the basis alone, and with their features too."""
        by_kernel = (self.coefficients.astype(np.float32) @ kernel).astype(np.float64)
        plain, foreseen = by_kernel[: len(self.slopes)], by_kernel[len(self.slopes) :]
        if not len(features):
            return plain, plain
        return plain, plain + self.slopes @ np.nan_to_num(features - self.means - foreseen)


def regress(solver: Solver, targets: Floats, features: Floats) -> Regression:
    """A feature is NaN where it is missing. Its slope has a standard normal prior."""
    if not len(features):
        pulls, coefficients = solver.solve(targets)
        held_out = targets - pulls / solver.precision
        return Regression(coefficients, np.empty((len(targets), 0)), np.empty((0, 1)), held_out)
    known = ~np.isnan(features)
    means = np.nansum(features, axis=1, keepdims=True) / np.maximum(known.sum(axis=1), 1)[:, None]
    features = np.where(known, features - means, 0)
    if not known.all():
        features -= ~known * solver.solve(features)[0] / solver.precision
    pulls, coefficients = solver.solve(np.vstack([targets, features]))
    of_targets, of_features = np.split(pulls, [len(targets)])
    weighed = np.linalg.solve(np.eye(len(features)) + of_features @ features.T, of_features)
    slopes = targets @ weighed.T
    precision = solver.precision - np.einsum("ij,ij->j", weighed, of_features)
    held_out = targets - (of_targets - slopes @ of_features) / precision
    return Regression(coefficients, slopes, means, held_out)


def whiten(whitener: Singles, kernel: Singles) -> Singles:
    """Basis by texts; a column's products with others are what the grades explain."""
    product = np.empty(kernel.shape, np.float32)
    # In bands, which skips most of the zeros above the diagonal.
    for start in range(0, len(whitener), _ROWS_PER_BAND):
        end = start + _ROWS_PER_BAND
        np.matmul(whitener[start:end, :end], kernel[:end], out=product[start:end])
    return product


def choose_basis(rows: Ints, most: int) -> Ints:
    """All the graded rows or, of too many, landmarks that change little with each new grade."""
    if len(rows) <= most:
        return rows
    distinct = rows[np.sort(np.unique(rows, return_index=True)[1])]
    priority = distinct * 0x9E3779B1 % 2**32
    # The first serve the learning curve; the last make the teacher's newest grades count in full.
    priority[: earliest_landmarks(most)] = priority[-most // 8 :] = -1
    return distinct[np.sort(np.argsort(priority, kind="stable")[:most])]


def earliest_landmarks(most: int) -> int:
    """How many of the first grades are always among `most` landmarks."""
    return most // 3


def inverse_cholesky(matrix: Singles, ridge: float) -> Floats:
    if not matrix.size:
        return np.empty((0, 0))
    return _inverse_of_lower(_cholesky(matrix, ridge))


def _inverse_of_lower(lower: Floats) -> Floats:
    if len(lower) <= _MOST_ROWS_FOR_SCIPY:
        return np.asarray(lapack.dtrtri(lower, lower=True)[0])
    half, inverse = len(lower) // 2, np.zeros(lower.shape)
    first = inverse[:half, :half] = _inverse_of_lower(lower[:half, :half])
    second = inverse[half:, half:] = _inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -second @ (lower[half:, :half] @ first)
    return inverse


def _cholesky(matrix: Singles | Floats, ridge: float) -> Floats:
    """Of matrix + ridge x I. Where rounding spoils that, the ridge grows until it does not."""
    while np.isfinite(ridge):
        ridged = np.array(matrix.T, dtype=np.float64, order="F")
        ridged[np.diag_indices(len(matrix))] += ridge
        with suppress(np.linalg.LinAlgError):
            if np.isfinite((lower := np.linalg.cholesky(ridged)).diagonal()).all():
                return np.asarray(lower)
        ridge *= 10
    raise ValueError("the kernel is not finite")
