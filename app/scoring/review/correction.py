"""What a blind check says of the machine's chances, where it found more than they allowed for."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.review.external import normal_cuts

SURPRISE = 2.5
"""Standard deviations. Chances that are honest go that far in about 2% of checks."""
SUREST_CUT = 3.0
SHIFTS, STRETCHES = np.linspace(-6, 6, 49), np.geomspace(1, 8, 10)
PRIOR_SHIFT, PRIOR_LOG_STRETCH = 1.5, 0.7
OTHER_PROMPTS = 0.2
"""What an answer to another question counts for."""


@dataclass(frozen=True)
class Checked:
    """The sampled answers that a machine had marked, twins once."""

    prompt: Ints
    mark: Ints
    human: Ints
    probabilities: Floats
    by_key: Flags

    @property
    def is_surprising(self) -> bool:
        """More marks differ than the machine expected, or they differ more in one direction."""
        side = np.sign(np.arange(self.probabilities.shape[1]) - self.mark[:, None])
        found = np.sign(self.human - self.mark)

        def excess(values: Ints, seen: Ints) -> float:
            mean = (self.probabilities * values).sum(axis=1)
            variance = (self.probabilities * values**2).sum(axis=1) - mean**2
            return float((seen - mean).sum() / np.sqrt(variance.sum() + 1))

        return max(excess(side**2, found**2), abs(excess(side, found))) > SURPRISE

    def corrected(self, prompt: int, probabilities: Floats) -> Floats:
        """That prompt's chances, shifted and stretched as best explains the sample."""
        cuts = _cuts(self.probabilities)
        shift, stretch = (grid.reshape(-1, 1) for grid in np.meshgrid(SHIFTS, STRETCHES))
        low, high = (cuts[np.arange(len(cuts)), self.human + side] for side in (0, 1))
        chance = ndtr((high - shift) / stretch) - ndtr((low - shift) / stretch)
        fit = np.log(chance + 1e-9) @ np.where(self.prompt == prompt, 1, OTHER_PROMPTS)
        prior = (shift / PRIOR_SHIFT) ** 2 + (np.log(stretch) / PRIOR_LOG_STRETCH) ** 2
        best = np.argmax(fit - prior[:, 0] / 2)
        below = ndtr((_cuts(probabilities) - shift[best]) / stretch[best])
        return np.asarray(np.diff(below, axis=1))


def _cuts(probabilities: Floats) -> Floats:
    """Even a level that was ruled out keeps some chance."""
    possible = probabilities + ndtr(-SUREST_CUT)
    return normal_cuts(possible / possible.sum(axis=1, keepdims=True))
