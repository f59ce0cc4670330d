import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from app.scoring.audit.signoff import agreement
from app.scoring.metrics import standardised_mean_difference
from tests.scoring.mark_tables import units

SCALE = units([0, 1, 2])


def sample(size, seed=0, wrong=0.15):
    rng = np.random.default_rng(seed)
    human = rng.integers(3, size=size)
    return np.where(rng.random(size) < wrong, rng.integers(3, size=size), human), human


def one_prompt(machine, human, **options):
    return agreement([SCALE], np.zeros(len(human), int), units(machine), units(human), **options)


def test_the_measures_are_the_usual_ones():
    machine, human = sample(200)
    found = one_prompt(machine, human)
    assert found.qwk.value == pytest.approx(cohen_kappa_score(human, machine, weights="quadratic"))
    assert found.difference.value == pytest.approx(standardised_mean_difference(human, machine))
    assert found.qwk.low < found.qwk.value < found.qwk.high
    assert (found.qwk.met, found.difference.met) == (True, True)
    assert found.confusions[0].counts[0][2] == np.sum((human == 0) & (machine == 2))


def test_the_qwk_interval_holds_the_truth_even_when_misses_are_rare():
    found = [one_prompt(*sample(40, seed, wrong=0.05)).qwk for seed in range(60)]
    assert np.mean([qwk.low <= 0.95 <= qwk.high for qwk in found]) >= 0.9
    assert all(qwk.low < 0.95 for qwk in found if qwk.value == 1)


def test_a_long_scale_does_not_outweigh_a_short_one():
    machine, human = sample(100)
    prompt = np.arange(100) % 2
    times = np.where(prompt, 10, 1)
    mixed = agreement([SCALE, SCALE * 10], prompt, units(machine * times), units(human * times))
    assert mixed.qwk.value == pytest.approx(one_prompt(machine, human).qwk.value)
    assert [confusion.prompts for confusion in mixed.confusions] == [[0], [1]]


def test_a_students_marks_count_as_one_piece_of_evidence():
    machine, human = (marks.repeat(6) for marks in sample(40))
    apart = one_prompt(machine, human)
    together = one_prompt(machine, human, student=np.arange(240) // 6)
    for name in ("qwk", "difference"):
        narrow, wide = getattr(apart, name), getattr(together, name)
        assert wide.high - wide.low > 2 * (narrow.high - narrow.low)


def test_a_group_that_is_marked_down_shows_and_a_small_one_is_not_judged():
    human = np.arange(110) % 3
    machine = np.where(np.arange(110) < 50, human, (human - 1).clip(min=0))
    labels = ["fair"] * 50 + ["harsh"] * 50 + ["tiny"] * 5 + [None] * 5
    fair, harsh, tiny = one_prompt(machine, human, groups=labels).groups
    assert (fair.difference.met, harsh.difference.met, tiny.difference.met) == (True, False, None)
    assert harsh.difference.high < 0
    assert (tiny.students, tiny.difference.value) == (5, None)


@pytest.mark.parametrize("marks", [[], [1], [2, 2, 2]])
def test_what_is_undefined_is_none(marks):
    found = one_prompt(marks, marks)
    assert (found.qwk.value, found.qwk.met, found.difference.value) == (None, None, None)
