"""Ways to choose the answers to grade next: our queue, and Horbach and Palmer's seven (BEA 2016).

A strategy returns at most `count` distinct rows, all available and ungraded, the best first. It
changes neither the model nor `available`, and the same state of `rng` gives the same rows.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import entr

from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.learner.model import Model
from app.scoring.learner.queue import next_rows
from app.scoring.learner.ticks import Ticker

# Strategies that compare answers look at a sample this large, however big the pool.
MOST_COMPARED = 2_000
MOST_LANDMARKS, FEWEST_LANDMARKS, LANDMARK_CELLS = 256, 32, 1_000_000
TRIALS_A_CENTRE = 12
MOST_KMEANS_ROUNDS = 30


class Answers(Protocol):
    @property
    def counts(self) -> Ints: ...

    def similarity(self, rows_a: Ints, rows_b: Ints) -> Floats: ...


class Predicted(Protocol):
    @property
    def levels(self) -> Ints: ...

    @property
    def probabilities(self) -> Floats: ...


class Fitted(Protocol):
    """What the paper's strategies need of a model. Ours and the paper's SVM both have it."""

    @property
    def pool(self) -> Answers: ...

    @property
    def rows(self) -> Ints: ...

    @property
    def levels(self) -> Ints: ...

    @property
    def ready(self) -> bool: ...

    def predict(self, rows: Ints | None = None) -> Predicted: ...


Strategy = Callable[[Model, Flags, int, Generator], Ints]
AnyModelStrategy = Callable[[Fitted, Flags, int, Generator], Ints]


def random(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Every student's answer is equally likely."""
    return drawn_by_student(_shuffled(model, available, rng), model.pool.counts, rng)[:count]


