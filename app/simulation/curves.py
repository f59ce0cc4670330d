"""Learning curves as arrays, and how much of one method's error another removes.

An array is prompts by runs by numbers of grades, from 1. Between stops it follows a straight
line. It is NaN before a replay's first stop, and level after its last.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats
from app.scoring.metrics import error_reduction
from app.simulation.replay import Stop
from app.simulation.runner import Replays


@dataclass(frozen=True)
class Estimate:
    value: float | None
    standard_error: float | None
    """Over the runs: what another draw of seeds and split would change. None for a single run."""


def curves(replays: Replays, measure: Callable[[Stop], float | None]) -> Floats:
    grades = np.arange(1, max(stops[-1].grades for runs in replays for stops in runs) + 1)

    def curve(stops: list[Stop]) -> Floats:
        values = np.array([measure(stop) for stop in stops], dtype=np.float64)
        return np.interp(grades, [stop.grades for stop in stops], values, left=np.nan)

    return np.array([[curve(stops) for stops in runs] for runs in replays])


def mean_of_known(values: Floats, axis: int | None = None) -> Floats:
    """The mean without NaNs; NaN, and no warning, where there is nothing else."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))


def papers_reduction(baseline: Floats, method: Floats) -> Estimate:
    """Horbach and Palmer's measure: the mean over prompts and grades of the share of error removed.

    Each prompt's curves are first averaged over the runs.
    """

    def statistic(before: Floats, after: Floats) -> float:
        by_prompt = [error_reduction(*pair) for pair in zip(before, after, strict=True)]
        return float(mean_of_known(np.array(by_prompt, dtype=np.float64)))

    return _jackknife(statistic, baseline, method)


def pooled_reduction(baseline_errors: Floats, method_errors: Floats) -> Estimate:
    """The share removed of the errors summed over prompts and grades, where both are known.

    The paper's ratios swing wildly as a pool runs out and the error nears zero; this does not.
    """

    def statistic(before: Floats, after: Floats) -> float:
        return float(1 - np.nansum(after) / np.nansum(before)) if np.nansum(before) else np.nan

    unknown = np.isnan(baseline_errors + method_errors)
    paired = (np.where(unknown, np.nan, errors) for errors in (baseline_errors, method_errors))
    return _jackknife(statistic, *paired)


def _jackknife(
    statistic: Callable[[Floats, Floats], float], baseline: Floats, method: Floats
) -> Estimate:
    """Leaves out each run in turn, from both methods, since they share its seeds and split."""

    def without(left_out: list[int]) -> float:
        means = (mean_of_known(np.delete(one, left_out, axis=1), 1) for one in (baseline, method))
        return statistic(*means)

    runs = baseline.shape[1]
    value = without([])
    error = np.sqrt((runs - 1) * np.var([without([run]) for run in range(runs)]))
    return Estimate(*(None if np.isnan(figure) else float(figure) for figure in (value, error)))
