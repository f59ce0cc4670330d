import numpy as np
import pytest

from app.scoring.learner.model import fit
from app.scoring.learner.queue import next_rows
from app.scoring.text.short_answers import ShortAnswers
from tests.scoring.conductors import GRADED, LEVELS, pool_with


@pytest.mark.parametrize(
    "guesses", ["copper, wood", "copper glass tin", "it is copper and wood", "Copper/Wood"]
)
def test_a_list_with_a_rejected_answer_in_it_is_doubted_and_asked_about(guesses):
    pool = pool_with(guesses, "copper!")
    model = fit(pool, GRADED, LEVELS, [0, 1])
    confidence = model.predict().confidence

    assert confidence[12] < 0.65 and confidence[13] > 0.9
    assert 12 in next_rows(model, pool.counts > 0, 2, np.random.default_rng(0))


def test_half_an_answer_casts_no_doubt_once_a_right_answer_that_holds_it_is_graded():
    answers = ShortAnswers(["red", "red and blue", "blue red", "blue", "reddish blue"])

    assert answers.ceilings(np.array([0]), np.array([1]), 2).tolist() == [1, 1, 1, 2, 2]
    assert answers.ceilings(np.array([0, 1]), np.array([1, 2]), 2).tolist() == [2] * 5


def test_a_long_answer_may_name_a_wrong_thing_in_passing():
    long = "copper carries the current and the plastic around it keeps us safe"
    answers = ShortAnswers(["plastic", "", long])

    assert answers.ceilings(np.array([0, 1]), np.array([0, 0]), 1).tolist() == [0, 1, 1]
