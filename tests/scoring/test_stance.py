import numpy as np
import pytest

from app.scoring.model import fit
from app.scoring.queue import next_rows
from app.scoring.stance import stances
from tests.scoring.answers import pool_of
from tests.scoring.conductors import GRADED, LEVELS, pool_with


@pytest.mark.parametrize(
    "turned", ["not copper", "It isn’t copper", "copper or plastic", "nicht copper", "不是 copper"]
)
def test_a_denied_or_hedged_right_answer_is_doubted_and_asked_about(turned):
    pool = pool_with(turned, "copper!")
    model = fit(pool, GRADED, LEVELS, [0, 1])
    chances = model.predict().probabilities[:, 1]

    assert chances[-2] < 0.75 and chances[-1] > 0.9
    assert 12 in next_rows(model, pool.counts > 0, 3, np.random.default_rng(0))


def test_grades_teach_what_a_denial_deserves():
    pool = pool_with("not copper", "not plastic", "it is not copper", "it is not plastic")
    model = fit(pool, np.append(GRADED, [12, 13]), np.append(LEVELS, [0, 1]), [0, 1])

    assert model.predict().levels[[4, 11, 14, 15]].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("negative", ["-100 degrees celsius", "at −100 degrees celsius"])
def test_a_right_number_with_a_minus_sign_is_doubted(negative):
    right = ["100 degrees celsius", "at 100 degrees", "it boils at 100 degrees celsius", "100"]
    wrong = ["when it is hot", "50", "no idea", "in a kettle"]
    pool = pool_of(*right, *wrong, negative, "100 degrees celsius!")
    chances = fit(pool, np.arange(8), LEVELS, [0, 1]).predict().probabilities[:, 1]

    assert chances[-2] < 0.85 and chances[-1] > 0.95


def test_a_range_has_no_minus_sign():
    assert stances(["90 - 100 degrees", "x - ray"]).tolist() == [0, 0]
