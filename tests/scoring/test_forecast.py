import numpy as np
import pytest

from app.scoring.learner.curve import CurvePoint, expected_gain, learning_curve
from app.scoring.learner.forecast import Forecast, combine, forecast
from app.scoring.learner.pool import Pool
from tests.scoring.answers import plant_answers

ANSWERS = plant_answers(400)
POOL = ANSWERS.pool()


def curve_of(*expected: float) -> list[CurvePoint]:
    return [CurvePoint(10 * 2**at, Forecast(p, p, p)) for at, p in enumerate(expected)]


def test_the_range_usually_holds_the_truth():
    covered = 0
    for seed in range(10):
        answers = plant_answers(300, slips=0.2, seed=seed)
        model = answers.fit(answers.pool(), 100)
        stated = forecast(model)
        right = (model.predict().levels == answers.levels)[100:].mean()
        covered += stated.low <= right <= stated.high
        assert stated.high - stated.low < 0.25
    assert covered >= 7


def test_counts_only_ungraded_responses_and_each_twin():
    counts = np.zeros(400, dtype=np.int64)
    counts[[0, 100, 200]] = 50, 3, 1
    model = ANSWERS.fit(Pool(ANSWERS.texts, counts), 60)
    stated, confidence = forecast(model), model.predict().confidence

    assert stated.expected == pytest.approx((3 * confidence[100] + confidence[200]) / 4)
    assert stated.high - stated.low > 0.3


def test_nothing_ungraded_is_all_right():
    assert forecast(ANSWERS.fit(POOL, 400)) == combine([], []) == Forecast(1, 1, 1)


def test_prompts_combine_by_weight_into_a_narrower_range():
    first, second = Forecast(0.6, 0.5, 0.7), Forecast(0.8, 0.7, 0.9)
    both = combine([first, second], [1, 3])

    assert both.expected == pytest.approx(0.75)
    assert 0.65 < both.low < 0.7 < 0.8 < both.high < 0.85
    assert combine([first, second], [5, 0]).low == pytest.approx(first.low)


@pytest.mark.parametrize("max_basis", [100, 2_000])
def test_the_curve_rises_to_the_present_forecast(max_basis):
    pool = ANSWERS.pool()
    pool.max_basis = max_basis
    curve = learning_curve(ANSWERS.fit(pool, 150))

    assert 8 <= len(curve) <= 13
    assert (np.diff([point.grades for point in curve]) > 0).all()
    assert curve[-1] == (150, forecast(ANSWERS.fit(pool, 150)))
    assert curve[-1].forecast.expected > curve[0].forecast.expected + 0.2


@pytest.mark.parametrize("grades", [0, 2])
def test_there_is_no_curve_before_there_are_marks(grades):
    assert learning_curve(ANSWERS.fit(POOL, grades)) == []


def test_gains_shrink_and_never_exceed_what_is_wrong():
    curve = curve_of(0.5, 0.6, 0.7)
    gains = [expected_gain(curve, more) for more in range(0, 500, 100)]

    assert gains[0] == 0
    assert (np.diff(gains) > 0).all()
    assert (np.diff(gains, 2) < 0).all()
    assert expected_gain(curve, 10**9) <= 0.3


def test_an_untaught_prompt_gains_most_and_a_flat_curve_least():
    curves = [[], curve_of(0.3, 0.45, 0.6, 0.7), curve_of(0.7, 0.7, 0.7, 0.7)]
    untaught, rising, flat = (expected_gain(curve, 20) for curve in curves)
    assert untaught > rising > flat
