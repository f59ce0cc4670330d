"""The review study: what a budget buys under each strategy, and whether the bounds hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter

from app.scoring.arrays import Floats, MarkTable, Source
from app.scoring.metrics import quadratic_kappa
from app.scoring.overall import Rule, overall
from app.scoring.review.planner import Outlook, outlook
from app.scoring.review.rehearsal import grades_left, right_grades
from app.scoring.review.reward import DEFAULT_STRATEGY
from app.simulation.review import audits, budgets
from app.simulation.review.audits import Auditor, Claim
from app.simulation.review.settings import Settings
from app.simulation.review.starts import Start

BUDGETS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
AUDITED_BUDGETS = (0, 0.1, 0.3, 0.5)
STEPS_A_RUN = len(budgets.METHODS) + len(AUDITED_BUDGETS)


@dataclass(frozen=True)
class StrategyCurve:
    """Over `BUDGETS`, for the students' overall grades. Means over the runs."""

    name: str
    accuracy: list[float]
    accuracy_in_worst_run: list[float]
    accuracy_in_best_run: list[float]
    qwk: list[float | None]


@dataclass(frozen=True)
class BoundResult:
    """Many checks of the marks that the default strategy leaves after `budget`."""

    budget: float
    checks: int
    truth: float
    bound: float
    bound_5th_percentile: float
    bound_95th_percentile: float
    claimed_too_much: float


@dataclass(frozen=True)
class ReviewStudy:
    file: str
    notes: list[str]
    settings: Settings
    rule: str
    students: int
    responses: int
    taught: int
    to_review: int
    """The grades that would settle every mark: a budget of 100%."""
    forecast: Outlook
    """Of the accuracy before any review."""
    budgets: list[float]
    strategies: list[StrategyCurve]
    bounds: dict[str, list[BoundResult]]

    def curve(self, name: str) -> StrategyCurve:
        return next(curve for curve in self.strategies if curve.name == name)

    def to_json(self) -> str:
        return TypeAdapter(ReviewStudy).dump_json(self).decode()


def measure(table: MarkTable, rule: Rule, start: Start) -> tuple[float, float]:
    """Accuracy and QWK of the overall grades; NaN for an undefined QWK."""
    deserved = overall(replace(table, level=start.truth), rule)
    qwk = quadratic_kappa(deserved, overall(table, rule))
    return float(right_grades(table, rule, start.truth).mean()), np.nan if qwk is None else qwk


def run_review_study(
    file: str,
    notes: Sequence[str],
    new_start: Callable[[np.random.Generator], Start],
    rule: Rule,
    rule_in_words: str,
    settings: Settings,
    advance: Callable[[], None] = lambda: None,
) -> ReviewStudy:
    """`advance` is called STEPS_A_RUN times a run."""
    measured: dict[str, list[list[tuple[float, float]]]] = {name: [] for name in budgets.METHODS}
    claims: dict[tuple[str, float], list[Claim]] = {}
    sizes, forecasts = [], []
    for run in range(settings.runs):
        rng = np.random.default_rng([settings.random_seed, run])
        start, seed = new_start(rng), int(rng.integers(2**32))
        table = start.table
        taught = int(np.count_nonzero(table.source == Source.HUMAN))
        sizes.append((table.students, len(table.response), taught, grades_left(table)))
        now = outlook(table, rule, seed, start.other)
        forecasts.append((now.expected, now.low, now.high))
        for name in budgets.METHODS:
            measured[name].append([])
            stages = budgets.stages(start, rule, name, BUDGETS, seed)
            for budget, stage in zip(BUDGETS, stages, strict=True):
                measured[name][-1].append(measure(stage, rule, start))
                if name == DEFAULT_STRATEGY and budget in AUDITED_BUDGETS:
                    auditor = Auditor(start, stage, rule, settings.audit_size)
                    for method, check in audits.METHODS.items():
                        found = check(auditor, settings.audits, rng)
                        claims.setdefault((method, budget), []).extend(found)
                    advance()
            advance()

    students, responses, taught, to_review = (round(mean) for mean in np.mean(sizes, axis=0))
    return ReviewStudy(
        file=file,
        notes=list(notes),
        settings=settings,
        rule=rule_in_words,
        students=students,
        responses=responses,
        taught=taught,
        to_review=to_review,
        forecast=Outlook(*np.mean(forecasts, axis=0).tolist()),
        budgets=list(BUDGETS),
        strategies=[_curve(name, np.array(runs)) for name, runs in measured.items()],
        bounds={
            method: [_bound_result(budget, claims[method, budget]) for budget in AUDITED_BUDGETS]
            for method in audits.METHODS
        },
    )


def _curve(name: str, runs: Floats) -> StrategyCurve:
    accuracy, qwk = runs[..., 0], runs[..., 1].mean(axis=0)
    return StrategyCurve(
        name,
        accuracy.mean(axis=0).tolist(),
        accuracy.min(axis=0).tolist(),
        accuracy.max(axis=0).tolist(),
        [None if np.isnan(value) else float(value) for value in qwk],
    )


def _bound_result(budget: float, claims: list[Claim]) -> BoundResult:
    bound, truth = np.array(claims).T
    low, high = np.quantile(bound, [0.05, 0.95]).tolist()
    too_much = float(np.mean(bound > truth + 1e-12))
    return BoundResult(
        budget, len(claims), float(truth.mean()), float(bound.mean()), low, high, too_much
    )
