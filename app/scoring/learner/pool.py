"""A prompt's distinct answers, and how alike any two of them are."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner import kernels, oddness
from app.scoring.learner.consensus import consensus
from app.scoring.learner.emphasis import WordParts
from app.scoring.learner.factors import GrowingFactors
from app.scoring.learner.hints import NO_HINTS, Hints, with_hints
from app.scoring.learner.references import lean_of_references
from app.scoring.text import misspellings
from app.scoring.text.encoder import Embeddings
from app.scoring.text.features import Ngrams, Singles
from app.scoring.text.numerals import Numerals
from app.scoring.text.short_answers import ShortAnswers
from app.scoring.text.stance import stances
from app.scoring.text.tokens import characters, spaced_tokens, stems, without_punctuation

_PROBES = 96
_MAX_ROWS_ALL_PROBED = 400
_MAX_BASIS = 2_000
_MAX_BASIS_CELLS = 40_000_000
_SPARE_COLUMNS = _PROBES + 100
_BYTES_PER_CACHE_ENTRY = 400
# How far, as a share of itself, the grades are expected to move the first guess.
_DOUBT_OF_FIRST_GUESS = 0.7
_CONSENSUS_BESIDE_REFERENCES = 0.7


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
    ) -> None:
        self.texts = tuple(texts)
        self.counts = np.array(counts, dtype=np.int64)
        self.hints, self.case_sensitive = hints, case_sensitive
        if self.counts.shape != (len(texts),) or (self.counts < 0).any():
            raise ValueError(f"need a count of 0 or more for each of {len(texts)} texts")
        self.max_basis = max(min(_MAX_BASIS, _MAX_BASIS_CELLS // max(len(texts), 1)), 100)
        """The most graded rows that a model may ask the kernel for."""
        # Least recently used first. A step looks up hundreds, too many for cachetools' speed.
        self._columns: OrderedDict[int, Singles] = OrderedDict()
        self._lock = threading.Lock()
        self.factors = GrowingFactors(len(texts))

        # The kernels hold the hints as further rows, after the answers.
        typed = [
            spaced_tokens(text, case_sensitive=case_sensitive) for text in (*texts, *hints.texts)
        ]
        self.corrections: dict[str, str] = {}
        """The word meant by each misspelt one. Where case counts, spelling surely does."""
        if not case_sensitive:
            self.corrections = misspellings.find_corrections(
                typed[: len(texts)], self.counts, hints=typed[len(texts) :]
            )
        misspelt = misspellings.misspelt_shares(typed, self.corrections)
        self.misspelt = misspelt[: len(texts)]
        spaced = [misspellings.corrected(text, self.corrections) for text in typed]
        words = [without_punctuation(text) for text in spaced]
        lengths = np.array([1 + len(text) for text in spaced], dtype=np.float32)
        self.phrases = kernels.phrase_kernel(Ngrams(characters(words), range(4, 7)), 0.29)
        self.spelling = kernels.spelling_kernel(Ngrams(characters(typed), range(1, 4)), 0.14)
        self._stances = stances(spaced)
        usual_stance = np.median(self._stances) if len(spaced) else 0
        alignment = np.cos(self._stances[: len(texts)] - usual_stance)
        self.word_parts = WordParts(Ngrams(characters(words[: len(texts)]), range(4, 5)), alignment)
        self.short_answers = ShortAnswers(words[: len(texts)])
        self.numerals = Numerals(texts)
        self._kernels: list[kernels.Kernel] = [
            self.phrases,
            self.spelling,
            kernels.CopyKernel(Ngrams(stems(spaced), range(1, 4)), 0.13),
            kernels.length_kernel(lengths, 0.004),
            kernels.TraitKernel(np.sqrt(misspellings.KERNEL_WEIGHT) * misspelt),
        ]
        vectors = None
        if embeddings is not None and len(texts):
            vectors = with_hints(embeddings, len(texts), hint_embeddings, len(hints.texts))
            vectors[: len(texts)] = vectors[
                misspellings.well_spelt_rows(words[: len(texts)], self.misspelt)
            ]
            self._kernels.append(kernels.MeaningKernel(vectors, lengths, 0.55))
        self.oddness = self._oddness(words, None if vectors is None else vectors[: len(texts)])
        """From 0 to 1: how much each row looks off-topic, scrambled or pasted."""
        guess = self._first_guess(vectors, alignment)
        # As a kernel too, so that grades can cancel it where the class or a reference misleads.
        self._kernels.append(
            kernels.TraitKernel(np.pad(_DOUBT_OF_FIRST_GUESS * guess, (0, len(hints.texts))))
        )
        diagonal = np.sum([kernel.diagonal for kernel in self._kernels], axis=0)
        self.gain = np.float32(len(diagonal) / diagonal.sum() if diagonal.any() else 1)
        self._norms = np.sqrt(np.maximum(self.gain * diagonal, 1e-9), dtype=np.float64)

        self.diagonal: Floats = self._norms[: len(texts)] ** 2
        """The kernel of each row with itself; 1 on average."""
        self.log_lengths: Floats = np.log(lengths[: len(texts)], dtype=np.float64)
        self.lean: Floats = guess + self._lean_of_descriptions()
        """How far above the average each row is put before any grade, as a share of the scale."""

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def nbytes(self) -> int:
        """An upper estimate of the memory held, with the column cache full."""
        columns = min(len(self), self.max_basis + _SPARE_COLUMNS)
        return (
            columns * (4 * len(self._norms) + _BYTES_PER_CACHE_ENTRY)
            + sum(map(sys.getsizeof, self.texts))
            + 64 * len(self._norms)
            + self.word_parts.nbytes
            + self.short_answers.nbytes
            + self.numerals.nbytes
            + self.factors.nbytes
            + sum(kernel.nbytes for kernel in self._kernels)
        )

    @cached_property
    def probes(self) -> tuple[Ints, Floats]:
        """Rows that stand for all the responses, and for how many each: a priority sample."""
        if len(self) <= _MAX_ROWS_ALL_PROBED:
            return np.arange(len(self)), self.counts.astype(np.float64)
        priorities = self.counts / (1 - np.random.default_rng(0).random(len(self)))
        order = np.argpartition(-priorities, _PROBES)
        probes = np.sort(order[:_PROBES])
        return probes, np.maximum(self.counts[probes], priorities[order[_PROBES]])

    def kernel(self, rows: Ints, others: Ints | None = None) -> Singles:
        """The kernel of `rows` by `others`, or by the whole pool. Each of `rows` is cached."""
        kernel = np.empty((len(rows), len(self if others is None else others)), dtype=np.float32)
        for line, column in zip(kernel, self._cached_columns(rows.tolist()), strict=True):
            line[:] = column[: len(line)] if others is None else column[others]
        return kernel

    def similarity(self, rows_a: Ints, rows_b: Ints) -> Floats:
        """The kernel's cosines, `rows_a` by `rows_b`: 1 for the same text, near 0 by chance."""
        rows_a, rows_b = np.asarray(rows_a, dtype=np.int64), np.asarray(rows_b, dtype=np.int64)
        if len(rows_a) < len(rows_b):
            kernel = self.kernel(rows_a, rows_b)
        else:
            kernel = self.kernel(rows_b, rows_a).T
        cosines: Floats = kernel / np.outer(self._norms[rows_a], self._norms[rows_b])
        return cosines.clip(-1, 1)

    def agreement(self, row: int) -> Singles:
        """The factor that the texts' stances put on their kernel values with `row`."""
        return np.asarray(np.cos(self._stances - self._stances[row]))

    def _cached_columns(self, rows: list[int]) -> Iterator[Singles]:
        with self._lock:
            found = [self._columns.get(row) for row in rows]
            for row in self._columns.keys() & rows:
                self._columns.move_to_end(row)
        for row, column in zip(rows, found, strict=True):
            if column is None:
                column = self._column(row)
                with self._lock:
                    self._columns[row] = column
                    if len(self._columns) > self.max_basis + _SPARE_COLUMNS:
                        self._columns.popitem(last=False)
            yield column

    def _column(self, row: int) -> Singles:
        # Always one at a time: a batched product would round differently.
        columns = [kernel.column(row) for kernel in self._kernels]
        return self.gain * self.agreement(row) * sum(columns[1:], start=columns[0])

    def _first_guess(self, vectors: Singles | None, alignment: Singles) -> Floats:
        ngrams, answers = self.phrases.ngrams, len(self)
        guess = consensus(ngrams, answers, None if vectors is None else vectors[:answers])
        # Denials are full of the class's words. So are keyword heaps and the pasted question.
        guess = np.minimum(guess, guess * alignment)
        references = [self._row_of(text) for text in self.hints.references if text.strip()]
        if references and answers:
            agreements = {row: self.agreement(row)[:answers] for row in references}
            question = answers if self.hints.question.strip() else None
            guess *= _CONSENSUS_BESIDE_REFERENCES
            guess += lean_of_references(ngrams, vectors, agreements, question)
        return np.asarray(np.minimum(guess, guess * (1 - self.oddness)))

    def _row_of(self, hint: str) -> int:
        return len(self) + self.hints.texts.index(hint)

    def _likeness(self, hint: str) -> Floats:
        row = self._row_of(hint)
        return np.asarray(self._column(row) / self._norms / self._norms[row])[: len(self)]

    def _lean_of_descriptions(self) -> Floats:
        lean = np.zeros(len(self))
        descriptions = self.hints.level_descriptions
        directions = np.linspace(-1, 1, len(descriptions)) * [bool(d.strip()) for d in descriptions]
        for text, direction in zip(descriptions, directions, strict=True):
            if direction:
                lean += self._likeness(text) * direction / max(np.abs(directions).sum() / 2, 1)
        return np.asarray(0.5 * (lean - lean.sum() / max(len(self), 1)))

    def _oddness(self, words: list[str], embeddings: Singles | None) -> Floats:
        ngrams, answers = self.phrases.ngrams, slice(len(self))
        usual = oddness.familiarity(ngrams)[answers]
        if embeddings is not None:
            usual += oddness.centrality(embeddings)
        signs = [oddness.foreign(usual), oddness.scrambled(stems(words[answers]))]
        if self.hints.question.strip():
            signs.append(oddness.pasted(ngrams, question_row=len(self))[answers])
        return np.asarray(np.max(signs, axis=0))
