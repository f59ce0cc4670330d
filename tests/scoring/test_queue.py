"""What the default queue adds to the contract that test_selection.py holds every strategy to."""

import numpy as np
import pytest

from app.scoring.learner import factors, queue
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.queue import next_rows
from tests.scoring.answers import POINTS, plant_answers

ANSWERS = plant_answers(500)
POOL = ANSWERS.pool()


def pick(model, count=1, seed=0):
    available = np.ones(len(model.pool), dtype=bool)
    return next_rows(model, available, count, np.random.default_rng(seed))


def teach(pool, levels, grades):
    rows = np.empty(0, dtype=np.int64)
    while len(rows) < grades:
        rows = np.append(rows, pick(fit(pool, rows, levels[rows], POINTS), seed=len(rows)))
    return fit(pool, rows, levels[rows], POINTS)


def test_teaches_better_than_random_grades():
    queued, at_random = teach(POOL, ANSWERS.levels, 40), ANSWERS.fit(POOL, 40)
    wrong = [(model.predict().levels != ANSWERS.levels).sum() for model in (queued, at_random)]
    assert wrong[0] < wrong[1]


def test_opens_with_one_answer_of_each_kind():
    kinds = [
        "the supreme court",
        "a written constitution",
        "freedom of speech",
        "george washington",
    ]
    texts = [f"{kind}{end}" for kind in kinds for end in ("", ".", "!", " maybe", " i think")]
    pool = Pool(texts, np.ones(20, dtype=np.int64))

    one_by_one = teach(pool, np.zeros(20, dtype=np.int64), 4).rows
    at_once = pick(fit(pool, one_by_one[:0], one_by_one[:0], POINTS), 4)

    assert sorted(one_by_one // 5) == sorted(at_once // 5) == [0, 1, 2, 3]


def test_prefers_an_answer_that_many_gave():
    row = pick(ANSWERS.fit(POOL, 30), 40)[-1]
    counts = np.ones(500, dtype=np.int64)
    counts[row] = 100
    assert pick(ANSWERS.fit(Pool(ANSWERS.texts, counts), 30)) == [row]


def test_a_keyword_heap_goes_to_the_teacher_early():
    pool = ANSWERS.pool("sunlight water dioxide carbon roots energy leaves soil air needs stem")
    assert 500 in pick(ANSWERS.fit(pool, 100), 5)


@pytest.mark.parametrize("grades", [0, 30])
@pytest.mark.parametrize("count", [1, 150, 1_000])
def test_a_sampled_pool_gives_the_same_valid_picks_after_a_restart(monkeypatch, grades, count):
    monkeypatch.setattr(queue, "_MOST_ASSESSED", 50)
    monkeypatch.setattr(factors, "_MAX_CELLS", 0)
    picks = pick(ANSWERS.fit(ANSWERS.pool(), grades), count)

    assert len(set(picks)) == len(picks) == min(count, 500 - grades)
    assert picks.min() >= grades
    assert np.array_equal(picks, pick(ANSWERS.fit(ANSWERS.pool(), grades), count))


def test_serves_rows_that_stand_for_no_response_when_asked_to():
    pool = Pool(ANSWERS.texts, np.zeros(500, dtype=np.int64))
    assert len(set(pick(ANSWERS.fit(pool, 10), 5))) == 5
