import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.scoring.learner.grouping import MOST_ANSWERS, commonest, screenful
from app.scoring.learner.promise import promise
from app.scoring.text.highlights import differences, matches
from app.scoring.text.near_copies import disagreeing_copies
from tests.scoring.answers import pool_of

TEXTS = ["the sun is closer", "the sun is closer then", "our axis tilts", "our axis tilts a bit"]


def highlighted(pieces):
    return [piece.text for piece in pieces if piece.highlighted]


def test_groups_hold_similar_answers_of_one_level_and_the_best_come_first():
    pool, rows = pool_of(*TEXTS), np.arange(4)

    def grouped(levels):
        groups = screenful(pool, rows, np.array(levels), np.array([0.1, 0.2, 0.8, 0.9]))
        return [(group.level, set(group.rows)) for group in groups]

    assert grouped([0, 0, 1, 1]) == [(1, {2, 3}), (0, {0, 1})]
    assert grouped([0, 1, 1, 1]) == [(1, {2, 3}), (1, {1}), (0, {0})]


@pytest.mark.parametrize(("words", "shown"), [(1, MOST_ANSWERS), (150, 2), (2000, 1)])
def test_the_longer_the_answers_the_fewer_on_a_screen(words, shown):
    pool = pool_of(*[f"{n} " + "word " * words for n in range(40)])

    groups = screenful(pool, np.arange(40), np.zeros(40, np.int64), np.zeros(40))

    rows = [row for group in groups for row in group.rows]
    assert len(set(rows)) == len(rows) == shown


def test_the_commonest_groups_count_students():
    pool = pool_of(*TEXTS, "magic")

    groups = commonest(pool, np.array([1, 2, 4, 0, 1]), 5)

    assert [group.tolist() for group in groups] == [[2], [1, 0]]


def test_promise_follows_the_reference_or_else_the_class():
    counts = np.array([20, 1, 1, 1])

    assert promise(TEXTS, counts, []).round().tolist() == [1, 1, 0, 0]
    assert promise(TEXTS, counts, ["Axis tilts.", "?"]).round().tolist() == [0, 0, 1, 1]


def test_near_copies_differ_in_level_but_not_in_their_numbers():
    texts = ["there were 13 colonies", "There were 13 colonies!", "there were 12 colonies", "?"]

    assert disagreeing_copies(texts, np.array([1, 0, 0, 1])) == [(0, 1, 1.0)]
    assert disagreeing_copies(texts, np.array([1, 1, 0, 0])) == []


def test_highlights_show_added_changed_and_missing_words():
    assert highlighted(differences("It is NOT very hot", "it is very wet")) == ["NOT", "hot"]
    assert highlighted(differences("it is wet", "it is not wet")) == [""]
    assert highlighted(differences("Co", "CO", case_sensitive=True)) == ["Co"]
    assert highlighted(matches("A+B is a\nSum", ["a+b", "a sum"])) == ["A+B", "a\nSum"]


@settings(max_examples=50, deadline=None)
@given(st.text(), st.text())
def test_highlighting_keeps_the_text(text, other):
    for pieces in (differences(text, other), matches(text, other.split())):
        assert "".join(piece.text for piece in pieces) == text
