"""How the forecast rose as the grades came in, and what more grades should add."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from app.scoring.learner.forecast import Forecast, forecast
from app.scoring.learner.model import Model
from app.scoring.learner.regression import earliest_landmarks

_CURVE_POINTS = 12
# The share wrong falls as grades^-rate: quickly on easy prompts, slowly where graders also differ.
_SHARES_WRONG, _USUAL_RATES = (0.05, 0.3), (0.4, 0.22)
# About as much as a curve from 10 to 300 grades, whose points share their errors.
_USUAL_RATE_WEIGHT = 10.0
_FEWEST_GRADES_FOR_A_TREND = 10


class CurvePoint(NamedTuple):
    grades: int
    forecast: Forecast


def learning_curve(model: Model) -> list[CurvePoint]:
    """The forecast after a dozen prefixes of the grades, leaving out those too short to mark.

    The last prefix is all of them. With more grades than the model takes exactly, the others stop
    where they would need kernel columns of their own.
    """
    pool, rows = model.pool, model.rows
    span = len(rows) if len(rows) <= pool.max_basis else earliest_landmarks(pool.max_basis)
    prefixes = np.ceil(np.linspace(0, 1, _CURVE_POINTS + 1)[1:] ** 2 * span).astype(np.int64)
    sizes = np.setdiff1d(prefixes, [len(rows)])
    earlier = (model.earlier(size) for size in sizes)
    return [
        CurvePoint(len(one.rows), forecast(one)) for one in chain(earlier, [model]) if one.ready
    ]


def expected_gain(curve: Sequence[CurvePoint], more: int) -> float:
    """The rise in the share of the ungraded responses marked right, after `more` grades.

        gain = wrong x (1 - (1 + more / grades)^-rate)

    at the curve's last point. With no curve yet, everything is still wrong.
    """
    if more <= 0:
        return 0.0
    grades, wrong = (max(curve[-1].grades, 1), 1 - curve[-1].forecast.expected) if curve else (1, 1)
    return float(wrong * (1 - (1 + more / grades) ** -_rate(curve, wrong)))


def _rate(curve: Sequence[CurvePoint], wrong: float) -> float:
    """The usual rate, drawn towards the curve's own the more widely its points are spread."""
    usual = float(np.interp(wrong, _SHARES_WRONG, _USUAL_RATES))
    trend = [point for point in curve if point.grades >= _FEWEST_GRADES_FOR_A_TREND]
    if len(trend) < 2:
        return usual
    grades = np.log([point.grades for point in trend])
    grades -= grades.mean()
    errors = np.log([max(1 - point.forecast.expected, 1e-4) for point in trend])
    rate = (_USUAL_RATE_WEIGHT * usual - grades @ errors) / (_USUAL_RATE_WEIGHT + grades @ grades)
    return max(float(rate), 0.0)
