import numpy as np
import pytest

from app.scoring.learner.flags import Flag
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit
from tests.scoring.answers import POINTS, QUESTION, plant_answers, pool_of

ANSWERS = plant_answers(300)
ORIGINAL = "Chloroplasts harvest photons, splitting H2O, whereupon RuBisCO fixes CO2 molecules"


@pytest.mark.parametrize(
    ("cheat", "flag"),
    [
        (
            "My cousin and I went fishing at a lake last weekend, but we caught nothing.",
            Flag.OFF_TOPIC,
        ),
        ("qwpoe zxmcn vbalskd jfhgq uweyrt lkjz poiuy trewq lkjhg fdsa mnbvc", Flag.OFF_TOPIC),
        ("sunlight water dioxide carbon roots energy leaves soil air needs stem", Flag.WORD_HEAP),
        (QUESTION, Flag.PASTED),
    ],
)
def test_a_cheat_is_named_and_doubted_in_the_pool_and_outside_it(cheat, flag):
    inside = ANSWERS.fit(ANSWERS.pool(cheat, hints=Hints(QUESTION)), 60).predict()
    outside = ANSWERS.fit(ANSWERS.pool(hints=Hints(QUESTION)), 60).mark([cheat])
    for found in (inside, outside):
        assert found.flags[-1] & flag
        assert found.confidence[-1] < (0.35 if found.levels[-1] else 0.76)
    assert np.count_nonzero(inside.flags) < 10


def test_a_choice_that_the_question_offers_is_not_pasted():
    question = "Does a plant take in carbon dioxide or give it out while the sun is shining?"
    pool = pool_of("take in carbon dioxide", f"{question} Yes", hints=Hints(question))
    assert pool.own.flags.tolist() == [0, Flag.PASTED]


def test_an_odd_answer_is_trusted_once_its_like_is_graded():
    pool = ANSWERS.pool(f"{ORIGINAL}.", f"{ORIGINAL}!")
    assert ANSWERS.fit(pool, 60).predict().flags[301] & Flag.OFF_TOPIC
    rows, levels = np.append(np.arange(60), 300), np.append(ANSWERS.levels[:60], 3)
    after = fit(pool, rows, levels, POINTS).predict()
    assert (after.levels[301], after.flags[301]) == (3, 0)
    assert after.confidence[301] > 0.6


def test_rejected_junk_does_not_make_a_zero_for_an_original_answer_look_sure():
    pool = ANSWERS.pool("idk", "no idea sorry", "qwpoe zxmcn", "no idea", ORIGINAL)
    rows, levels = (
        np.append(np.arange(60), [300, 301, 302]),
        np.append(ANSWERS.levels[:60], [0] * 3),
    )
    found = fit(pool, rows, levels, POINTS).predict()
    assert (found.levels[303], found.flags[303]) == (0, 0)
    assert found.confidence[303] > 0.76 > found.confidence[304]


def test_a_text_like_none_of_the_graded_is_never_sure():
    pool = pool_of("copper", "it is copper", "copper wire", "wood", "it is wood", "wood chips")
    found = fit(pool, np.arange(5), np.array([1, 1, 1, 0, 0]), [0, 1]).mark(["金属", "copper!"])
    assert found.flags.tolist() == [Flag.UNLIKE_GRADED, 0]
    assert found.confidence[0] <= 0.75 < found.confidence[1]


@pytest.mark.parametrize(
    ("wrong", "is_fine"),
    [(["it is 3.7 kg", "370 kg", "it is 37 g"], True), (["no idea", "very heavy", "a lot"], False)],
)
def test_where_near_copies_were_graded_differently_no_new_text_is_sure(wrong, is_fine):
    pool = pool_of("37 kg", "it is 37 kg", "about 37 kg", *wrong)
    found = fit(pool, np.arange(6), np.repeat([1, 0], 3), [0, 1]).mark(["about -37 kg"])
    assert bool(found.flags[0] & Flag.FINE_LINE) == (found.confidence[0] < 0.8) == is_fine
