"""How well two gradings of the same answers agree.

Throughout, t is the teacher's marks and m the model's, one each per answer. They may be points
in any unit, or positions on the scale where its steps are even. A measure that is undefined for
its input is None.
"""

import numpy as np
from numpy.typing import ArrayLike

from app.scoring.arrays import Floats, Ints


def exact_agreement(teacher: ArrayLike, model: ArrayLike) -> float | None:
    """The share of answers with t = m. None without answers.

    >>> exact_agreement([0, 1, 2, 2], [0, 1, 1, 2])
    0.75
    """
    t, m = _paired(teacher, model)
    return float(np.mean(t == m)) if t.size else None


def linear_kappa(teacher: ArrayLike, model: ArrayLike) -> float | None:
    """Agreement beyond chance, where a miss costs its distance.

        kappa = 1 - mean over i of |t_i - m_i| / mean over i and j of |t_i - m_j|

    None without answers, or with one same mark throughout both.

    >>> linear_kappa([0, 0, 2, 2], [0, 2, 2, 2])
    0.5
    """
    t, m = _paired(teacher, model)
    t_marks, t_counts = np.unique(t, return_counts=True)
    m_marks, m_counts = np.unique(m, return_counts=True)
    distance_of_all_pairs = t_counts @ np.abs(t_marks[:, None] - m_marks) @ m_counts
    if distance_of_all_pairs == 0:
        return None
    return float(1 - t.size * np.abs(t - m).sum() / distance_of_all_pairs)


def quadratic_kappa(teacher: ArrayLike, model: ArrayLike) -> float | None:
    """Agreement beyond chance, where a miss costs its distance squared (QWK).

        kappa = 1 - mean((t - m)^2) / (var(t) + var(m) + (mean(t) - mean(m))^2)

    var divides by n. None without answers, or with one same mark throughout both.

    >>> quadratic_kappa([0, 0, 2, 2], [0, 2, 2, 2])
    0.5
    """
    t, m = _paired(teacher, model)
    if t.size == 0 or np.ptp(np.concatenate([t, m])) == 0:
        return None
    by_chance = t.var() + m.var() + (t.mean() - m.mean()) ** 2
    return float(1 - np.mean((t - m) ** 2) / by_chance)


def confusion_matrix(teacher: ArrayLike, model: ArrayLike, levels: int) -> Ints:
    """Cell [a, b] counts the answers with t = a and m = b, given as positions on the scale.

    >>> confusion_matrix([0, 0, 1], [0, 1, 1], 2).tolist()
    [[1, 1], [0, 1]]
    """
    t, m = _paired(teacher, model)
    if not np.isin(np.concatenate([t, m]), np.arange(levels)).all():
        raise ValueError(f"need positions on the scale, from 0 to {levels - 1}")
    cells = (t * levels + m).astype(np.int64)
    return np.bincount(cells, minlength=levels**2).reshape(levels, levels)


def expected_calibration_error(
    confidence: ArrayLike, correct: ArrayLike, bins: int = 10
) -> float | None:
    """How far stated confidence is from the share of marks that are right.

        ECE = sum over bins of (answers in bin / n) * |share right - mean confidence|

    The bins cut 0 to 1 into equal widths. None without answers.

    >>> expected_calibration_error([0.75, 0.75], [True, False])
    0.25
    """
    stated, right = _paired(confidence, correct)
    if stated.size == 0:
        return None
    bin_of = np.clip((stated * bins).astype(np.int64), 0, bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=right - stated)).sum() / stated.size)


def standardised_mean_difference(teacher: ArrayLike, model: ArrayLike) -> float | None:
    """How much more generous the model is, in standard deviations.

        SMD = (mean(m) - mean(t)) / sqrt((var(t) + var(m)) / 2)

    var divides by n - 1. None with fewer than two answers, or when neither grading varies.

    >>> standardised_mean_difference([0, 1, 2], [1, 2, 3])
    1.0
    """
    t, m = _paired(teacher, model)
    if t.size < 2 or np.ptp(t) == np.ptp(m) == 0:
        return None
    return float((m.mean() - t.mean()) / np.sqrt((t.var(ddof=1) + m.var(ddof=1)) / 2))


def error_reduction(baseline: ArrayLike, method: ArrayLike) -> float | None:
    """The mean share of a baseline's error that a method removes, along two learning curves.

        reduction = mean over points of (method - baseline) / (1 - baseline)

    The curves hold kappa or agreement at the same numbers of grades. Points where either is
    NaN, or where the baseline makes no error, are left out; None if that leaves no point.

    >>> error_reduction([0.5, 0.75], [0.75, 0.75])
    0.25
    """
    before, after = _paired(baseline, method)
    usable = (before < 1) & ~np.isnan(after)
    if not usable.any():
        return None
    return float(np.mean((after[usable] - before[usable]) / (1 - before[usable])))


def class_imbalance(counts: ArrayLike) -> float | None:
    """0 when every level is equally common, 1 when all answers share one.

        imbalance = 1 - entropy of the levels' shares / log(number of levels)

    `counts` has an entry for each level of the scale. None without answers or with one level.

    >>> class_imbalance([5, 5]), class_imbalance([10, 0])
    (0.0, 1.0)
    """
    per_level = np.asarray(counts, dtype=np.float64)
    if per_level.size < 2 or per_level.sum() == 0:
        return None
    shares = per_level[per_level > 0] / per_level.sum()
    return max(0.0, float(1 + shares @ np.log(shares) / np.log(per_level.size)))


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(f"need two lists of one length, not shapes {a.shape} and {b.shape}")
    return a, b
