"""Where on the scale a text is expected before any grade: the Gaussian process's prior mean.

Right answers resemble one another and the reference, and wrong ones go wrong each in its own way.
Twins count once.
"""

import numpy as np

from app.scoring.arrays import Floats
from app.scoring.learner.evidence import Evidence, Vocabulary
from app.scoring.learner.hints import Hints
from app.scoring.learner.recipe import Recipe

_MAX_DEVIATIONS = 2.5


class FirstGuess:
    """For the mark, and then for each rubric item, whose wording is its reference."""

    def __init__(
        self, vocabulary: Vocabulary, hints: Hints, of_hints: Evidence, recipe: Recipe
    ) -> None:
        """`of_hints` describes `hints.texts`."""
        self._vocabulary, self._hints, self._of_hints = vocabulary, hints, of_hints
        self._recipe, count = recipe, max(len(vocabulary.answers), 1)
        self._holders = vocabulary.ngrams["phrases"].texts_holding.astype(np.float64)
        wanted = of_hints.held["phrases"].by_text.astype(np.float64)
        if hints.question.strip():
            # Not 0: where the question offers a choice, a reference has no other words.
            wanted.data[np.isin(wanted.indices, wanted[[0]].indices)] = recipe.echo
        self._wanted, self._wanted_sizes = wanted.T.tocsr(), np.maximum(wanted.sum(axis=1), 1e-6)
        self._standards = []
        for likenesses in self._likenesses(vocabulary.answers):
            means = likenesses.sum(axis=1, keepdims=True) / count
            spreads = np.sqrt(((likenesses - means) ** 2).sum(axis=1, keepdims=True) / count)
            self._standards.append((means, np.maximum(spreads, recipe.least_spread)))

    def of(self, texts: Evidence) -> Floats:
        """Targets by texts: how far above the average, as a share of the scale."""
        deviations = [
            ((likenesses - means) / spreads).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS).sum(axis=0)
            for likenesses, (means, spreads) in zip(
                self._likenesses(texts), self._standards, strict=True
            )
        ]
        return np.asarray(
            np.maximum(self._recipe.guess * np.array(deviations), self._recipe.lowest_guess)
        )

    def _likenesses(self, texts: Evidence) -> list[Floats]:
        """For each target, the signs of a good answer by texts."""
        hints, to_class = self._hints, self._to_class(texts)
        to_hint = dict(zip(hints.texts, self._to_hints(texts), strict=True))
        # An answer that only repeats the question is near the reference too.
        echo = [-to_hint[hints.question][1:]] if hints.question in to_hint else []

        def signs(references: tuple[str, ...]) -> list[Floats]:
            to_each = [to_hint[text] for text in references if text in to_hint]
            return [to_class, np.max(to_each, axis=0), *echo] if to_each else [to_class]

        descriptions = hints.level_descriptions
        directions = zip(np.linspace(-1, 1, len(descriptions)), descriptions, strict=True)
        leanings = [way * to_hint[text] for way, text in directions if text in to_hint]
        of_mark = signs(hints.references)
        if leanings:
            of_mark.append(np.sum(leanings, axis=0).mean(axis=0))
        return [np.vstack(each) for each in (of_mark, *(signs((item,)) for item in hints.items))]

    def _to_class(self, texts: Evidence) -> Floats:
        """The share of the other answers' wording that each holds, and its nearness to them."""
        ngrams, answers = self._vocabulary.ngrams["phrases"], len(self._vocabulary.answers)
        held, own = texts.held["phrases"].by_text, texts.in_class
        others = np.maximum(answers - own, 1)
        shared = held @ self._holders - own * np.diff(held.indptr)
        usual_size = max(ngrams.by_text.nnz / max(answers, 1), 1)
        near = texts.embeddings @ self._vocabulary.mean_embedding * answers
        near -= own * np.einsum("ij,ij->i", texts.embeddings, texts.embeddings)
        return np.asarray(np.stack([shared / usual_size, near]) / others)

    def _to_hints(self, texts: Evidence) -> Floats:
        """Hints by (the share of its wording that is held, nearness) by texts."""
        shared = (texts.held["phrases"].by_text @ self._wanted).toarray().T
        wording = shared / self._wanted_sizes[:, None]
        return np.stack([wording, self._of_hints.embeddings @ texts.embeddings.T], axis=1)
