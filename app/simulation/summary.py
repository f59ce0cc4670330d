"""Boils a method's replays down to curves and error reductions, for each prompt and for all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats
from app.simulation.curves import (
    Estimate,
    curves,
    mean_of_known,
    papers_reduction,
    pooled_reduction,
)
from app.simulation.plan import Method
from app.simulation.replay import Stop
from app.simulation.runner import Replays

PAPERS_GRADES = 300
DIGITS = 4


@dataclass(frozen=True)
class Curve:
    """Means over the runs, an entry for each number of `grades` a prompt."""

    grades: list[int]
    total_grades: list[int]
    """Over all prompts: less than `grades` times their number once some have run out."""
    agreement: list[float]
    agreement_in_worst_run: list[float]
    agreement_in_best_run: list[float]
    model_agreement: list[float | None]
    """On the responses left to the model."""
    tick_agreement: list[float | None]
    """Of its ticks on those, where there is a rubric."""
    linear_kappa: list[float | None]
    quadratic_kappa: list[float | None]


@dataclass(frozen=True)
class PromptOutcome:
    prompt: str
    error_reduction: Estimate
    curve: Curve
    level_shares: list[list[float | None]]
    """For each level, its share of the grades so far, along the curve."""


@dataclass(frozen=True)
class Outcome:
    name: str
    method: Method
    error_reduction: Estimate
    curve: Curve
    by_prompt: list[PromptOutcome]


def summarise(
    method: Method,
    replays: Replays,
    baseline: Replays,
    names: Sequence[str],
    *,
    held_out: bool,
) -> Outcome:
    by_prompt = [
        PromptOutcome(name, _reduction([base], [runs], held_out), _curve([runs]), _shares(runs))
        for name, runs, base in zip(names, replays, baseline, strict=True)
    ]
    reduction = _reduction(baseline, replays, held_out)
    return Outcome(method.name, method, reduction, _curve(replays), by_prompt)


def _reduction(baseline: Replays, replays: Replays, held_out: bool) -> Estimate:
    if held_out:
        before, after = (
            curves(one, lambda stop: stop.linear_kappa)[..., :PAPERS_GRADES]
            for one in (baseline, replays)
        )
        return papers_reduction(before, after)
    return pooled_reduction(_wrong_marks(baseline), _wrong_marks(replays))


def _wrong_marks(replays: Replays) -> Floats:
    """Unknown while the model declines to mark, which would otherwise swamp a small class."""
    right = curves(replays, lambda stop: stop.agreement if stop.gives_marks else None)
    return np.asarray((1 - right) * _measured(replays))


def _measured(replays: Replays) -> Floats:
    return np.array([[[stops[0].measured] for stops in runs] for runs in replays], dtype=np.float64)


def _grades(replays: Replays) -> list[int]:
    """Where any replay stopped, from the first point that all of them had reached."""
    every = [stops for runs in replays for stops in runs]
    first = max(stops[0].grades for stops in every)
    return sorted({stop.grades for stops in every for stop in stops if stop.grades >= first})


def _curve(replays: Replays) -> Curve:
    grades = _grades(replays)
    at = np.subtract(grades, 1)
    sizes = _measured(replays)
    by_run = (curves(replays, lambda stop: stop.agreement) * sizes).sum(axis=0) / sizes.sum(axis=0)
    total = curves(replays, lambda stop: stop.grades).sum(axis=0).mean(axis=0)
    right = curves(replays, lambda stop: stop.right_by_model).sum(axis=(0, 1))
    left = curves(replays, lambda stop: stop.left_to_model).sum(axis=(0, 1))
    ticks = curves(replays, lambda stop: stop.ticks_by_model).sum(axis=(0, 1))
    right_ticks = curves(replays, lambda stop: stop.right_ticks).sum(axis=(0, 1))
    linear = mean_of_known(curves(replays, lambda stop: stop.linear_kappa), axis=1)
    quadratic = mean_of_known(curves(replays, lambda stop: stop.quadratic_kappa), axis=1)
    return Curve(
        grades=grades,
        total_grades=[round(count) for count in total[at]],
        agreement=by_run.mean(axis=0)[at].round(DIGITS).tolist(),
        agreement_in_worst_run=by_run.min(axis=0)[at].round(DIGITS).tolist(),
        agreement_in_best_run=by_run.max(axis=0)[at].round(DIGITS).tolist(),
        model_agreement=_listed((right / np.where(left > 0, left, np.nan))[at]),
        tick_agreement=_listed((right_ticks / np.where(ticks > 0, ticks, np.nan))[at]),
        linear_kappa=_listed(mean_of_known(linear, axis=0)[at]),
        quadratic_kappa=_listed(mean_of_known(quadratic, axis=0)[at]),
    )


def _shares(runs: list[list[Stop]]) -> list[list[float | None]]:
    at = np.subtract(_grades([runs]), 1)

    def share(level: int) -> Floats:
        by_run = curves([runs], lambda stop: stop.graded_per_level[level] / stop.grades)[0]
        return np.asarray(by_run.mean(axis=0)[at])

    return [_listed(share(level)) for level in range(len(runs[0][0].graded_per_level))]


def _listed(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else round(float(value), DIGITS) for value in values]
