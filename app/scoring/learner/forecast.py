"""The model's own estimate of how many of its marks are right. Only an audit proves it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import NORMAL_95TH_PERCENTILE, Ints
from app.scoring.learner.model import Model
from app.scoring.learner.ticks import Ticker

# Fitted to the forecast's errors in replays of graded classes; see `forecast`.
_MISFIT, _MISFIT_DECAY = 0.29, 0.27
# One learner forecasts every prompt, so part of its error is the same on all of them.
_CORRELATION_OF_PROMPTS = 0.5


@dataclass(frozen=True)
class Forecast:
    """The share of the ungraded responses whose mark is right, with a 90% range."""

    expected: float
    low: float
    high: float


_NOTHING_UNGRADED = Forecast(1.0, 1.0, 1.0)


def forecast(model: Model | Ticker, without: Ints | None = None) -> Forecast:
    """The mean confidence p over the ungraded responses; all 1 when there are none.

        variance = sum(w^2 c (1 - c)) + (0.29 (p (1 - p))^0.25 / (n + 2)^0.27)^2

    w is a row's share of those responses, c its confidence, and n the count of grades. The first
    term is the luck of which marks are wrong; the second is how far the confidences may be off.
    `without` has rows that something else marks.
    """
    counts = model.pool.counts.astype(np.float64)
    counts[model.rows if without is None else np.append(model.rows, without)] = 0
    if not counts.any():
        return _NOTHING_UNGRADED
    shares, confidence = counts / counts.sum(), model.predict().confidence
    expected = float(shares @ confidence)
    luck = shares**2 @ (confidence * (1 - confidence))
    misfit = _MISFIT * (expected * (1 - expected)) ** 0.25 / (len(model.rows) + 2) ** _MISFIT_DECAY
    margin = NORMAL_95TH_PERCENTILE * float(np.sqrt(luck + misfit**2))
    return Forecast(expected, max(expected - margin, 0.0), min(expected + margin, 1.0))


def combine(forecasts: Sequence[Forecast], weights: Sequence[float]) -> Forecast:
    """Several prompts' forecasts as one, each weighted by its ungraded responses."""
    if len(forecasts) != len(weights):
        raise ValueError(f"need one weight a forecast: {len(weights)}, {len(forecasts)}")
    if not sum(weights):
        return _NOTHING_UNGRADED
    shares = np.array(weights) / sum(weights)
    expected = min(float(shares @ [each.expected for each in forecasts]), 1.0)
    margins = shares * [
        [each.expected - each.low for each in forecasts],
        [each.high - each.expected for each in forecasts],
    ]
    together, apart = margins.sum(axis=1) ** 2, (margins**2).sum(axis=1)
    below, above = np.sqrt(apart + _CORRELATION_OF_PROMPTS * (together - apart)).tolist()
    return Forecast(expected, max(expected - below, 0.0), min(expected + above, 1.0))
