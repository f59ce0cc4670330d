from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.scoring.learner import selection
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.selection import PAPER_STRATEGIES, STRATEGIES
from app.simulation.svm import SvmModel
from app.simulation.svm_pool import SvmPool

POINTS = np.array([0, 1, 2])
TOPICS = ["plants turn light into sugar", "magnets pull on iron nails", "rivers wear away rock"]
ENDINGS = ["", " slowly", " I think", " every day", "!", " or so we were told"]
TEXTS = [topic + ending for topic in TOPICS for ending in ENDINGS] + ["?", "光"]
LEARNERS = {"default": (Pool, fit), "svm": (SvmPool, SvmModel)}
PAIRINGS = [("default", name) for name in STRATEGIES] + [("svm", name) for name in PAPER_STRATEGIES]


@cache
def pool_of(learner):
    return LEARNERS[learner][0](TEXTS, np.ones(len(TEXTS), dtype=np.int64))


def model_of(learner, grades):
    rows, levels = (np.array(list(part), dtype=np.int64) for part in (grades, grades.values()))
    return LEARNERS[learner][1](pool_of(learner), rows, levels, POINTS)


def picks(name, model, count, available=None, seed=0):
    available = np.ones(len(model.pool.counts), dtype=bool) if available is None else available
    return STRATEGIES[name](model, available, count, np.random.default_rng(seed)).tolist()


@pytest.mark.parametrize(("learner", "name"), PAIRINGS)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    grades=st.dictionaries(st.integers(0, len(TEXTS) - 1), st.integers(0, 2)),
    flags=st.lists(st.booleans(), min_size=len(TEXTS), max_size=len(TEXTS)),
    count=st.integers(0, 4) | st.just(100),
    seed=st.integers(0, 2**32 - 1),
)
def test_picks_are_distinct_open_and_repeatable(learner, name, grades, flags, count, seed):
    model, available = model_of(learner, grades), np.array(flags)
    open_rows = set(np.flatnonzero(available)) - set(grades)

    picked = picks(name, model, count, available, seed)

    assert len(set(picked)) == len(picked) == min(count, len(open_rows))
    assert set(picked) <= open_rows
    assert picked == picks(name, model, count, available, seed)
    assert available.tolist() == flags
    assert dict(zip(model.rows, model.levels, strict=True)) == grades


@pytest.mark.parametrize(("learner", "name"), PAIRINGS)
def test_a_whole_pool_can_be_graded_one_at_a_time_from_nothing(learner, name):
    grades = {}
    while picked := picks(name, model_of(learner, grades), 1):
        grades[picked[0]] = picked[0] // len(ENDINGS) % 3
    assert len(grades) == len(TEXTS)


@dataclass
class Stated:
    """A model with the given probabilities, which is also its own pool and prediction."""

    probabilities: np.ndarray
    levels: np.ndarray
    ready = True
    most_compared = 0

    def __post_init__(self):
        self.pool, self.counts = self, np.ones(len(self.probabilities), dtype=np.int64)
        self.rows = np.arange(len(self.counts) - len(self.levels), len(self.counts))

    def predict(self, rows):
        return Stated(self.probabilities[rows], self.levels[:0])

    def similarity(self, rows_a, rows_b):
        self.most_compared = max(self.most_compared, min(len(rows_a), len(rows_b)))
        return self.probabilities[rows_a] @ self.probabilities[rows_b].T


@pytest.mark.parametrize(("name", "row"), [("entropy", 0), ("margin", 1), ("boosted-entropy", 2)])
def test_each_kind_of_doubt_prefers_its_own_answer(name, row):
    chances = [[0.45, 0.35, 0.2], [0.5, 0.5, 0.0], [0.64, 0.01, 0.35]] + [[1, 0, 0]] * 81
    model = Stated(np.array(chances), levels=np.repeat([0, 1, 2], [40, 40, 1]))
    assert picks(name, model, 1) == [row]


@pytest.mark.parametrize("name", PAPER_STRATEGIES)
def test_a_huge_pool_is_compared_with_few_answers(name):
    model = Stated(np.random.default_rng(0).dirichlet([1, 1, 1], 50_000), np.array([0, 1, 2]))
    assert len(picks(name, model, 1)) == 1
    assert model.most_compared <= selection.FEWEST_LANDMARKS


def test_random_draws_students_not_distinct_answers():
    model = Stated(np.eye(3), levels=np.array([], dtype=np.int64))
    model.counts = np.array([8, 1, 1])
    firsts = [picks("random", model, 1, seed=seed)[0] for seed in range(500)]
    assert np.bincount(firsts) / 500 == pytest.approx([0.8, 0.1, 0.1], abs=0.05)


def topics_of(rows):
    return sorted(row // len(ENDINGS) for row in rows)


@pytest.mark.parametrize("learner", LEARNERS)
def test_strategies_that_compare_answers_follow_the_topics(learner):
    on_topic = np.arange(len(TEXTS)) < len(TOPICS) * len(ENDINGS)
    two_topics_graded = model_of(learner, {0: 0, 6: 1})
    mostly_magnets = np.isin(np.arange(len(TEXTS)), [0, 6, 7, 8, 9, 12])

    assert topics_of(picks("centroids", model_of(learner, {}), 3, on_topic)) == [0, 1, 2]
    assert topics_of(picks("centroids", two_topics_graded, 1)) == [2]
    assert topics_of(picks("diversity", two_topics_graded, 1, on_topic)) == [2]
    assert topics_of(picks("representativeness", model_of(learner, {}), 1, mostly_magnets)) == [1]
