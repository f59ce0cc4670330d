"""Reasons to distrust a mark. They lower its confidence, which sends it to a person.

They are kept out of the regression, and never change a mark.
"""

from collections.abc import Sequence
from enum import IntFlag

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.learner.evidence import Evidence, Vocabulary
from app.scoring.learner.hints import Hints
from app.scoring.learner.recipe import Recipe

# With fewer answers than this there is no telling what is usual.
_FEWEST_ANSWERS = 15
_MAD_PER_DEVIATION = 0.6745
# About ten words. Fewer of the question's can be its answer, as when it offers a choice.
_FEWEST_PASTED_NGRAMS = 135
# Comparing letter by letter is slow, and only short answers are ever that close.
_MOST_COMPARED, _LONGEST_COMPARED = 300, 120


class Flag(IntFlag):
    """The numbers may be stored, so they never change."""

    OFF_TOPIC = 1
    """Far from the class in wording and meaning: chatter, gibberish, or a very original answer."""
    WORD_HEAP = 2
    """Its words are likelier drawn one by one than in the order that others write."""
    PASTED = 4
    """The question handed back."""
    AT_ODDS = 8
    """A trusted reader's level is far from what the grades alone suggest."""
    UNLIKE_GRADED = 16
    """Next to none of its wording is in a graded answer, and no reader has marked it."""
    FINE_LINE = 32
    """On this question, answers that are nearly the same have often been graded differently."""


def is_suspect(flags: Ints, levels: Ints) -> Flags:
    """Whether the learner asks for a person to read it before any other."""
    odd = Flag.OFF_TOPIC | Flag.WORD_HEAP | Flag.PASTED
    return np.asarray((flags & Flag.AT_ODDS.value > 0) | ((levels > 0) & (flags & odd.value > 0)))


class Oddness:
    """The flags that need no grade."""

    def __init__(
        self, vocabulary: Vocabulary, hints: Hints, of_hints: Evidence, recipe: Recipe
    ) -> None:
        self._vocabulary, self._recipe = vocabulary, recipe
        self._question = of_hints.held["phrases"].by_text[[0]] if hints.question.strip() else None
        holders = vocabulary.ngrams["phrases"].texts_holding
        half = 1 + recipe.rare_share * len(vocabulary.answers)
        self._uses = [n / (n + half) for n in (holders, np.maximum(holders - 1, 0))]
        self._least_usual = -np.inf
        if len(vocabulary.answers) >= _FEWEST_ANSWERS:
            usual = self._usualness(vocabulary.answers)
            deviation = np.median(np.abs(usual - np.median(usual))) / _MAD_PER_DEVIATION
            spread = max(float(deviation), 2 * recipe.least_spread)
            self._least_usual = float(np.median(usual)) - recipe.off_topic_from * spread

    def of(self, texts: Evidence) -> Ints:
        flags = Flag.OFF_TOPIC * (self._usualness(texts) < self._least_usual)
        flags |= Flag.WORD_HEAP * (texts.word_order < -self._recipe.heap_from)
        if self._question is not None:
            held, share = texts.held["phrases"], self._recipe.pasted_from
            shared = (held.by_text @ self._question.T.astype(np.int32)).toarray()[:, 0]
            least = min(_FEWEST_PASTED_NGRAMS, share * self._question.nnz)
            flags |= Flag.PASTED * (shared > np.maximum(share * held.sizes, least))
        return np.asarray(flags)

    def _usualness(self, texts: Evidence) -> Floats:
        """How widely other answers use its n-grams, plus its cosine to their mean meaning."""
        held, mean = texts.held["phrases"], self._vocabulary.mean_embedding
        used, by_others = (held.by_text @ use for use in self._uses)
        sizes = np.maximum(held.sizes, 1)
        centrality = texts.embeddings @ mean / max(float(np.linalg.norm(mean)), 1e-6)
        return np.asarray(np.where(texts.in_class, by_others, used) / sizes + centrality)


def fine_line_share(texts: Sequence[str], levels: Ints, recipe: Recipe) -> float:
    """The share of the latest graded answers that have a near-copy at another level.

    That is how often likeness misleads here: "15 m/s" beside "1.5 m/s", or "less" beside "more".
    """
    texts, levels = texts[-_MOST_COMPARED:], levels[-_MOST_COMPARED:]
    short = [at for at, text in enumerate(texts) if len(text) <= _LONGEST_COMPARED]
    compared = [texts[at].lower() for at in short]
    near = process.cdist(compared, compared, scorer=Indel.normalized_similarity) >= recipe.copy_from
    return float(
        (near & (levels[short, None] != levels[short])).any(axis=1).sum() / max(len(texts), 1)
    )
