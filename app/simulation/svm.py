"""Horbach and Palmer's learner (BEA 2016): a linear SVM for each pair of levels, with C = 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC

from app.scoring.arrays import Floats, Ints
from app.simulation.svm_pool import SvmPool
from app.simulation.svm_probabilities import couple, fit_sigmoids


class SvmModel:
    """The SVM trained on `levels` for `rows` of the pool. It takes the levels as unordered."""

    def __init__(self, pool: SvmPool, rows: Ints, levels: Ints, points: Ints) -> None:
        self.pool, self.rows, self.levels, self.points = pool, rows, levels, points
        self.seen = np.unique(levels)
        self.pairs = np.triu_indices(len(self.seen), 1)

    @property
    def ready(self) -> bool:
        return len(self.rows) > 0

    def predict(self, rows: Ints | None = None) -> "SvmPrediction":
        return SvmPrediction(self, self._outputs if rows is None else self._outputs[:, rows])

    @cached_property
    def sigmoids(self) -> tuple[Floats, Floats]:
        """Fitted to the training outputs, as three grades allow no cross-validation."""
        first, second = (self.levels == self.seen[side, None] for side in self.pairs)
        return fit_sigmoids(self._outputs[:, self.rows], first.astype(np.float64) - second)

    @cached_property
    def _outputs(self) -> Floats:
        """Pairs of levels by the pool's rows; positive favours the pair's lower level."""
        if len(self.seen) < 2:
            return np.empty((0, len(self.pool.counts)))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(kernel="precomputed")
            svm.fit(self.pool.products(self.rows, self.rows), self.levels)
        # SVC's own predict would want a copy of the kernel and takes several times as long.
        # dual_coef_ has a row for each other class; with two classes its sign is reversed.
        class_of = np.repeat(np.arange(len(self.seen)), svm.n_support_)
        first, second = self.pairs
        weights = np.where(class_of == first[:, None], svm.dual_coef_[second - 1], 0)
        weights += np.where(class_of == second[:, None], svm.dual_coef_[first], 0)
        outputs = self.pool.weighted_products(weights, self.rows[svm.support_])
        return np.asarray((outputs + svm.intercept_[:, None]) * (-1 if len(first) == 1 else 1))


@dataclass(frozen=True)
class SvmPrediction:
    """Worked out on demand, since most strategies never ask for probabilities."""

    model: SvmModel
    outputs: Floats

    @property
    def levels(self) -> Ints:
        """The level that wins the most pairs, the lowest in a tie."""
        first, second = self.model.pairs
        ballots = np.eye(len(self.model.seen))
        lower_wins = self.outputs.T > 0
        votes = lower_wins @ ballots[first] + ~lower_wins @ ballots[second]
        return np.asarray(self.model.seen[votes.argmax(axis=1)])

    @property
    def probabilities(self) -> Floats:
        """Rows by the scale's levels; zero for a level that no grade has shown."""
        seen = self.model.seen
        chances = np.zeros((self.outputs.shape[1], len(self.model.points)))
        if len(seen) < 2:
            chances[:, seen] = 1
        else:
            slope, offset = self.model.sigmoids
            first_wins = expit(slope[:, None] * self.outputs + offset[:, None])
            chances[:, seen] = couple(first_wins, len(seen))
        return chances
