from concurrent.futures import ThreadPoolExecutor

import numpy as np

from app.scoring.learner import factors
from app.scoring.learner.model import fit
from tests.scoring.answers import POINTS, plant_answers

ANSWERS = plant_answers(200)
EVERY = np.arange(200)


def fitted(pool, rows):
    return fit(pool, np.array(rows), ANSWERS.levels[rows], POINTS)


def chances(pool, rows):
    return fitted(pool, rows).predict().probabilities


def test_grown_factors_give_what_factorising_afresh_gives(monkeypatch):
    grown = ANSWERS.fit(ANSWERS.pool(), 120)
    monkeypatch.setattr(factors, "_MAX_CELLS", 0)
    afresh = ANSWERS.fit(ANSWERS.pool(), 120)

    assert grown.process.is_quick and not afresh.process.is_quick
    for measure in (
        lambda model: model.predict().probabilities,
        lambda model: model.assess(EVERY).doubt,
        lambda model: model.assess(EVERY).variance,
        lambda model: model.process.covariance_with_probes(EVERY[100:]),
    ):
        assert np.allclose(measure(grown), measure(afresh), atol=2e-3)


def test_an_undone_grade_leaves_no_trace_and_earlier_models_stay_whole():
    pool, before, after = ANSWERS.pool(), [*range(30)], [*range(10), *range(11, 30), 99]
    earlier = fitted(pool, before)

    assert np.array_equal(chances(pool, after), chances(ANSWERS.pool(), after))
    assert np.array_equal(earlier.predict().probabilities, chances(ANSWERS.pool(), before))


def test_threads_with_different_grades_share_a_pool():
    pool, rng = ANSWERS.pool(), np.random.default_rng(0)
    orders = [[*range(10), *rng.choice(EVERY[10:], 20, replace=False)] for _ in range(8)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda rows: chances(pool, rows), orders))

    assert np.array_equal(together, [chances(ANSWERS.pool(), rows) for rows in orders])
