"""How far to trust another system's marks, learned from pairs of its marks and a human's.

A prompt's confusion row gives p(c | m). Its cumulative chances are read as cuts on a standard
normal variable, part of which the student's other marks explain:

    y = (pull * x + loading * u + noise) / sqrt(pull^2 + loading^2 + 1)

x is how far the system's other marks for the student lie above what is usual with m. u is the
student's standard normal trait that the system misses, which each reviewed mark helps to reveal.
Over all students y stays standard normal, so the confusion rows still hold.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints, MarkTable, Source

NO_STUDENT = -1

PRIOR_AGREEMENT = 0.7
PRIOR_FALLOFF = 0.25
PRIOR_PAIRS = 2.0
POOLED_PAIRS = 2.0
PRIOR_SPREAD = 0.3
PROMPT_SPREAD = 0.2
MOST_PAIRS = 6_000
"""Enough to fit a few loadings; the confusion rows count every pair."""
TRAITS = np.linspace(-4, 4, 21)
TRAIT_LOG_PRIOR = -(TRAITS**2) / 2


@dataclass(frozen=True)
class History:
    """Marks by the other system, with a human's where one was given regardless of the mark.

    Never use grades from the review queue: it picks the marks that look wrong.
    """

    student: Ints
    """Any numbers that are equal for one student, or NO_STUDENT where unknown."""
    prompt: Ints
    predicted: Ints
    """Positions on the prompt's scale, like `human`."""
    human: Ints
    """NO_LEVEL for a response that no human graded; it still tells about its student."""


def pair_counts(history: History, sizes: list[int]) -> Floats:
    """Prompts by the system's level by the human's."""
    counts = np.zeros((len(sizes), max(sizes), max(sizes)))
    pairs = history.human != NO_LEVEL
    np.add.at(counts, (history.prompt[pairs], history.predicted[pairs], history.human[pairs]), 1)
    return counts


def confusion_rows(counts: Floats, sizes: list[int]) -> Floats:
    """p(c | m) in the shape of `counts`, for scales with `sizes` levels.

    A thin row leans on how far off the system is over all prompts, and that in turn on a
    guess: mostly right, and seldom more than one level off.
    """
    levels = np.arange(counts.shape[1])
    offset = levels - levels[:, None]
    guess = np.where(offset == 0, PRIOR_AGREEMENT, 0.0)
    guess += (offset != 0) * (1 - PRIOR_AGREEMENT) * 1.5 * PRIOR_FALLOFF ** np.abs(offset)
    place = offset + len(levels) - 1
    seen = np.bincount(place.ravel(), counts.sum(axis=0).ravel())
    pooled = seen[place] + 5 * PRIOR_PAIRS * guess
    on_scale = levels < np.array(sizes)[:, None, None]
    return _normalised(counts + POOLED_PAIRS * _normalised(pooled * on_scale))


@dataclass(frozen=True)
class Calibration:
    """All that a history teaches. Fit it once and keep it: it changes only with the history."""

    rows: Floats
    """Prompts by the system's level by the deserved one: p(c | m)."""
    pull: float
    loadings: Floats
    """One a prompt."""
    pairs: int


def calibrate(history: History | None, scales: tuple[Ints, ...]) -> Calibration:
    """Without a history, or students in it, the student's other marks count for nothing."""
    sizes = [len(scale) for scale in scales]
    if history is None:
        history = History(*np.zeros((4, 0), dtype=np.int64))
    counts = pair_counts(history, sizes)
    rows = confusion_rows(counts, sizes)
    return Calibration(rows, *_fit_student_effects(history, rows), pairs=int(counts.sum()))


def probabilities(
    table: MarkTable, predicted: Ints, calibration: Calibration, students: Flags | None = None
) -> Floats:
    """The table's probabilities, with those of its EXTERNAL rows filled in.

    `predicted` is the system's level for each row, reviewed or not; NO_LEVEL where it gave none.
    With `students`, only theirs are: a grade changes no other student's.
    """
    rows, cuts, _ = _given_reviews(table, predicted, calibration, students)
    filled = table.probabilities.copy()
    filled[rows] = np.diff(ndtr(cuts), axis=1)
    return filled


@dataclass(frozen=True)
class OtherSystem:
    """An exam's marks by another system, for the planner and for rehearsals."""

    predicted: Ints
    calibration: Calibration

    def update(self, table: MarkTable, students: Flags | None = None) -> MarkTable:
        filled = probabilities(table, self.predicted, self.calibration, students)
        return replace(table, probabilities=filled)


def trait_correlations(table: MarkTable, predicted: Ints, calibration: Calibration) -> Floats:
    """How strongly each row's y still follows its student's trait; 0 unless it is EXTERNAL."""
    rows, _, correlation = _given_reviews(table, predicted, calibration)
    by_row = np.zeros(len(predicted))
    by_row[rows] = correlation
    return by_row


