"""The Gaussian process over a pool, given which rows are graded. It knows no grade.

So one serves every target: the mark, each step of the scale, each rubric item and each reader.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import Flags, Floats, Ints, Singles
from app.scoring.learner.evidence import Evidence
from app.scoring.learner.pool import Pool, Rows, Texts
from app.scoring.learner.regression import (
    Exact,
    Landmarks,
    Solver,
    choose_basis,
    inverse_cholesky,
    whiten,
)

ROWS_PER_BLOCK = 4_096


class View(NamedTuple):
    """Some texts, as the graded rows bear on them."""

    kernel: Singles
    """The basis by the texts, bias included. Not to be written to."""
    variance: Floats
    """Of an estimate's error, noise included."""
    novelty: Floats
    """That as a share of what it would be with no grade."""


class Process:
    def __init__(self, pool: Pool, rows: Ints) -> None:
        if ((rows < 0) | (rows >= len(pool))).any():
            raise ValueError(f"a graded row is outside the pool of {len(pool)}")
        self.pool, self.rows = pool, rows
        self.basis = choose_basis(rows, pool.max_basis)
        """The graded rows that every estimate is a weighted sum over."""
        self._factors = pool.factors.of(rows, pool.kernel) if self.basis is rows else None
        self.solver: Solver
        if self._factors:
            self.solver = Exact(self._factors.whitener)
        else:
            self.solver = self.solver_of(self.kernel(rows), pool.recipe.noise)

    @property
    def is_quick(self) -> bool:
        """Whether variances cost next to nothing."""
        return self._factors is not None

    def solver_of(self, with_graded: Singles, noise: float, added_diagonal: float = 0) -> Solver:
        """From a kernel of the basis by the graded rows."""
        if self.basis is self.rows:
            return Exact(inverse_cholesky(with_graded, noise))
        order = np.argsort(self.rows)
        among = with_graded[:, order[np.searchsorted(self.rows[order], self.basis)]]
        diagonal = self.pool.own.diagonal[self.rows] + self.pool.recipe.bias + added_diagonal
        return Landmarks(among, with_graded, diagonal, noise)

    def kernel(self, rows: Rows) -> Singles:
        if self._factors:
            return self._factors.kernel[:, rows]
        kernel = self.pool.kernel(self.basis, rows)
        kernel += self.pool.recipe.bias
        return kernel

    def view(self, rows: Rows) -> View:
        explained = self._factors.explained[-1, rows] if self._factors else None
        return self._view(self.kernel(rows), self.pool.own.diagonal[rows], explained)

    def view_of(self, texts: Texts) -> View:
        kernel = self._against_basis(texts.evidence)
        return self._view(kernel + self.pool.recipe.bias, texts.diagonal, None)

    @cached_property
    def _against_basis(self) -> Callable[[Evidence], Singles]:
        return self.pool.likeness.against(self.basis)

    def familiarity(self, texts: Evidence) -> Floats:
        """The share of each text's phrases that some graded answer holds, by a sample of them."""
        is_own = texts is self.pool.own.evidence
        return self._own_familiarity if is_own else self._familiarity(texts)

    @cached_property
    def _own_familiarity(self) -> Floats:
        return self._familiarity(self.pool.own.evidence)

    def _familiarity(self, texts: Evidence) -> Floats:
        return np.asarray(self._graded_phrases.take(texts.sampled_phrases).mean(axis=0))

    @cached_property
    def _graded_phrases(self) -> Flags:
        by_text = self.pool.own.evidence.held["phrases"].by_text
        graded = np.zeros(by_text.shape[1] + 1, dtype=bool)
        graded[by_text[self.rows].indices] = True
        return graded

    @cached_property
    def held_out_novelty(self) -> Floats:
        """Of each graded row, were it not graded."""
        return self._novelty(1 / self.solver.precision, self.pool.own.diagonal[self.rows])

    def covariance_with_probes(self, rows: Ints) -> Singles:
        """Of the estimates' errors: the pool's probes by `rows`."""
        probes = self.pool.probes
        both, count = np.concatenate([probes.rows, rows]), len(probes.rows)
        if self._factors:
            whitened = self._factors.whitened.take(both, axis=1)
        else:
            whitened = whiten(self._whitener, self.kernel(both))
        explained = whitened[:, :count].T @ whitened[:, count:]
        return np.asarray(probes.kernel.take(rows, axis=1) + self.pool.recipe.bias - explained)

    @cached_property
    def _whitener(self) -> Singles:
        return np.asfortranarray(self.solver.whitener, dtype=np.float32)

    def _view(self, kernel: Singles, diagonal: Floats, explained: Singles | None) -> View:
        if explained is None:
            explained = np.empty(len(diagonal), dtype=np.float32)
            for start in range(0, len(diagonal), ROWS_PER_BLOCK):
                block = slice(start, start + ROWS_PER_BLOCK)
                whitened = whiten(self._whitener, kernel[:, block])
                explained[block] = np.einsum("ij,ij->j", whitened, whitened)
        recipe = self.pool.recipe
        variance = np.maximum(diagonal + recipe.bias - explained, 0) + recipe.noise
        return View(kernel, variance, self._novelty(variance, diagonal))

    def _novelty(self, variance: Floats, diagonal: Floats) -> Floats:
        return np.asarray(np.minimum(variance / (diagonal + self.pool.recipe.noise), 1))
