import numpy as np

from app.scoring.learner.readout import Readout, capped
from app.scoring.learner.recipe import RECIPE


def readout_of(chances, counts, graded=()):
    points = np.arange(float(len(chances)))
    return Readout(chances, np.array(counts), np.array(graded, dtype=np.int64), points, RECIPE)


def test_a_close_call_goes_to_a_rare_level_only_where_the_scale_has_a_middle():
    of_three = np.array([[0.05, 0.5, 0.45], [0.02, 0.96, 0.02]]).T
    of_two = np.array([[0.45, 0.55], [0.02, 0.98]]).T
    assert readout_of(of_three, [1, 100]).marks(of_three).tolist() == [2, 1]
    assert readout_of(of_two, [1, 100]).marks(of_two).tolist() == [1, 1]


def test_the_same_chance_is_shown_surer_among_easy_answers_than_among_hard_ones():
    def shown(among, graded=()):
        chances = np.array([[0.7, 0.2, 0.1], *among]).T
        return readout_of(chances, [1] * (len(among) + 1), graded).tempered(chances)[0, 0]

    easy, hard = [[0.98, 0.01, 0.01]] * 9, [[0.4, 0.3, 0.3]] * 9
    assert shown(hard) < 0.7 < shown(easy)
    assert shown(easy + hard, graded=range(1, 10)) == shown(hard)


def test_a_cap_lowers_only_the_chances_above_it():
    chances = np.array([[0.9, 0.6, 0.5], [0.1, 0.4, 0.5]])
    assert np.allclose(capped(chances, np.full(3, 0.75))[0], [0.75, 0.6, 0.5])
