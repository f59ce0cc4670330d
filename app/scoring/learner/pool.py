"""A prompt's distinct answers, and how alike any two of them are."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import Floats, Ints, Singles
from app.scoring.learner.evidence import Evidence, Vocabulary
from app.scoring.learner.factors import GrowingFactors
from app.scoring.learner.first_guess import FirstGuess
from app.scoring.learner.flags import Oddness
from app.scoring.learner.hints import NO_HINTS, Hints
from app.scoring.learner.kernels import Likeness
from app.scoring.learner.recipe import RECIPE, Recipe
from app.scoring.text.encoder import Embeddings

Rows = Ints | slice
EVERY_ROW = slice(None)

_PROBES = 96
_MAX_ROWS_ALL_PROBED = 400
_MAX_BASIS = 2_000
_MAX_BASIS_CELLS = 40_000_000
_SPARE_COLUMNS, _COLUMNS_AT_ONCE = 100, 32
_BYTES_PER_CACHE_ENTRY = 400


@dataclass(frozen=True)
class Texts:
    """Texts as a pool sees them, whether they are its own or not."""

    evidence: Evidence
    diagonal: Floats
    """The kernel of each with itself; 1 on average."""
    guesses: Floats
    """The first guesses: at the mark and then at each rubric item, by texts."""
    flags: Ints


class Probes(NamedTuple):
    """Rows that stand for all the responses, when the queue asks what a grade would teach."""

    rows: Ints
    weights: Floats
    """For how many responses each stands."""
    kernel: Singles


class Pool:
    """One row a distinct answer. Safe to share between threads; its caches change no result.

    `counts` says how many responses each row stands for: 0 for mere training material.
    The embeddings have a row for each of `texts` and of `hints.texts`.
    """

    def __init__(
        self,
        texts: Sequence[str],
        counts: Ints,
        *,
        embeddings: Embeddings | None = None,
        hints: Hints = NO_HINTS,
        hint_embeddings: Embeddings | None = None,
        case_sensitive: bool = False,
        recipe: Recipe = RECIPE,
    ) -> None:
        self.texts = tuple(texts)
        self.counts = np.array(counts, dtype=np.int64)
        self.hints, self.case_sensitive, self.recipe = hints, case_sensitive, recipe
        if self.counts.shape != (len(texts),) or (self.counts < 0).any():
            raise ValueError(f"need a count of 0 or more for each of {len(texts)} texts")
        self.max_basis = max(min(_MAX_BASIS, _MAX_BASIS_CELLS // max(len(texts), 1)), 100)
        """The most graded rows that a model may ask the kernel for."""
        # Least recently used first. A step looks up hundreds, too many for cachetools' speed.
        self._columns: OrderedDict[int, Singles] = OrderedDict()
        self._lock = threading.Lock()

        self.vocabulary = Vocabulary(texts, embeddings, hints.texts, case_sensitive)
        self.likeness = Likeness(self.vocabulary, recipe)
        outside = np.zeros(len(hints.texts), dtype=bool)
        of_hints = self.vocabulary.describe(hints.texts, hint_embeddings, outside)
        self._first_guess = FirstGuess(self.vocabulary, hints, of_hints, recipe)
        self._oddness = Oddness(self.vocabulary, hints, of_hints, recipe)
        self.own = self._seen(self.vocabulary.answers)
        self.factors = GrowingFactors(len(texts), recipe)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def nbytes(self) -> int:
        """An upper estimate of the memory held, with the column cache full."""
        columns = min(len(self), self.max_basis + _SPARE_COLUMNS)
        columns += len(self) if len(self) <= _MAX_ROWS_ALL_PROBED else _PROBES
        return (
            columns * (4 * len(self) + _BYTES_PER_CACHE_ENTRY)
            + sum(map(sys.getsizeof, self.texts))
            + 330 * len(self)
            + self.own.guesses.nbytes
            + self.vocabulary.nbytes
            + 36 * len(self.vocabulary.ngrams["phrases"].texts_holding)
            + self.likeness.nbytes
            + self.factors.nbytes
        )

    def see(self, texts: Sequence[str], embeddings: Embeddings | None) -> Texts:
        """Any texts, by the pool's own statistics, which they leave as they are."""
        in_class = np.array([text in self._distinct for text in texts], dtype=bool)
        return self._seen(self.vocabulary.describe(texts, embeddings, in_class))

    @cached_property
    def usual_length(self) -> float:
        return float(np.median(self.own.evidence.lengths)) if len(self) else 0.0

    @cached_property
    def probes(self) -> Probes:
        """Every row of a small pool, or else a priority sample."""
        rows, weights = np.arange(len(self)), self.counts.astype(np.float64)
        if len(self) > _MAX_ROWS_ALL_PROBED:
            priorities = self.counts / (1 - np.random.default_rng(0).random(len(self)))
            order = np.argpartition(-priorities, _PROBES)
            rows = np.sort(order[:_PROBES])
            weights = np.maximum(weights[rows], priorities[order[_PROBES]])
        return Probes(rows, weights, self.kernel(rows))

    def kernel(self, rows: Ints, others: Rows = EVERY_ROW) -> Singles:
        """The kernel of `rows` by `others`, or by the whole pool. Each of `rows` is cached."""
        kernel = np.empty((len(rows), len(self.counts[others])), dtype=np.float32)
        for line, column in zip(kernel, self._cached_columns(rows.tolist()), strict=True):
            line[:] = column[others]
        return kernel

    def similarity(self, rows_a: Ints, rows_b: Ints) -> Floats:
        """The kernel's cosines, `rows_a` by `rows_b`: 1 for the same text, near 0 by chance."""
        rows_a, rows_b = np.asarray(rows_a, dtype=np.int64), np.asarray(rows_b, dtype=np.int64)
        if len(rows_a) < len(rows_b):
            kernel = self.kernel(rows_a, rows_b)
        else:
            kernel = self.kernel(rows_b, rows_a).T
        diagonal = self.own.diagonal
        cosines: Floats = kernel / np.sqrt(np.outer(diagonal[rows_a], diagonal[rows_b]))
        return cosines.clip(-1, 1)

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.texts)

    def _seen(self, evidence: Evidence) -> Texts:
        flags, guesses = self._oddness.of(evidence), self._first_guess.of(evidence)
        # Word heaps and the pasted question are full of the class's words.
        guesses = np.where(flags, np.minimum(guesses, 0), guesses)
        return Texts(evidence, self.likeness.diagonal(evidence), guesses, flags)

    def _cached_columns(self, rows: list[int]) -> Iterator[Singles]:
        with self._lock:
            found = [self._columns.get(row) for row in rows]
            for row in self._columns.keys() & rows:
                self._columns.move_to_end(row)
        made = self._new_columns([row for row, one in zip(rows, found, strict=True) if one is None])
        return (next(made) if column is None else column for column in found)

    def _new_columns(self, rows: list[int]) -> Iterator[Singles]:
        for start in range(0, len(rows), _COLUMNS_AT_ONCE):
            some = rows[start : start + _COLUMNS_AT_ONCE]
            # Copies, or one that stays in the cache would keep the others in memory.
            columns = [one.copy() for one in self.likeness.columns(np.array(some))]
            with self._lock:
                self._columns.update(zip(some, columns, strict=True))
                while len(self._columns) > self.max_basis + _SPARE_COLUMNS:
                    self._columns.popitem(last=False)
            yield from columns
