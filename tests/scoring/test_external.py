from dataclasses import replace

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.review.external import (
    NO_STUDENT,
    History,
    OtherSystem,
    calibrate,
    confusion_rows,
    probabilities,
)
from app.scoring.review.rehearsal import graded, rehearse
from app.scoring.review.reward import STRATEGIES, next_review
from tests.scoring.mark_tables import marked, sum_rule, units, with_marks


def exam(students, seed, shared=1.0):
    """Four prompts, whose true levels follow the student's ability by `shared`."""
    rng = np.random.default_rng(seed)
    quality = shared * rng.normal(size=(students, 1)) + 0.6 * rng.normal(size=(students, 4))
    truth = np.digitize(quality, [-0.5, 0.5])
    predicted = np.digitize(quality + 0.9 * rng.normal(size=quality.shape), [-0.5, 0.5])
    return marked(predicted, source=Source.EXTERNAL), truth.ravel()


def learned_from(table, truth):
    return calibrate(History(table.student, table.prompt, table.level, truth), table.scales)


def test_without_pairs_a_mark_is_probably_right_and_near_misses_likelier_than_far():
    rows = calibrate(None, (units(range(4)), units(range(2)))).rows
    assert rows.sum(axis=2) == pytest.approx(1)
    assert rows[0, 0, 0] > 0.6 > rows[0, 0, 1] > rows[0, 0, 2] > rows[0, 0, 3] > 0
    assert not rows[1, :, 2:].any()


def test_many_pairs_speak_for_themselves_and_lend_to_a_prompt_without_any():
    counts = np.zeros((2, 3, 3))
    counts[0, 1] = [0, 300, 700]
    rows = confusion_rows(counts, [3, 3])
    assert rows[0, 1] == pytest.approx([0, 0.3, 0.7], abs=0.01)
    assert rows[0, 1, 0] > 0
    assert rows[1, 0].argmax() == 1


def test_a_history_without_students_gives_the_confusion_rows():
    table, truth = exam(100, 0)
    history = History(np.full(400, NO_STUDENT), table.prompt, table.level, truth)
    calibration = calibrate(history, table.scales)
    expected = calibration.rows[table.prompt, table.level]
    assert probabilities(table, table.level, calibration) == pytest.approx(expected)


def test_other_marks_and_then_reviews_sharpen_honest_chances():
    calibration = learned_from(*exam(500, 0))
    table, truth = exam(1500, 1)
    last = np.flatnonzero(table.prompt == 3)
    reviewed = graded(table, np.flatnonzero(table.prompt < 3), truth)
    stages = [
        calibration.rows[table.prompt, table.level][last],
        probabilities(table, table.level, calibration)[last],
        probabilities(reviewed, table.level, calibration)[last],
    ]
    surprise = [-np.log(chances[np.arange(1500), truth[last]]).mean() for chances in stages]
    assert surprise[0] - 0.04 > surprise[1] > surprise[2] + 0.04
    for chances in stages:
        right = np.mean(chances.argmax(axis=1) == truth[last])
        assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_no_student_effect_is_found_where_there_is_none():
    calibration = learned_from(*exam(800, 0, shared=0))
    assert abs(calibration.pull) < 0.06
    assert abs(calibration.loadings.mean()) < 0.25


def test_only_external_rows_are_filled_in():
    table, truth = exam(50, 0)
    predicted = np.where(np.arange(200) == 1, NO_LEVEL, table.level)
    mixed = with_marks(with_marks(table, {0: 2}), {1: 0}, Source.MODEL)
    filled = probabilities(mixed, predicted, learned_from(table, truth))
    assert np.array_equal(filled[:2], table.probabilities[:2])
    assert filled.sum(axis=1) == pytest.approx(1)


def test_a_rehearsal_learns_from_each_grade_as_the_service_does():
    table, truth = exam(15, 1)
    other, rule = OtherSystem(table.level, learned_from(*exam(200, 0))), sum_rule(4, cuts=[3, 6])
    table = other.update(table)
    (rehearsed,) = rehearse(table, rule, STRATEGIES["look-ahead"], 0, truth, [20], other=other)
    for _ in range(20):
        table = graded(table, np.array([next_review(table, rule, "look-ahead", 0)]), truth)
        table = replace(
            table, probabilities=probabilities(table, other.predicted, other.calibration)
        )
    assert np.array_equal(table.source, rehearsed.source)
