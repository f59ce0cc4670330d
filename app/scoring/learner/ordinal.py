"""From the regression's estimates to a chance for each level: a logistic curve at each step.

Step k asks whether an answer is above level k. Its curve reads two estimates: of the answer's
place on the whole scale, and of that question alone, since what lifts an answer from 0 to 1 is
often not what lifts it from 2 to 3.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from app.scoring.arrays import Floats, Ints

# A normal prior on each curve's intercept and two slopes, which decides while grades are few.
PRIOR_MEAN = np.array([0.0, 5.5, 2.7])
PRIOR_PRECISION = np.array([1.5, 1.5, 2.0])

_MAX_NEWTON_STEPS = 30
_MAX_STEP = 2.0
_CONVERGED = 1e-2


def targets_of(levels: Ints, scale_size: int) -> Floats:
    """Rows by: the place on the scale, then whether above each step; all from -1/2 to 1/2."""
    above = levels[:, None] > np.arange(scale_size - 1)
    return np.asarray(np.column_stack([levels / (scale_size - 1), above]) - 0.5)


@dataclass(frozen=True)
class Steps:
    coefficients: Floats
    """Steps by: the intercept and the two slopes."""

    def probabilities(self, estimates: Floats, sharpness: Floats) -> Floats:
        """Rows by levels, from estimates of `targets_of` and a factor on each row's log odds."""
        log_odds = (self.coefficients[:, None, :] @ _inputs(estimates, sharpness))[:, 0]
        at_most = np.ones((len(log_odds) + 2, len(estimates)))
        at_most[0], at_most[1:-1] = 0, expit(-log_odds)
        # The curves are fitted apart and can cross; sorting puts them back in order.
        crossed = (log_odds[1:] > log_odds[:-1]).any(axis=0)
        at_most[:, crossed] = np.sort(at_most[:, crossed], axis=0)
        return np.diff(at_most, axis=0).T


def fit_steps(held_out: Floats, sharpness: Floats, targets: Floats) -> Steps:
    """The most probable curves, by Newton's method on all steps at once."""
    inputs, above = _inputs(held_out, sharpness), targets[:, 1:].T > 0
    coefficients = np.tile(PRIOR_MEAN, (len(inputs), 1))
    for _ in range(_MAX_NEWTON_STEPS):
        chance = expit(coefficients[:, None, :] @ inputs)
        gradient = (inputs * (above[:, None] - chance)).sum(axis=2)
        gradient -= PRIOR_PRECISION * (coefficients - PRIOR_MEAN)
        curvature = (inputs * (chance * (1 - chance))) @ inputs.transpose(0, 2, 1)
        step = np.linalg.solve(curvature + np.diag(PRIOR_PRECISION), gradient[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        coefficients += step / np.maximum(longest / _MAX_STEP, 1)
        if longest.max() < _CONVERGED:
            break
    return Steps(coefficients)


def _inputs(estimates: Floats, sharpness: Floats) -> Floats:
    """Steps by (1, the place less the step's own, the step's estimate) by rows."""
    steps = estimates.shape[1] - 1
    inputs = np.ones((steps, 3, len(estimates)))
    inputs[:, 1] = estimates[:, 0] - ((np.arange(steps) + 0.5) / steps - 0.5)[:, None]
    inputs[:, 2] = estimates[:, 1:].T
    return inputs * sharpness
