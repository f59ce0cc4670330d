from itertools import pairwise

import numpy as np
import pytest

from app.scoring.learner.explain import Explanation, explain
from app.scoring.learner.flags import Flag
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from tests.scoring.answers import plant_answers

ANSWERS = plant_answers(200)
TEXT = "İ  think the  flowers look nice, and it takes in CARBON dioxide!"
MODEL = ANSWERS.fit(ANSWERS.pool(TEXT, ANSWERS.texts[5] + "!"), 100)


def test_neighbours_are_the_most_similar_graded_answers():
    neighbours = explain(MODEL, 201, neighbours=4).neighbours

    assert len(neighbours) == 4
    assert (neighbours[0].row, neighbours[0].level) == (5, ANSWERS.levels[5])
    assert all(a.similarity >= b.similarity and b.row < 100 for a, b in pairwise(neighbours))
    assert 5 not in [neighbour.row for neighbour in explain(MODEL, 5).neighbours]


def test_the_idea_raises_the_mark_and_the_filler_lowers_it():
    phrases = explain(MODEL, 200).phrases
    best, worst = (pick(phrases, key=lambda phrase: phrase.effect) for pick in (max, min))

    assert "CARBON dioxide" in best.text
    assert 0.2 < best.effect < 1.5
    assert "flowers" in worst.text
    assert worst.effect < 0


def test_phrases_are_separate_pieces_of_the_text_largest_first():
    phrases = explain(MODEL, 200, phrases=20).phrases

    assert all(TEXT[phrase.start : phrase.end] == phrase.text for phrase in phrases)
    assert all(abs(a.effect) >= abs(b.effect) for a, b in pairwise(phrases))
    assert all(a.end <= b.start for a, b in pairwise(sorted(phrases, key=lambda p: p.start)))
    assert len(explain(MODEL, 200, phrases=2).phrases) == 2


def test_no_grades_explain_nothing():
    found = explain(ANSWERS.fit(MODEL.pool, 0), 0)
    assert found == Explanation((), (), MODEL.guess[0], Flag.UNLIKE_GRADED, (), 0)


def test_words_of_next_to_no_effect_are_left_out():
    effects = [abs(phrase.effect) for phrase in explain(MODEL, 200, phrases=20).phrases]
    assert min(effects) >= 0.1 * max(effects)


def test_the_references_own_words_never_seem_to_lower_a_mark():
    reference = "It simulates portions of the desired product"
    texts = [reference, "it is a first try", "to test things early", "no real use", "saves money"]
    texts.append("A prototype simulates portions of the desired product")
    pool = Pool(texts, np.ones(6, dtype=np.int64), hints=Hints(references=(reference,)))

    found = explain(fit(pool, np.arange(5), np.array([5, 4, 4, 3, 4]), range(6)), 5)

    assert found.phrases
    assert all(phrase.effect > 0 for phrase in found.phrases if phrase.text in reference)


@pytest.mark.parametrize(
    ("text", "raised"), [("...", ""), ("我想是光合作用", "作用"), ("-5", "-"), ("a\ud800", "")]
)
def test_texts_without_spaced_words(text, raised):
    pool = Pool(["光合作用", "x = -5", "呼吸", "x = 5", text], np.ones(5, dtype=np.int64))
    phrases = explain(fit(pool, np.arange(4), np.array([1, 1, 0, 0]), [0, 1]), 4).phrases
    assert raised in "".join(phrase.text for phrase in phrases if phrase.effect > 0)
