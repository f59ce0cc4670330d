from dataclasses import replace

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.curve import learning_curve
from app.scoring.learner.explain import explain
from app.scoring.learner.flags import Flag
from app.scoring.learner.forecast import forecast
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit, fit_items
from app.scoring.learner.promise import promise
from app.scoring.learner.queue import next_rows
from app.scoring.learner.readings import Agreement, Readings, agreement
from tests.scoring.answers import POINTS, plant_answers

ANSWERS = plant_answers(300)
POOL, EVERY, RNG = ANSWERS.pool(), np.arange(300), np.random.default_rng(0)
# Marks that the words tell nothing of.
HIDDEN = RNG.integers(4, size=300)
SKILLED, SHUFFLED = Readings("skilled", HIDDEN), Readings("shuffled", RNG.permutation(HIDDEN))


def fitted(truth, grades, *readings):
    return fit(POOL, EVERY[:grades], truth[:grades], POINTS, readings)


def right(truth, grades, *readings):
    return (fitted(truth, grades, *readings).predict().levels == truth)[grades:].mean()


def test_a_skilled_reader_gives_what_the_words_cannot_even_beside_a_useless_one():
    assert right(HIDDEN, 40) < 0.4
    assert right(HIDDEN, 40, SKILLED) > 0.95
    assert right(HIDDEN, 40, SHUFFLED, SKILLED) > 0.95
    trust = fitted(HIDDEN, 40, SHUFFLED, SKILLED).trust
    assert trust["skilled"] > 1 > 0.8 > trust["shuffled"]


@pytest.mark.parametrize(
    "useless",
    [
        replace(SHUFFLED, confidence=np.ones(300)),
        Readings("contrary", 3 - ANSWERS.levels, np.ones(300)),
        Readings("generous", np.full(300, 3)),
        Readings.of_merit("noisy", RNG.normal(0, 5, 300)),
    ],
    ids=lambda one: one.reader,
)
def test_grades_teach_that_a_reader_is_useless(useless):
    assert right(ANSWERS.levels, 80, useless) > right(ANSWERS.levels, 80) - 0.03


def test_a_harsh_reader_is_corrected():
    truth = HIDDEN.clip(min=1)
    assert right(truth, 60, Readings("harsh", truth - 1)) > 0.9


def test_a_reader_that_only_ranks_helps():
    truth = HIDDEN // 2 * 3
    assert right(truth, 40, Readings.of_merit("ranks", 4.0 * truth - 30)) > 0.9 > right(truth, 40)


def test_an_unread_answer_is_marked_as_with_no_reader():
    half = replace(SKILLED, levels=np.where(EVERY % 2, HIDDEN, NO_LEVEL))
    with_half, without = (fitted(HIDDEN, 60, *each).predict() for each in ([half], []))
    assert (with_half.levels == HIDDEN)[1::2].mean() > 0.9
    assert (with_half.levels == without.levels)[::2].mean() > 0.8
    nothing = Readings(
        "idle", np.full(300, NO_LEVEL), np.full(300, np.nan), np.full((300, 2), np.nan)
    )
    assert np.allclose(
        fitted(HIDDEN, 60, nothing).predict().probabilities, without.probabilities, atol=1e-4
    )


def test_examples_earn_a_reader_no_trust_and_no_agreement():
    shown = EVERY < 40
    parrot = Readings("parrot", np.where(shown, HIDDEN, SHUFFLED.levels), examples=shown)
    assert fitted(HIDDEN, 40, parrot).trust == fitted(HIDDEN, 0, parrot).trust
    assert agreement(parrot, EVERY[:40], HIDDEN[:40]).share is None


def test_agreement_counts_the_graded_answers_that_were_read():
    readings = Readings("one", np.array([2, 1, NO_LEVEL, 0, 3]))
    assert agreement(readings, np.arange(4), np.array([2, 0, 1, 1])) == Agreement(3, 1, 1)


def test_the_queue_forecast_and_curve_follow_the_reader():
    unsure = replace(SKILLED, confidence=np.where(EVERY % 10, 0.95, 0.3))
    model = fitted(HIDDEN, 60, unsure)
    unflagged = model.predict().flags == 0
    assert (next_rows(model, unflagged, 5, np.random.default_rng(0)) % 10 == 0).all()
    assert forecast(model).expected > 0.8 > 0.6 > forecast(fitted(HIDDEN, 60)).expected
    assert learning_curve(model)[-2].forecast.expected > 0.8


def test_an_answer_that_fooled_a_trusted_reader_goes_to_a_person():
    victim = 100 + int(np.argmax(ANSWERS.levels[100:] == 0))
    fooled = Readings("fooled", np.where(victim == EVERY, 3, ANSWERS.levels), np.ones(300))
    model = fitted(ANSWERS.levels, 60, fooled)
    why = explain(model, victim)
    assert why.flags == Flag.AT_ODDS and why.by_readers > 0
    assert [(one.reader, one.level) for one in why.readings] == [("fooled", 3)]
    assert next_rows(model, POOL.counts > 0, 1, np.random.default_rng(0)) == [victim]


def test_texts_outside_the_pool_use_their_own_readings_if_they_have_any():
    readers = [
        replace(SKILLED, ticks=np.eye(4)[HIDDEN]),
        Readings.of_merit("ranks", RNG.normal(3, 2, 300)),
    ]
    model, some = fitted(HIDDEN, 40, *readers), EVERY[200:210]
    texts = [POOL.texts[row] for row in some]
    outside = model.mark(texts, readings=[one.take(some) for one in reversed(readers)])
    assert np.allclose(outside.probabilities, model.predict(some).probabilities, atol=1e-3)
    assert model.mark(texts).confidence.mean() < outside.confidence.mean() - 0.2


def test_an_item_learns_from_the_readers_tick_for_it():
    ticks = np.column_stack([HIDDEN % 2, HIDDEN // 2])
    pool, readings = (
        ANSWERS.pool(hints=Hints(items=("a", "b"))),
        replace(SKILLED, ticks=ticks * 1.0),
    )
    for model, deserved in zip(
        fit_items(pool, EVERY[:30], ticks[:30], [readings]), ticks.T, strict=True
    ):
        assert (model.predict().levels == deserved).mean() > 0.9


def test_before_any_grade_a_reading_is_the_proposal():
    texts, counts = ["the axis tilts", "the sun is near"], np.ones(2, dtype=np.int64)
    readings = [Readings("one", np.array([NO_LEVEL, 1]))]
    assert promise(texts, counts, ["axis tilts"], readings, [0, 3, 4]).tolist() == [1, 0.75]


@pytest.mark.parametrize(
    "readings", [[SKILLED.take(EVERY[:5])], [SKILLED, SKILLED], [Readings("high", HIDDEN + 1)]]
)
def test_readings_that_do_not_fit_are_refused(readings):
    with pytest.raises(ValueError, match=r"need|outside"):
        fitted(HIDDEN, 10, *readings)
