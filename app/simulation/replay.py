"""Plays the teacher: grades what a method asks for, and measures the marks after each batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.model import Model
from app.scoring.learner.pool import Pool
from app.scoring.metrics import exact_agreement, linear_kappa, quadratic_kappa
from app.simulation.graded_file import BLANK
from app.simulation.learners import choose, ticker_for, train
from app.simulation.plan import Batches, Method
from app.simulation.svm import SvmModel
from app.simulation.svm_pool import SvmPool
from app.simulation.trial import Trial


@dataclass(frozen=True)
class Stop:
    """How the measured responses' marks compare with the file's after so many grades."""

    grades: int
    graded_per_level: list[int]
    measured: int
    gives_marks: bool
    agreement: float | None
    linear_kappa: float | None
    quadratic_kappa: float | None
    left_to_model: int
    """Responses that no grade, twin or rule has settled."""
    right_by_model: int
    ticks_by_model: int = 0
    """Ticked or not: one for each rubric item of each response that is left to the model."""
    right_ticks: int = 0


def replay(trial: Trial, pool: Pool | SvmPool, method: Method, most_grades: int) -> list[Stop]:
    return [_measure(trial, model) for model in _models(trial, pool, method, most_grades)]


def _models(
    trial: Trial, pool: Pool | SvmPool, method: Method, most_grades: int
) -> Iterator[Model | SvmModel]:
    last = min(most_grades, int(trial.gradable.sum()))
    rows = trial.seed_rows(method.seeds)[:last]
    model = seeded = train(pool, trial, rows)
    if len(rows):
        yield model
    while (grades := len(model.rows)) < last:
        start = seeded if method.batches is Batches.AFRESH else model
        available = trial.gradable
        available[start.rows] = False
        count = min(method.batches.next_stop(grades), last) - len(start.rows)
        rng = np.random.default_rng([trial.seed, grades])
        rows = np.concatenate(
            [start.rows, choose(start, trial, method.strategy, available, count, rng)]
        )
        model = train(pool, trial, rows)
        yield model


def _measure(trial: Trial, model: Model | SvmModel) -> Stop:
    row_marks = np.full(len(trial.texts), NO_LEVEL)
    ticker = ticker_for(model, trial)
    ticker = ticker if ticker and ticker.ready else None
    if (marker := ticker or model).ready:
        row_marks[:] = marker.predict().levels
    row_marks[model.rows] = model.levels
    rows, truth, points = trial.measured_rows, trial.measured_levels, trial.prompt.points
    marks = np.where(rows == BLANK, 0, row_marks[rows])
    by_model = (rows != BLANK) & ~np.isin(rows, model.rows)
    # An answer with no mark yet is wrong. Kappa needs a number, so there it earns the lowest.
    given = points[np.maximum(marks, 0)]
    same_ticks = np.zeros(0, bool)
    if ticker and trial.measured_ticks is not None:
        same_ticks = ticker.predict().ticks[rows[by_model]] == trial.measured_ticks[by_model]
    return Stop(
        grades=len(model.rows),
        graded_per_level=np.bincount(model.levels, minlength=len(points)).tolist(),
        measured=len(rows),
        gives_marks=marker.ready,
        agreement=exact_agreement(truth, marks),
        linear_kappa=linear_kappa(points[truth], given),
        quadratic_kappa=quadratic_kappa(points[truth], given),
        left_to_model=int(by_model.sum()),
        right_by_model=int((by_model & (marks == truth)).sum()),
        ticks_by_model=same_ticks.size,
        right_ticks=int(same_ticks.sum()),
    )
