"""From the regression's estimates to a chance for each level. Texts are on the last axis.

It is fitted to the graded rows' held-out estimates, under priors that decide while grades are few.
"""

from collections.abc import Sequence

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.readings import Opinion
from app.scoring.learner.recipe import Recipe

_MAX_NEWTON_STEPS, _MAX_STEP, _CONVERGED = 30, 2.0, 0.1
_LEAST_CHANCE = 1e-4


def targets_of(levels: Ints, scale_size: int) -> Floats:
    """The place on the scale, then whether above each of its steps; all from -1/2 to 1/2."""
    above = levels > np.arange(scale_size - 1)[:, None]
    return np.asarray(np.vstack([levels / (scale_size - 1), above]) - 0.5)


class Steps:
    """A logistic curve for each step of the scale: is an answer above it?

    A curve reads two estimates: of the place on the whole scale, and of its own question, since
    what lifts an answer from 0 to 1 is often not what lifts it from 2 to 3.
    """

    def __init__(self, held_out: Floats, novelty: Floats, targets: Floats, recipe: Recipe) -> None:
        inputs, above = _inputs(held_out, novelty), targets[1:, None] > 0
        prior, spread = np.array(
            [(0, recipe.intercept_spread), recipe.place_slope, recipe.step_slope]
        ).T
        self._slopes = np.tile(prior, (len(inputs), 1, 1))
        for _ in range(_MAX_NEWTON_STEPS):
            chance = 1 / (1 + np.exp(-self._slopes @ inputs))
            gradient = (above - chance) @ inputs.mT - (self._slopes - prior) / spread**2
            curvature = (inputs * (chance * (1 - chance))) @ inputs.mT + np.diag(spread**-2)
            step = np.linalg.solve(curvature, gradient.mT).mT
            longest = np.abs(step).max(axis=2, keepdims=True)
            self._slopes += step / np.maximum(longest / _MAX_STEP, 1)
            if longest.max() < _CONVERGED:
                break

    def chances(self, estimates: Floats, novelty: Floats) -> Floats:
        """Levels by texts."""
        log_odds = (self._slopes @ _inputs(estimates, novelty))[:, 0]
        at_most = np.ones((len(log_odds) + 2, len(novelty)))
        at_most[0], at_most[1:-1] = 0, 1 / (1 + np.exp(log_odds.clip(max=50)))
        # The curves are fitted apart and can cross; sorting puts them back in order.
        if (crossed := (log_odds[1:] > log_odds[:-1]).any(axis=0)).any():
            at_most[:, crossed] = np.sort(at_most[:, crossed], axis=0)
        return at_most[1:] - at_most[:-1]


class Trust:
    """How far each reader is believed, beside the curves.

        log chance = (1 - discount) x the curves' + trust x the reader's + shift x place

    The discount counts as far as the reader is decided. Where several have read a text, their
    terms are averaged. Where none has, the curves stand.
    """

    def __init__(
        self, held_out: Floats, opinions: Sequence[Opinion], levels: Ints, recipe: Recipe
    ) -> None:
        start, inputs = _terms(held_out, opinions)
        priors = [recipe.trust, recipe.discount, (0, recipe.shift_spread)] * len(opinions)
        prior, spread = np.array(priors).T
        flat, graded = inputs.reshape(len(inputs), -1), (levels, np.arange(len(levels)))
        observed = inputs[:, *graded].sum(axis=1)

        def tried(weights: Floats) -> tuple[Floats, float]:
            chances = _normalised(start + (weights @ flat).reshape(start.shape))
            surprise = -np.log(chances[graded] + 1e-300).sum()
            return chances, surprise + np.sum(((weights - prior) / spread) ** 2) / 2

        self._weights, (chances, cost) = prior, tried(prior)
        for _ in range(_MAX_NEWTON_STEPS):
            weighted = inputs * chances
            expected = weighted.sum(axis=1)
            gradient = observed - expected.sum(axis=1) - (self._weights - prior) / spread**2
            curvature = weighted.reshape(flat.shape) @ flat.T - expected @ expected.T
            step = np.linalg.solve(curvature + np.diag(spread**-2), gradient)
            # A sure reader that is often wrong makes whole steps overshoot.
            while (after := tried(self._weights + step))[1] > cost + 1e-9:
                step /= 2
            self._weights, (chances, cost) = self._weights + step, after
            if gradient @ step < _CONVERGED**2:
                break
        self.in_each: Floats = self._weights[::3]

    def chances(self, of_curves: Floats, opinions: Sequence[Opinion]) -> Floats:
        start, inputs = _terms(of_curves, opinions)
        joined = _normalised(start + np.tensordot(self._weights, inputs, 1))
        return np.where(sum(one.counted for one in opinions), joined, of_curves)


def _inputs(estimates: Floats, novelty: Floats) -> Floats:
    """Steps by (1, the place less the step's own, the step's estimate) by texts.

    Log odds grow as the grades leave less of a text's variance open.
    """
    steps, sharpness = len(estimates) - 1, 1 / np.sqrt(novelty)
    inputs = np.empty((steps, 3, len(novelty)))
    inputs[:, 0] = sharpness
    inputs[:, 1] = (estimates[0] - ((np.arange(steps) + 0.5) / steps - 0.5)[:, None]) * sharpness
    inputs[:, 2] = estimates[1:] * sharpness
    return inputs


def _terms(of_curves: Floats, opinions: Sequence[Opinion]) -> tuple[Floats, Floats]:
    """The curves' log chances, and what each weight multiplies: weights by levels by texts."""
    start = np.log(of_curves + _LEAST_CHANCE)
    places = np.linspace(-0.5, 0.5, len(start))[:, None]
    readers = np.maximum(sum(one.counted for one in opinions), 1)
    terms = [
        term * (one.counted / readers)
        for one in opinions
        for term in (one.log_chances, -start * one.decided, places)
    ]
    return start, np.array(terms)


def _normalised(log_chances: Floats) -> Floats:
    chances = np.exp(log_chances - log_chances.max(axis=0))
    return np.asarray(chances / chances.sum(axis=0))