def entropy(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Highest -sum of p(c) log p(c) over the levels c."""
    return _most_doubtful(model, available, count, rng, lambda chances: entr(chances).sum(axis=1))


def margin(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Smallest gap between the two likeliest levels."""

    def closeness(chances: Floats) -> Floats:
        rising = np.sort(chances, axis=1)
        return np.asarray(rising[:, -2] - rising[:, -1])

    return _most_doubtful(model, available, count, rng, closeness)


def boosted_entropy(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Highest -sum of p(c) log p(c) / n(c), where n(c) counts the grades of level c, at least 1."""

    def boosted(chances: Floats) -> Floats:
        grades = np.bincount(model.levels, minlength=chances.shape[1])
        return np.asarray(entr(chances) @ (1 / np.maximum(grades, 1)))

    return _most_doubtful(model, available, count, rng, boosted)


def diversity(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Lowest mean cosine to the graded answers."""
    candidates = _shuffled(model, available, rng)[: max(MOST_COMPARED, count)]
    return _highest(candidates, -_cosines(model, candidates, model.rows).sum(axis=1), count)


def representativeness(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """Highest mean cosine to the other ungraded answers, judged on an even spread of them."""
    ungraded = _shuffled(model, available, rng)
    candidates = ungraded[: max(MOST_COMPARED, count)]
    # Spread over graded rows too, so that the landmarks stay put and the pool's cache serves them.
    everyone = np.sort(np.concatenate([ungraded, model.rows]))
    wanted = min(MOST_LANDMARKS, max(LANDMARK_CELLS // max(len(available), 1), FEWEST_LANDMARKS))
    spread = everyone[:: len(everyone) // wanted + 1]
    landmarks = spread[~np.isin(spread, model.rows)]

    students = model.pool.counts[landmarks] - (candidates[:, None] == landmarks)
    total = np.einsum("ij,ij->i", _cosines(model, candidates, landmarks), students)
    return _highest(candidates, total / np.maximum(students.sum(axis=1), 1), count)


def centroids(model: Fitted, available: Flags, count: int, rng: Generator) -> Ints:
    """The answer nearest each centre of k-means, with k = `count`.

    That is the paper's method, which chooses once, before any grade. Asked for one answer, or
    after grades, the graded answers stand as fixed centres and each new one goes where it lowers
    the k-means cost most.
    """
    candidates = _shuffled(model, available, rng)[: max(MOST_COMPARED, count)]
    if count >= len(candidates):
        return candidates
    centres = _added_centres(model, candidates, count, rng)
    if len(model.rows) == 0 and count > 1:
        cosines = model.pool.similarity(candidates, candidates)
        centres = _kmeans_centres(cosines, model.pool.counts[candidates], centres)
    return candidates[centres]


PAPER_STRATEGIES: dict[str, AnyModelStrategy] = {
    "random": random,
    "entropy": entropy,
    "margin": margin,
    "boosted-entropy": boosted_entropy,
    "diversity": diversity,
    "representativeness": representativeness,
    "centroids": centroids,
}
STRATEGIES: dict[str, Strategy] = {"default": next_rows, **PAPER_STRATEGIES}


def chosen_by(
    strategy: str, model: Model | Ticker, available: Flags, count: int, rng: Generator
) -> Ints:
    """On a rubric, our queue goes by the doubt about its items, and the others by the totals."""
    if not isinstance(model, Ticker):
        return STRATEGIES[strategy](model, available, count, rng)
    if STRATEGIES[strategy] is next_rows:
        return next_rows(model, available, count, rng)
    return STRATEGIES[strategy](model.of_totals, available, count, rng)


def drawn_by_student(rows: Ints, counts: Ints, rng: Generator) -> Ints:
    """`rows` in the order met in a shuffled pile of scripts, where twins turn up sooner."""
    return rows[np.argsort(rng.exponential(size=len(rows)) / counts[rows])]


def _shuffled(model: Fitted, available: Flags, rng: Generator) -> Ints:
    """The rows to choose from, in the random order that settles ties."""
    ungraded = available.copy()
    ungraded[model.rows] = False
    return rng.permutation(np.flatnonzero(ungraded))


def _highest(candidates: Ints, worth: Floats, count: int) -> Ints:
    return candidates[np.argsort(-worth, kind="stable")[:count]]


def _most_doubtful(
    model: Fitted, available: Flags, count: int, rng: Generator, doubt: Callable[[Floats], Floats]
) -> Ints:
    candidates = _shuffled(model, available, rng)
    if not model.ready:
        return candidates[:count]
    return _highest(candidates, doubt(model.predict(candidates).probabilities), count)


def _cosines(model: Fitted, rows_a: Ints, rows_b: Ints) -> Floats:
    # Our pool's cosines are centred: with the negative ones, every mean would be about zero.
    return np.maximum(model.pool.similarity(rows_a, rows_b), 0)


def _added_centres(model: Fitted, candidates: Ints, count: int, rng: Generator) -> Ints:
    """Positions in `candidates` by greedy k-means++, continuing from the graded answers."""
    students = model.pool.counts[candidates]
    # For unit vectors, 1 - cosine is half the squared distance.
    distance = 1 - model.pool.similarity(candidates, model.rows).max(axis=1, initial=-1)
    centres = np.empty(count, dtype=np.int64)
    for index in range(count):
        weight = students * np.maximum(distance, 1e-9)
        weight[centres[:index]] = 0
        trials = rng.choice(len(candidates), TRIALS_A_CENTRE, p=weight / weight.sum())
        to_trials = 1 - model.pool.similarity(candidates, candidates[trials])
        after = np.minimum(distance[:, None], to_trials)
        best = np.argmin(students @ after)
        centres[index], distance = trials[best], after[:, best]
    return centres


def _kmeans_centres(cosines: Floats, students: Ints, starts: Ints) -> Ints:
    """Lloyd's algorithm worked on the cosines alone; the member nearest each cluster's mean."""
    everyone, clusters = np.arange(len(cosines)), np.arange(len(starts))
    cluster_of = cosines[starts].argmax(axis=0)
    cluster_of[starts] = clusters
    for _ in range(MOST_KMEANS_ROUNDS):
        shares = students / np.bincount(cluster_of, weights=students)[cluster_of]
        to_mean = sparse.csr_array((shares, (cluster_of, everyone))) @ cosines
        mean_length = np.bincount(cluster_of, weights=shares * to_mean[cluster_of, everyone])
        distance = mean_length[:, None] - 2 * to_mean
        nearest = np.where(cluster_of == clusters[:, None], distance, np.inf).argmin(axis=1)
        moved = distance.argmin(axis=0)
        moved[nearest] = clusters  # No cluster may empty.
        if np.array_equal(moved, cluster_of):
            break
        cluster_of = moved
    return np.asarray(nearest)
