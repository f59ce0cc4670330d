"""A second pass that gives more weight to the few word parts that seem to decide the marks.

They are chosen by the first pass's estimates for the whole class, not by the grades alone, so
that a part which only happens to be in two graded answers is not taken for the key.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.regression import Regression
from app.scoring.text.features import Ngrams, Singles

FEWEST_GRADES = 4

_KEY_PARTS = 90
# Of their linear kernel, beside the pool's, whose weight is 1.
_WEIGHT = 0.15
_RAREST_SHARE, _COMMONEST_SHARE = 0.02, 0.99
_MAX_WITNESSES = 1_000


@dataclass(frozen=True)
class Emphasis:
    keys: Ints
    """Columns of the word parts' n-grams."""
    effects: Floats
    """Keys by targets: what holding each adds to an estimate."""
    shifts: Floats
    """The pool's rows by targets: those effects summed, less the average answer's."""
    regression: Regression
    """Of what the effects leave unexplained."""


class WordParts:
    """Which answers hold each of the character n-grams that a fair share of them use."""

    def __init__(self, ngrams: Ngrams, alignment: Singles) -> None:
        """An answer's parts count by its `alignment`, which is 0 where it denies them."""
        self.ngrams, self.alignment = ngrams, alignment
        answers = ngrams.by_text.shape[0]
        self.witnesses = np.linspace(0, answers - 1, min(answers, _MAX_WITNESSES)).astype(np.int64)
        """The rows that stand for the class when the keys are chosen."""
        held = ngrams.by_text[self.witnesses]
        holders = held.sum(axis=0)
        shares = holders / max(len(self.witnesses), 1)
        self._common = np.flatnonzero(
            (holders > 1) & (shares >= _RAREST_SHARE) & (shares < _COMMONEST_SHARE)
        )
        self._shares = shares[self._common]
        self._holders = sparse.csr_array(held[:, self._common].T, dtype=np.float32)

    @property
    def nbytes(self) -> int:
        return int(self.ngrams.nbytes + 8 * self._holders.nnz + 24 * len(self._common))

    def emphasise(self, first: Regression, rows: Ints, places: Floats) -> Emphasis:
        """From the exact regression on the graded `rows`, and the witnesses' places by it."""
        keys, scales = self._keys(places.clip(-0.5, 0.5))
        held = self.ngrams.by_ngram[:, self._common[keys]].T.toarray().astype(np.float32)
        graded = (held[:, rows].T - self._shares[keys]) * scales * self.alignment[rows, None]
        slopes, regression = first.with_features(graded.astype(np.float32))
        effects = slopes * scales[:, None]
        shifts = (effects.T.astype(np.float32) @ held).T - self._shares[keys] @ effects
        return Emphasis(self._common[keys], effects, shifts * self.alignment[:, None], regression)

    def _keys(self, places: Floats) -> tuple[Ints, Floats]:
        """The common parts that go most with higher places, and the scale of each as a feature."""
        centred: Singles = (places - places.mean()).astype(np.float32)
        variances = self._shares * (1 - self._shares)
        # Only parts that raise a mark: there are few ways to be right, and many to be wrong.
        strengths = np.maximum(self._holders @ centred, 0) ** 2 / variances
        if len(strengths) > _KEY_PARTS:
            # Measured from the best that is left out, so that ties at the edge do not matter.
            strengths -= np.partition(strengths, -_KEY_PARTS - 1)[-_KEY_PARTS - 1]
        keys = np.flatnonzero(strengths > 0)
        total = max(strengths[keys] @ variances[keys], 1e-6)
        return keys, np.sqrt(_WEIGHT * strengths[keys] / total)
