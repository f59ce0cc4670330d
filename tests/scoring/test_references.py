import numpy as np

from app.scoring.learner.hints import Hints
from tests.scoring.answers import pool_of

QUESTION = "Why does the puddle in the playground get smaller?"
WRONG = ["a dog drinks it", "magic", "it freezes", "rain"]


def test_what_an_answer_adds_counts_for_more_than_repeating_the_question():
    hints = Hints(QUESTION, ("The puddle in the playground gets smaller as it evaporates",))
    echo, terse = "the puddle in the playground leaks", "it evaporates"

    lean = pool_of(echo, terse, *WRONG, hints=hints).own.guesses[0]

    assert lean.argmax() == 1


def test_meaning_counts_towards_the_reference_and_against_the_question():
    embeddings = np.eye(4, dtype=np.float16)
    hints = Hints("Why?", ("steam",))

    lean = pool_of(
        *WRONG, embeddings=embeddings, hints=hints, hint_embeddings=embeddings[:2]
    ).own.guesses[0]

    assert lean[1] > lean[2] + 0.1 and lean[0] < lean[2] - 0.05


def test_any_one_of_several_references_will_do():
    hints = Hints(references=("evaporation", "it soaks away into the ground below"))

    lean = pool_of(
        "evaporation", "it soaks away into the ground below", *WRONG, hints=hints
    ).own.guesses[0]

    assert lean[:2].min() > 0.05 and lean[2:].max() < 0


def test_a_choice_that_the_question_offers_can_be_the_reference():
    hints = Hints("Does copper or plastic conduct?", ("copper",))

    assert pool_of("copper", "plastic", *WRONG, hints=hints).own.guesses[0].argmax() == 0
