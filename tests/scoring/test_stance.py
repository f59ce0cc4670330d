import numpy as np
import pytest

from app.scoring.learner.model import fit
from app.scoring.learner.queue import next_rows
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
