"""An audit sample's agreement statistics, beside the usual sign-off levels for machine marks.

These are estimates from the sample. The audit's guarantee is the bound, in `bounds`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from app.scoring.arrays import Floats, Ints
from app.scoring.metrics import confusion_matrix, exact_agreement, quadratic_kappa

LEAST_QWK = 0.70
MOST_DIFFERENCE = 0.15
MOST_GROUP_DIFFERENCE = 0.10
SMALLEST_GROUP = 20
"""Students. With fewer, a difference is mostly chance, and may point at individuals."""
RESAMPLES = 1_000


@dataclass(frozen=True)
class Measure:
    """`value` and `met` are None where the sample cannot say; so may the 95% interval be."""

    value: float | None
    low: float | None
    high: float | None
    level: float
    met: bool | None


@dataclass(frozen=True)
class Confusion:
    """For the prompts that share one scale."""

    prompts: list[int]
    points: list[int]
    """Units."""
    counts: list[list[int]]
    """The human's level by the machine's."""


@dataclass(frozen=True)
class Group:
    label: str
    students: int
    responses: int
    difference: Measure


@dataclass(frozen=True)
class Agreement:
    responses: int
    exact: float | None
    confusions: list[Confusion]
    qwk: Measure
    difference: Measure
    """Standardised; above 0 where the machine is the more generous."""
    groups: list[Group]


def agreement(
    scales: Sequence[Ints],
    prompt: Ints,
    machine: Ints,
    human: Ints,
    student: Ints | None = None,
    groups: Sequence[str | None] | None = None,
) -> Agreement:
    """From one entry for each sampled response, with `machine` and `human` in units of points.

    Marks count as shares of their own scale's range, so that scales can be pooled. Intervals
    resample whole students, where `student` is given, since their marks go together.
    """
    bottom = np.array([scale[0] if len(scale) else 0 for scale in scales])[prompt]
    span = np.array([max(np.ptp(scale), 1) if len(scale) else 1 for scale in scales])[prompt]
    t, m = (human - bottom) / span, (machine - bottom) / span
    student = np.arange(len(t)) if student is None else student
    varies = len(t) > 1 and (np.ptp(t) > 0 or np.ptp(m) > 0)
    deviation = float(np.sqrt((t.var(ddof=1) + m.var(ddof=1)) / 2)) if varies else None

    labels = np.array([] if groups is None else [label or "" for label in groups], dtype=object)
    by_group = []
    for label in sorted(set(labels) - {""}):
        rows = labels == label
        students = len(np.unique(student[rows]))
        usable = deviation if students >= SMALLEST_GROUP else None
        measure = _difference((m - t)[rows], student[rows], usable, MOST_GROUP_DIFFERENCE)
        by_group.append(Group(label, students, int(rows.sum()), measure))
    return Agreement(
        responses=len(t),
        exact=exact_agreement(human, machine),
        confusions=_confusions(scales, prompt, machine, human),
        qwk=_qwk(t, m, student),
        difference=_difference(m - t, student, deviation, MOST_DIFFERENCE),
        groups=by_group,
    )


def _confusions(
    scales: Sequence[Ints], prompt: Ints, machine: Ints, human: Ints
) -> list[Confusion]:
    sharing: dict[tuple[int, ...], list[int]] = {}
    for at in np.unique(prompt).tolist():
        sharing.setdefault(tuple(scales[at].tolist()), []).append(at)
    confusions = []
    for points, prompts in sharing.items():
        rows = np.isin(prompt, prompts)
        if not np.isin([human[rows], machine[rows]], points).all():
            raise ValueError("need points that are on their prompt's scale")
        levels = np.searchsorted(points, [human[rows], machine[rows]])
        counts = confusion_matrix(levels[0], levels[1], len(points))
        confusions.append(Confusion(prompts, list(points), counts.tolist()))
    return confusions


def _qwk(t: Floats, m: Floats, student: Ints) -> Measure:
    """With a Bayesian bootstrap interval: students get exponential weights."""
    value = quadratic_kappa(t, m)
    if value is None:
        return Measure(None, None, None, LEAST_QWK, None)
    owner = np.unique(student, return_inverse=True)[1]
    terms = (np.ones(len(t)), t, m, t**2 + m**2, (t - m) ** 2)
    sums = np.column_stack([np.bincount(owner, term) for term in terms])
    rng = np.random.default_rng(0)
    resampled = np.array([rng.exponential(size=len(sums)) @ sums for _ in range(RESAMPLES)])

    # A sample without misses would resample to certainty, so the low end allows for one more
    # miss than was seen, as a Clopper-Pearson bound does. It is as big as a miss by chance.
    by_chance = np.mean(t**2 + m**2) - 2 * t.mean() * m.mean()
    chance_of_miss = 1 - sum(np.mean(t == mark) * np.mean(m == mark) for mark in np.unique(t))
    unseen = rng.exponential(size=RESAMPLES) * by_chance / chance_of_miss
    mean_t, mean_m, squares, miss = (resampled[:, 1:] / resampled[:, :1]).T
    spread = squares - 2 * mean_t * mean_m
    low = float(np.quantile(1 - (miss + unseen / resampled[:, 0]) / spread, 0.025))
    high = float(np.quantile(1 - miss / spread, 0.975))
    return Measure(
        value, max(-1.0, min(low, value)), max(high, value), LEAST_QWK, value >= LEAST_QWK
    )


def _difference(gap: Floats, student: Ints, deviation: float | None, level: float) -> Measure:
    """The mean of machine - human, over the whole sample's standard deviation.

    A group is measured against that same deviation, so that groups can be compared.
    """
    if deviation is None:
        return Measure(None, None, None, level, None)
    value = float(gap.mean()) / deviation
    by_student = np.bincount(np.unique(student, return_inverse=True)[1], gap - gap.mean())
    count = len(by_student)
    if count < 2 or np.ptp(gap) == 0:
        return Measure(value, None, None, level, abs(value) <= level)
    error = np.sqrt(by_student @ by_student * count / (count - 1)) / len(gap) / deviation
    margin = float(stdtrit(count - 1, 0.975) * error)
    return Measure(value, value - margin, value + margin, level, abs(value) <= level)
