import numpy as np

from app.scoring.learner.readout import marks_of, tempered

COUNTS = np.array([1, 100])


def test_a_close_call_goes_to_a_rare_level_only_where_the_scale_has_a_middle():
    of_three = np.array([[0.05, 0.5, 0.45], [0.02, 0.96, 0.02]])
    of_two = np.array([[0.45, 0.55], [0.02, 0.98]])

    assert marks_of(of_three, COUNTS, np.arange(3.0)).tolist() == [2, 1]
    assert marks_of(of_two, COUNTS, np.arange(2.0)).tolist() == [1, 1]


def test_the_same_chance_is_shown_surer_among_easy_answers_than_among_hard_ones():
    def shown(among, graded=()):
        probabilities = np.array([[0.7, 0.2, 0.1], *among])
        return tempered(probabilities, np.array(graded, dtype=np.int64))[0, 0]

    easy, hard = [[0.98, 0.01, 0.01]] * 9, [[0.4, 0.3, 0.3]] * 9

    assert shown(hard) < 0.7 < shown(easy)
    assert shown(easy + hard, graded=range(1, 10)) == shown(hard)
