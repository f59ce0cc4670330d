"""What is known of some texts before any grade, in the terms of one class's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.lazy import cached_property
from app.scoring.arrays import Flags, Floats, Singles
from app.scoring.text.encoder import Embeddings
from app.scoring.text.features import Held, Indices, Ngrams
from app.scoring.text.tokens import Symbols, characters, spaced_tokens, stems, without_punctuation
from app.scoring.text.word_order import WordOrder

Kind = Literal["phrases", "spelling", "stems"]
_SAMPLED = 32
_SIZES: dict[Kind, range] = {"phrases": range(4, 7), "spelling": range(1, 4), "stems": range(1, 4)}


@dataclass(frozen=True)
class Evidence:
    held: dict[Kind, Held]
    embeddings: Singles
    """With no columns where there is no encoder."""
    lengths: Singles
    word_order: Floats
    in_class: Flags
    """Whether a text is itself among the answers, and so in their statistics."""

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def sampled_phrases(self) -> Indices:
        """An even spread, by texts. The column past the vocabulary stands for any unseen one."""
        held = self.held["phrases"]
        starts, ends = held.by_text.indptr[:-1], held.by_text.indptr[1:]
        at = starts + (2 * np.arange(_SAMPLED)[:, None] + 1) * held.sizes // (2 * _SAMPLED)
        sampled = np.full(at.shape, held.by_text.shape[1], dtype=np.int32)
        sampled[at < ends] = held.by_text.indices[at[at < ends]]
        return sampled


class Vocabulary:
    """The n-grams of a class's answers. Other texts are described by them, and change nothing."""

    def __init__(
        self,
        texts: Sequence[str],
        embeddings: Embeddings | None,
        hints: Sequence[str],
        case_sensitive: bool,
    ) -> None:
        self._case_sensitive = case_sensitive
        symbols, words = self._symbols(texts)
        of_hints, _ = self._symbols(hints)
        self.ngrams = {
            kind: Ngrams(symbols[kind], sizes, of_hints[kind]) for kind, sizes in _SIZES.items()
        }
        self._word_order = WordOrder(words)
        vectors = _checked(np.empty((len(texts), 0)) if embeddings is None else embeddings, texts)
        self.mean_embedding: Singles = vectors.sum(axis=0) / max(len(texts), 1)
        held = {kind: ngrams.held for kind, ngrams in self.ngrams.items()}
        self.answers = self._evidence(held, vectors, symbols, words, np.ones(len(texts), bool))

    @property
    def nbytes(self) -> int:
        ngrams = sum(one.nbytes for one in self.ngrams.values())
        return ngrams + self._word_order.nbytes + self.answers.embeddings.nbytes

    def describe(
        self, texts: Sequence[str], embeddings: Embeddings | None, in_class: Flags
    ) -> Evidence:
        """Without embeddings, texts get the average meaning and are judged by their n-grams."""
        width = len(self.mean_embedding)
        if embeddings is None or not width or not len(texts):
            vectors = np.tile(self.mean_embedding, (len(texts), 1))
        elif (vectors := _checked(embeddings, texts)).shape[1] != width:
            raise ValueError(f"need embeddings of width {width}: {vectors.shape}")
        symbols, words = self._symbols(texts)
        held = {kind: ngrams.find(symbols[kind]) for kind, ngrams in self.ngrams.items()}
        return self._evidence(held, vectors, symbols, words, in_class)

    def _symbols(self, texts: Sequence[str]) -> tuple[dict[Kind, Symbols], Symbols]:
        typed = [spaced_tokens(text, case_sensitive=self._case_sensitive) for text in texts]
        words = [without_punctuation(text) for text in typed]
        return (
            {"phrases": characters(words), "spelling": characters(typed), "stems": stems(typed)},
            stems(words),
        )

    def _evidence(
        self,
        held: dict[Kind, Held],
        vectors: Singles,
        symbols: dict[Kind, Symbols],
        words: Symbols,
        in_class: Flags,
    ) -> Evidence:
        lengths = symbols["spelling"].lengths.astype(np.float32) - 1
        return Evidence(
            held, vectors, lengths, self._word_order.evidence(words, in_class), in_class
        )


def _checked(embeddings: Embeddings | Floats, texts: Sequence[str]) -> Singles:
    if embeddings.ndim != 2 or len(embeddings) != len(texts):
        raise ValueError(f"need one embedding for each of {len(texts)} texts: {embeddings.shape}")
    return embeddings.astype(np.float32)