def _given_reviews(
    table: MarkTable, predicted: Ints, calibration: Calibration, students: Flags | None = None
) -> tuple[Ints, Floats, Floats]:
    """The EXTERNAL rows, their cuts on a standard normal y, and its correlation with u."""
    known = np.flatnonzero(predicted != NO_LEVEL)
    above = _others_above(table.student[known], table.prompt[known], predicted[known])
    if students is not None:
        chosen = students[table.student[known]]
        known, above = known[chosen], above[chosen]
    student, prompt, mark = table.student[known], table.prompt[known], predicted[known]
    loading = calibration.loadings[prompt]
    shown = calibration.pull * above
    stretch = np.sqrt(1 + calibration.pull**2 + loading**2)
    cuts = normal_cuts(calibration.rows)[prompt, mark] * stretch[:, None] - shown[:, None]

    seen = np.flatnonzero(table.settled[known])
    level = table.level[known[seen]]
    chance = _chances(cuts[seen, level], cuts[seen, level + 1], loading[seen])[0]
    mean, variance = np.zeros(table.students), np.ones(table.students)
    reviewed, owner = np.unique(student[seen], return_inverse=True)
    belief = _beliefs(chance, owner)[0]
    mean[reviewed] = belief @ TRAITS
    variance[reviewed] = belief @ TRAITS**2 - mean[reviewed] ** 2

    wanted = np.flatnonzero(table.source[known] == Source.EXTERNAL)
    centre = (loading * mean[student])[wanted]
    doubt = (loading * np.sqrt(variance.clip(min=0))[student])[wanted]
    width = np.sqrt(1 + doubt**2)
    return known[wanted], (cuts[wanted] - centre[:, None]) / width[:, None], doubt / width


def _fit_student_effects(history: History, rows: Floats) -> tuple[float, Floats]:
    """The likeliest pull and loadings, under priors that hold them near 0 and near each other."""
    named = np.flatnonzero(history.student != NO_STUDENT)
    student = np.unique(history.student[named], return_inverse=True)[1]
    prompt, mark, human = history.prompt[named], history.predicted[named], history.human[named]
    pairs = np.flatnonzero(human != NO_LEVEL)
    pairs = pairs[np.argsort(student[pairs], kind="stable")][:MOST_PAIRS]
    if len(pairs) == 0:
        return 0.0, np.zeros(len(rows))
    above = _others_above(student, prompt, mark)[pairs]
    prompt, mark, human = prompt[pairs], mark[pairs], human[pairs]
    owner = np.unique(student[pairs], return_inverse=True)[1]
    low, high = (normal_cuts(rows)[prompt, mark, human + side].clip(-9, 9) for side in (0, 1))

    def cost(values: Floats) -> tuple[float, Floats]:
        pull, common, own = values[0], values[1], values[2:]
        loading = (common + own)[prompt]
        stretch = np.sqrt(1 + pull**2 + loading**2)
        chance, at_low, at_high = _chances(
            low * stretch - pull * above, high * stretch - pull * above, loading
        )
        belief, evidence = _beliefs(chance, owner)
        weight = belief[owner] / chance / np.sqrt(2 * np.pi)
        slope_low, slope_high = (weight * np.exp(-(at**2) / 2) for at in (at_low, at_high))
        by_stretch = (high * slope_high.sum(axis=1) - low * slope_low.sum(axis=1)) / stretch
        by_shift = slope_low - slope_high
        by_pull = np.sum(by_stretch * pull + by_shift.sum(axis=1) * above)
        by_own = np.bincount(prompt, by_stretch * loading + by_shift @ TRAITS, len(own))
        gradient = np.concatenate([[by_pull, by_own.sum()], by_own])
        return values**2 @ firmness / 2 - evidence, values * firmness - gradient

    firmness = np.array([PRIOR_SPREAD] * 2 + [PROMPT_SPREAD] * len(rows)) ** -2.0
    start = np.array([0, PRIOR_SPREAD] + [0] * len(rows))
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return float(best[0]), best[1] + best[2:]


def _others_above(student: Ints, prompt: Ints, mark: Ints) -> Floats:
    """x: the mean of the student's other marks, standardised among responses with the same m."""
    if len(mark) == 0:
        return np.zeros(0)
    centred = mark - _mean_within(prompt, mark.astype(np.float64))
    standard = centred / np.sqrt(_mean_within(prompt, centred**2)).clip(min=1e-9)
    others = np.bincount(student)[student] - 1
    elsewhere = (np.bincount(student, standard)[student] - standard) / others.clip(min=1)
    above = elsewhere - _mean_within(prompt * (mark.max() + 1) + mark, elsewhere)
    return np.asarray(above / max(above.std(), 1e-9))


def _mean_within(group: Ints, values: Floats) -> Floats:
    return np.asarray((np.bincount(group, values) / np.bincount(group).clip(min=1))[group])


def normal_cuts(rows: Floats) -> Floats:
    """Level c lies between cuts c and c + 1 of a standard normal variable."""
    from_top = np.cumsum(rows[..., ::-1], axis=-1)[..., ::-1]
    from_top[..., 0] = 1
    return np.asarray(-ndtri(np.insert(from_top, rows.shape[-1], 0, axis=-1).clip(max=1)))


def _chances(low: Floats, high: Floats, loading: Floats) -> tuple[Floats, Floats, Floats]:
    """Pairs by TRAITS: the chance of the human's level, and the noise at its two cuts."""
    shift = loading[:, None] * TRAITS
    at_low, at_high = low[:, None] - shift, high[:, None] - shift
    return ndtr(at_high) - ndtr(at_low) + 1e-9, at_low, at_high


def _beliefs(chance: Floats, owner: Ints) -> tuple[Floats, float]:
    """Each student's posterior over TRAITS, and the log likelihood of all the pairs."""
    sums = np.stack([np.bincount(owner, column) for column in np.log(chance).T], axis=1)
    joint = sums + TRAIT_LOG_PRIOR
    evidence = np.logaddexp.reduce(joint, axis=1, keepdims=True)
    return np.exp(joint - evidence), float(evidence.sum())


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True).clip(min=1e-300))
