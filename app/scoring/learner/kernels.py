"""The ways in which two texts can be alike. The pool's kernel is their sum.

Each is a function of dot products in one space, and of a few terms that each text has alone.
Each is positive semi-definite, and over the class its diagonal averages about its weight.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from app.scoring.arrays import Floats, Ints, Singles
from app.scoring.learner.evidence import Evidence, Kind, Vocabulary
from app.scoring.learner.recipe import Recipe

_TINY = np.float32(1e-6)


class Space(Protocol):
    def squares(self, texts: Evidence) -> Singles:
        """Each text's product with itself."""

    def towards(self, coefficients: Singles) -> Callable[[Evidence], Singles]:
        """Gives texts' products with this weighted sum of the answers."""

    def columns(self, rows: Ints) -> Singles:
        """Some answers' products with every answer, each rounded as if it were asked alone."""

    def against(self, rows: Ints) -> Callable[[Evidence], Singles]:
        """Gives some answers' products by texts."""


class NgramSpace:
    """An n-gram's weight follows from how many answers hold it. A new one counts as held once."""

    def __init__(self, vocabulary: Vocabulary, kind: Kind, weigh: Callable[[Ints], Floats]) -> None:
        self.ngrams, self._kind = vocabulary.ngrams[kind], kind
        weights = weigh(np.append(self.ngrams.texts_holding, 1).clip(min=1)).astype(np.float32)
        self.weights, self._unseen = weights[:-1], weights[-1]

    def squares(self, texts: Evidence) -> Singles:
        held = texts.held[self._kind]
        return np.asarray(held.by_text @ self.weights + held.unseen * self._unseen, np.float32)

    def towards(self, coefficients: Singles) -> Callable[[Evidence], Singles]:
        direction = self.weights * (self.ngrams.by_text.T @ coefficients)
        return lambda texts: np.asarray(texts.held[self._kind].by_text @ direction)

    def columns(self, rows: Ints) -> Singles:
        return self.ngrams.overlaps(rows, self.weights)

    def against(self, rows: Ints) -> Callable[[Evidence], Singles]:
        weighted = self.ngrams.by_text[rows].astype(np.float32)
        weighted.data = self.weights[weighted.indices]
        by_ngram = weighted.T.tocsr()
        return lambda texts: np.asarray((texts.held[self._kind].by_text @ by_ngram).toarray().T)


class MeaningSpace:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vectors = vocabulary.answers.embeddings

    def squares(self, texts: Evidence) -> Singles:
        return np.asarray(np.einsum("ij,ij->i", texts.embeddings, texts.embeddings))

    def towards(self, coefficients: Singles) -> Callable[[Evidence], Singles]:
        direction = coefficients @ self._vectors
        return lambda texts: texts.embeddings @ direction

    def columns(self, rows: Ints) -> Singles:
        # A stack of products with one vector. One product of matrices would round differently.
        return np.asarray(self._vectors @ self._vectors[rows, :, None])[:, :, 0]

    def against(self, rows: Ints) -> Callable[[Evidence], Singles]:
        vectors = self._vectors[rows]
        return lambda texts: vectors @ texts.embeddings.T


class Kernel(Protocol):
    def terms(self, texts: Evidence) -> Singles:
        """Terms by texts."""

    def value(self, products: Singles, a: Singles, b: Singles) -> Singles:
        """From two texts' product and the terms of each. All three broadcast."""


class Linear:
    """The product of scaled vectors, less their mean over the class."""

    def __init__(
        self, space: Space, answers: Evidence, scale: Callable[[Evidence], Singles], weight: float
    ) -> None:
        self._scale, count = scale, max(len(answers), 1)
        scales = scale(answers)
        self._with_mean = space.towards(scales / np.float32(count))
        self._mean_square = float(scales @ self._with_mean(answers)) / count
        mean_of_squares = float(scales**2 @ space.squares(answers)) / count
        # Where the answers are nearly the same, their differences are not blown up.
        variance = max(mean_of_squares - self._mean_square, mean_of_squares / 10, 1e-6)
        self.gain = np.float32(weight / variance)

    def terms(self, texts: Evidence) -> Singles:
        scales = self._scale(texts)
        return np.stack([scales, scales * self._with_mean(texts) - self._mean_square / 2])

    def value(self, products: Singles, a: Singles, b: Singles) -> Singles:
        return np.asarray(self.gain * (products * a[0] * b[0] - a[1] - b[1]))


class Copies:
    """The cube of the cosine, which is near zero except between near-copies."""

    def __init__(self, space: Space, weight: float) -> None:
        self._space, self._weight = space, np.float32(weight)

    def terms(self, texts: Evidence) -> Singles:
        return np.asarray(1 / np.sqrt(self._space.squares(texts)[None] + _TINY))

    def value(self, products: Singles, a: Singles, b: Singles) -> Singles:
        cosines = products * a[0] * b[0]
        return np.asarray(self._weight * cosines * cosines * cosines)


