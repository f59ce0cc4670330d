"""The Gaussian process's factors for a small pool, grown by one row with each grade.

A refit then costs grades x answers, where starting afresh would cost that times the grades. The
factors are built a row at a time after a restart too, so they always round the same way.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.scoring.arrays import Floats, Ints, Singles
from app.scoring.learner.recipe import Recipe

_MAX_CELLS = 1_000_000


class Factors(NamedTuple):
    """One line for each graded row, in the order graded. Not to be written to."""

    kernel: Singles
    """With the whole pool, bias included."""
    whitener: Floats
    """The inverse of the Cholesky factor of the graded rows' kernel, noise included."""
    whitened: Singles
    """The product of the two."""
    explained: Singles
    """The sums of its squares down to each line, after a first line of zeros."""

    def first(self, count: int) -> "Factors":
        square = self.whitener[:count, :count]
        return Factors(
            self.kernel[:count], square, self.whitened[:count], self.explained[: count + 1]
        )


class GrowingFactors:
    """Keeps the factors of the last sequence of rows. Safe to share between threads."""

    def __init__(self, pool_size: int, recipe: Recipe) -> None:
        self._pool_size, self._recipe = pool_size, recipe
        self._capacity = min(pool_size, _MAX_CELLS // max(pool_size, 1))
        self._rows = np.empty(0, dtype=np.int64)
        self._factors = self._blank()
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self._factors)

    def of(self, rows: Ints, kernel: Callable[[Ints], Singles]) -> Factors | None:
        """None for more rows than are kept. `kernel` gives some rows by the whole pool."""
        if len(rows) > self._capacity:
            return None
        with self._lock:
            shorter = min(len(rows), len(self._rows))
            differing = np.flatnonzero(rows[:shorter] != self._rows[:shorter])
            known = int(differing[0]) if len(differing) else shorter
            if len(differing):
                self._keep_only(known)
            if known < len(rows):
                for position, column in enumerate(kernel(rows[known:]), known):
                    self._append(position, int(rows[position]), column)
                self._rows = rows.copy()
            return self._factors.first(len(rows))

    def _blank(self) -> Factors:
        lines, size = self._capacity, self._pool_size
        kernel, *rest = (np.zeros((count, size), np.float32) for count in (lines, lines, lines + 1))
        return Factors(kernel, np.zeros((lines, lines)), *rest)

    def _keep_only(self, count: int) -> None:
        """In new arrays, since earlier models still read the old ones."""
        fresh = self._blank()
        for new, old in zip(fresh.first(count), self._factors.first(count), strict=True):
            np.copyto(np.asarray(new), np.asarray(old))
        self._factors, self._rows = fresh, self._rows[:count]

    def _append(self, position: int, row: int, column: Singles) -> None:
        kernel, whitener, whitened, explained = self._factors
        kernel[position] = column + self._recipe.bias
        with_earlier = whitened[:position, row].copy()
        unexplained = kernel[position] - with_earlier @ whitened[:position]
        pivot = np.sqrt(max(float(unexplained[row]), 0) + self._recipe.noise)
        whitened[position] = unexplained / np.float32(pivot)
        explained[position + 1] = explained[position] + whitened[position] ** 2
        whitener[position, :position] = with_earlier @ whitener[:position, :position] / -pivot
        whitener[position, position] = 1 / pivot
