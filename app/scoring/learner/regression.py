"""Gaussian process regression with several targets, exact or through landmarks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, lapack

from app.scoring.arrays import Floats, Ints
from app.scoring.text.features import Singles

NOISE = 0.08
# The prior variance of the targets' mean, which is added to every entry of the kernel.
BIAS = 0.4

_LANDMARK_JITTER = 0.01


@dataclass(frozen=True)
class Regression:
    """The posterior at an answer, from k: its kernel values with the basis, plus BIAS."""

    coefficients: Floats
    """Basis by targets. The mean is k . coefficients."""
    whitener: Singles
    """Lower triangular. The variance is the prior's, less |whitener k|^2."""
    held_out: Floats
    """Graded rows by targets: each row's estimate from all the other grades."""
    held_out_variance: Floats
    """The variance of those estimates' errors, noise included."""

    def estimates(self, kernel: Singles) -> Floats:
        """Answers by targets, from a kernel of the basis by answers."""
        return (self.coefficients.T.astype(np.float32) @ kernel).T.astype(np.float64)

    def whitened(self, kernel: Singles) -> Singles:
        """Basis by answers; a column's products with others are what the grades explain."""
        if not kernel.size:
            return kernel
        product: Singles = blas.strmm(1.0, self.whitener, kernel.T, side=1, lower=1, trans_a=1)
        return product.T

    def with_features(self, features: Singles) -> tuple[Floats, "Regression"]:
        """Adds a linear kernel on a few `features` of the graded rows to an exact regression.

        Gives the features' slopes, and the regression whose estimates are added to theirs.
        The held-out estimates and the variances stay as they were.
        """
        whitened = self.whitener @ features
        precision = np.eye(features.shape[1]) + whitened.T @ whitened
        slopes = np.linalg.solve(precision, features.T @ self.coefficients).astype(np.float64)
        explained = self.whitener.T @ (whitened @ slopes.astype(np.float32))
        return slopes, replace(self, coefficients=self.coefficients - explained)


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


def regress_exactly(kernel: Singles, targets: Floats, noise: float) -> Regression:
    """From the kernel among the graded rows."""
    return regress_with(_inverse_cholesky(kernel, noise), targets)


def regress_with(whitener: Floats, targets: Floats) -> Regression:
    """From the inverse Cholesky factor of that kernel, noise included."""
    coefficients = whitener.T @ (whitener @ targets)
    variance = 1 / np.einsum("ij,ij->j", whitener, whitener)
    held_out = targets - coefficients * variance[:, None]
    return Regression(coefficients, whitener.astype(np.float32), held_out, variance)


def regress_on_landmarks(
    among_landmarks: Singles, with_graded: Singles, diagonal: Floats, targets: Floats, noise: float
) -> Regression:
    """Every grade counts, but the function is a sum over the landmarks (projected process)."""
    outer = _inverse_cholesky(among_landmarks, _LANDMARK_JITTER)
    features = outer.astype(np.float32) @ with_graded
    # What the landmarks cannot express acts as further noise.
    missed = np.maximum(diagonal - np.einsum("ij,ij->j", features, features), 0)
    noise += float(missed.mean())
    inner = _inverse_cholesky(features @ features.T, noise)
    features = inner.astype(np.float32) @ features
    projected = features @ targets.astype(np.float32)
    freedom = np.maximum(1 - np.einsum("ij,ij->j", features, features), 1e-3, dtype=np.float64)
    held_out = targets - (targets - features.T @ projected) / freedom[:, None]

    explained = outer.T @ (np.eye(len(outer)) - noise * inner.T @ inner) @ outer
    # Factored in reverse order, so that the factor is lower triangular as the exact one is.
    whitener = _cholesky(explained[::-1, ::-1], 1e-6).T[::-1, ::-1]
    return Regression(
        outer.T @ (inner.T @ projected),
        np.asfortranarray(whitener, dtype=np.float32),
        held_out,
        noise / freedom - missed.mean() + missed,
    )


def _cholesky(matrix: Singles | Floats, ridge: float) -> Floats:
    """Of matrix + ridge x I. Where rounding spoils that, the ridge grows until it does not."""
    while np.isfinite(ridge):
        ridged = np.array(matrix.T, dtype=np.float64, order="F")
        ridged[np.diag_indices(len(matrix))] += ridge
        lower, failed = lapack.dpotrf(ridged, lower=True, overwrite_a=True)
        if not failed:
            return np.asarray(lower)
        ridge *= 10
    raise ValueError("the kernel is not finite")


def _inverse_cholesky(matrix: Singles, ridge: float) -> Floats:
    if not matrix.size:
        return np.empty((0, 0))
    return np.asarray(lapack.dtrtri(_cholesky(matrix, ridge), lower=True, overwrite_c=True)[0])