class Gaussian:
    """On the directions in which texts differ from the class's mean."""

    def __init__(self, space: Space, answers: Evidence, weight: float, sharpness: float) -> None:
        self._space, self._weight, self._sharpness = space, np.float32(weight), sharpness
        shares = np.full(len(answers), 1 / max(len(answers), 1), dtype=np.float32)
        self._with_mean = space.towards(shares)
        self._mean_square = shares @ self._with_mean(answers)

    def terms(self, texts: Evidence) -> Singles:
        offsets = self._with_mean(texts) - self._mean_square / 2
        squares = np.maximum(self._space.squares(texts) - 2 * offsets, 0)
        return np.stack([1 / np.sqrt(squares + np.float32(1e-3)), offsets])

    def value(self, products: Singles, a: Singles, b: Singles) -> Singles:
        cosines = (products - a[1] - b[1]) * a[0] * b[0]
        return np.asarray(self._weight * np.exp(self._sharpness * (cosines - 1)))


class Likeness:
    """The sum of the kernels, scaled so that its diagonal averages 1 over the class."""

    def __init__(self, vocabulary: Vocabulary, recipe: Recipe) -> None:
        answers = vocabulary.answers
        size = len(answers)

        def shrinking(sizes: Callable[[Evidence], Singles]) -> Callable[[Evidence], Singles]:
            """So that one essay cannot swamp the rest."""
            longest = recipe.longest * max(float(np.median(sizes(answers))) if size else 1, 1)
            return lambda texts: np.sqrt(longest / np.maximum(sizes(texts), longest))

        # Not divided by length: saying more of the right things pays. Rare ones teach little.
        phrases = NgramSpace(
            vocabulary, "phrases", lambda n: n / (n + 1 + recipe.rare_share * size)
        )
        # A TF-IDF cosine, which notices digits, signs and misspelt rare words.
        spelling = NgramSpace(
            vocabulary, "spelling", lambda n: (1 + np.log((1 + size) / (1 + n))) ** 2
        )
        stems = NgramSpace(vocabulary, "stems", lambda n: np.ones(len(n)))
        self._linear = {
            phrases: Linear(phrases, answers, shrinking(phrases.squares), recipe.phrases),
            spelling: Linear(
                spelling,
                answers,
                lambda texts: (spelling.squares(texts) + _TINY) ** -0.5,
                recipe.spelling,
            ),
        }
        self._kernels: list[tuple[Space, Kernel]] = [
            *self._linear.items(),
            (stems, Copies(stems, recipe.copies)),
        ]
        if answers.embeddings.size:
            meaning, shrunk = MeaningSpace(vocabulary), shrinking(lambda texts: texts.lengths)
            linear = Linear(
                meaning,
                answers,
                lambda texts: np.sqrt(texts.lengths) * shrunk(texts),
                recipe.meaning / 2,
            )
            near = Gaussian(meaning, answers, recipe.meaning / 2, recipe.meaning_sharpness)
            self._kernels += [(meaning, linear), (meaning, near)]
        self._terms = [kernel.terms(answers) for _, kernel in self._kernels]
        self._gain = np.float32(1)
        self._gain = np.float32(max(size, 1) / max(self.diagonal(answers).sum(), 1e-6))

    @property
    def nbytes(self) -> int:
        ngrams = sum(8 * len(space.weights) for space in self._linear)
        return ngrams + sum(terms.nbytes for terms in self._terms)

    def diagonal(self, texts: Evidence) -> Floats:
        terms = [kernel.terms(texts) for _, kernel in self._kernels]
        summed = self._sum(lambda space: space.squares(texts), terms, terms)
        return np.maximum(summed, 1e-9, dtype=np.float64)

    def columns(self, rows: Ints) -> Singles:
        """Some answers' values with every answer."""
        own = [terms[:, rows, None] for terms in self._terms]
        return self._sum(lambda space: space.columns(rows), own, self._terms)

    def against(self, rows: Ints) -> Callable[[Evidence], Singles]:
        """Gives some answers' values by texts, at a cost that follows the texts' length."""
        own = [terms[:, rows, None] for terms in self._terms]
        products = {space: space.against(rows) for space in dict(self._kernels)}

        def values(texts: Evidence) -> Singles:
            theirs = [kernel.terms(texts) for _, kernel in self._kernels]
            return self._sum(lambda space: products[space](texts), own, theirs)

        return values

    def ngram_effects(self, row: int, basis: Ints, coefficients: Floats) -> list[Singles]:
        """For phrases, then spelling: what each n-gram adds to `row`'s estimate."""
        effects = []
        for (space, kernel), (scales, *_) in zip(self._linear.items(), self._terms, strict=False):
            pull = space.ngrams.by_text[basis].T @ (coefficients * scales[basis])
            typical = space.ngrams.texts_holding * scales.mean() / len(scales)
            gain = self._gain * kernel.gain * scales[row]
            effects.append(gain * space.weights * (pull - coefficients.sum() * typical))
        return effects

    def _sum(
        self, product: Callable[[Space], Singles], a: list[Singles], b: list[Singles]
    ) -> Singles:
        products = {space: product(space) for space in dict(self._kernels)}
        values = [
            kernel.value(products[space], of_a, of_b)
            for (space, kernel), of_a, of_b in zip(self._kernels, a, b, strict=True)
        ]
        return self._gain * sum(values[1:], start=values[0])
