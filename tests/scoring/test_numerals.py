import numpy as np
import pytest

from app.scoring.learner.model import fit
from app.scoring.text.numerals import Numerals
from tests.scoring.answers import pool_of

RIGHT = ["100 degrees celsius", "at 100 degrees", "it boils at 100 degrees celsius", "100"]
WRONG = ["when it is hot", "50", "no idea", "in a kettle"]


@pytest.mark.parametrize("number", ["-100", "−100", "–100", "1000", "100.5"])
def test_the_right_words_with_another_number_are_doubted(number):
    pool = pool_of(*RIGHT, *WRONG, f"{number} degrees celsius", "- 100 degrees celsius")
    chances = fit(pool, np.arange(8), np.repeat([1, 0], 4), [0, 1]).predict().probabilities[:, 1]

    assert chances[-2] < 0.85 and chances[-1] > 0.95


@pytest.mark.parametrize("text", ["- 5", "5-19", "5 - 19", "COVID-19", "(5)-19", "five"])
def test_a_bullet_a_range_and_a_hyphen_are_no_minus_signs(text):
    assert not Numerals(["5 or 19", text]).unproven(earning=np.array([0])).any()


def test_a_number_is_new_until_it_earns_points_and_only_in_a_short_answer():
    numerals = Numerals(["5", "-5", "it is -5", "-5 " + "because " * 10])

    assert numerals.unproven(earning=np.array([0])).tolist() == [False, True, True, False]
    assert not numerals.unproven(earning=np.array([0, 1])).any()
