import hashlib

import numpy as np
import pytest

from app.scoring.learner.hints import Hints
from app.scoring.learner.key_phrases import KeyPhrases
from app.scoring.learner.model import fit, fit_items
from app.scoring.learner.process import Process
from app.scoring.learner.recipe import RECIPE
from tests.scoring.answers import POINTS, plant_answers, pool_of

ANSWERS = plant_answers(300)
POOL = ANSWERS.pool()
NONE = np.empty(0, dtype=np.int64)


def assert_sound(prediction, rows, levels):
    assert prediction.probabilities.shape == (rows, levels)
    assert (prediction.probabilities > 0).all()
    assert np.allclose(prediction.probabilities.sum(axis=1), 1)
    marked = prediction.probabilities[np.arange(rows), prediction.levels]
    assert np.array_equal(prediction.confidence, marked)


def test_learns_the_rubric_from_sixty_grades():
    prediction = ANSWERS.fit(POOL, 60).predict()

    assert_sound(prediction, 300, 4)
    assert (prediction.levels == ANSWERS.levels)[60:].mean() > 0.85


def test_confidence_follows_an_inconsistent_teacher():
    answers = plant_answers(600, slips=0.4)
    prediction = answers.fit(answers.pool(), 300).predict(np.arange(300, 600))
    right = (prediction.levels == answers.levels[300:]).mean()

    assert right < 0.8
    assert right - 0.15 < prediction.confidence.mean() < right + 0.05


def test_a_restart_gives_the_same_marks():
    for grades in range(0, 50, 7):
        ANSWERS.fit(POOL, grades).predict()
    some = np.array([250, 3, 77])

    warm, cold = ANSWERS.fit(POOL, 50).predict(), ANSWERS.fit(ANSWERS.pool(), 50).predict(some)

    assert np.array_equal(warm.probabilities[some], cold.probabilities)


@pytest.mark.parametrize(
    ("levels", "ready"),
    [([], False), ([0, 1], False), ([0, 1, 1], True), ([2] * 7, False), ([2] * 8, True)],
)
def test_is_ready_after_a_few_grades(levels, ready):
    assert fit(POOL, np.arange(len(levels)), np.array(levels), POINTS).ready == ready


@pytest.mark.parametrize("level", range(4))
def test_one_level_seen_is_given_with_modest_confidence(level):
    prediction = fit(POOL, np.arange(8), np.full(8, level), POINTS).predict()

    assert (prediction.levels == level).all()
    assert 0.3 < prediction.confidence.mean() < 0.85


def test_levels_never_seen_are_not_given():
    prediction = fit(POOL, np.arange(80), ANSWERS.levels[:80] * 2, np.arange(11) / 2).predict()

    assert_sound(prediction, 300, 11)
    assert np.isin(prediction.levels, [0, 2, 4, 6]).mean() > 0.99
    assert (prediction.levels == ANSWERS.levels * 2).mean() > 0.85


def test_a_scale_of_a_hundred_points():
    deserved = 15 + 23 * ANSWERS.levels
    given = deserved + np.random.default_rng(0).integers(-6, 7, size=300)
    prediction = fit(POOL, np.arange(100), given[:100], range(101)).predict()

    assert_sound(prediction, 300, 101)
    assert np.abs(prediction.levels - deserved)[100:].mean() < 7


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (["senate", "the senate", "US senate", "senat"], ["house", "the house", "court", "hous"]),
        (["-5", "x = -5", "it is -5", "x=-5."], ["5", "x = 5", "it is 5", "x=5."]),
        (
            ["光合作用", "是光合作用", "通过光合作用", "光合作用吧"],
            ["呼吸", "是呼吸", "蒸发", "呼吸吧"],
        ),
        (["الشمس", "ضوء الشمس", "من الشمس", "هي الشمس"], ["القمر", "ضوء القمر", "ماء", "هو القمر"]),
    ],
)
def test_short_answers_in_any_script(right, wrong):
    model = fit(pool_of(*right, *wrong), np.array([0, 1, 2, 4, 5, 6]), np.repeat([1, 0], 3), [0, 1])
    assert model.predict(np.array([3, 7])).levels.tolist() == [1, 0]


@pytest.mark.parametrize(
    "texts", [[], ["a"], ["?", "."], ["a", "A"], ["\ud800", "\0", "😀"], ["word " * 4_000, "no"]]
)
@pytest.mark.parametrize("embedded", [False, True])
def test_tiny_and_strange_pools(texts, embedded):
    embeddings = np.full((len(texts), 4), 0.5, dtype=np.float16) if embedded else None
    pool = pool_of(*texts, embeddings=embeddings, hints=Hints("?", ("a",), ("", "good")))
    for grades in range(len(texts) + 1):
        model = fit(pool, np.arange(grades), np.arange(grades) % 2, [0, 1])
        assert_sound(model.predict(), len(texts), 2)
        assert_sound(model.mark(["", "\ud800 b", *texts]), len(texts) + 2, 2)
        assert_sound(model.mark([]), 0, 2)


def test_one_very_long_answer_leaves_the_other_marks_alone():
    essay = " ".join(plant_answers(200, seed=1).texts)[:20_000]
    marks = ANSWERS.fit(ANSWERS.pool(essay), 60).predict().levels[:300]
    assert (marks == ANSWERS.fit(POOL, 60).predict().levels).mean() > 0.97


@pytest.mark.parametrize(
    "hints",
    [
        Hints(references=("A plant needs sunlight, water and carbon dioxide.",)),
        Hints(level_descriptions=("Only flowers or bees", "", "", "Sunlight water carbon dioxide")),
    ],
)
def test_hints_rank_the_answers_before_any_grade(hints):
    expected = fit(ANSWERS.pool(hints=hints), NONE, NONE, POINTS).predict().probabilities @ POINTS
    assert np.corrcoef(expected, ANSWERS.levels)[0, 1] > 0.5


def test_grades_overrule_a_misleading_reference():
    pool = ANSWERS.pool(hints=Hints(references=("The flowers look nice and bees visit it.",)))
    assert (ANSWERS.fit(pool, 60).predict().levels == ANSWERS.levels)[60:].mean() > 0.85


def test_embeddings_teach_what_the_words_do_not():
    rng = np.random.default_rng(0)
    levels = rng.integers(2, size=300)
    embeddings = (np.eye(8)[levels] + rng.normal(0, 0.1, size=(300, 8))).astype(np.float16)
    model = fit(ANSWERS.pool(embeddings=embeddings), np.arange(30), levels[:30], [0, 1])

    assert (model.predict().levels == levels).mean() > 0.95


@pytest.mark.parametrize(("grades", "max_basis"), [(40, 2_000), (150, 100), (420, 2_000)])
def test_a_text_of_the_pool_gets_the_same_from_outside_it(grades, max_basis):
    answers = plant_answers(450)
    texts = [*answers.texts, "sunlight water dioxide carbon roots energy leaves soil air", "qwpoe"]
    embeddings = np.random.default_rng(0).normal(0.1, 0.25, size=(452, 16)).astype(np.float16)
    pool = pool_of(*texts, embeddings=embeddings, hints=Hints("Why?", ("It needs sunlight",)))
    pool.max_basis = max_basis
    model = answers.fit(pool, grades)
    inside, outside = model.predict(), model.mark(texts, embeddings)
    assert np.allclose(outside.probabilities, inside.probabilities, atol=1e-3)
    assert np.array_equal(outside.flags, inside.flags) and inside.flags.any()
    alone = model.mark(texts[-1:], embeddings[-1:]).probabilities
    assert np.allclose(alone, outside.probabilities[-1:], atol=1e-4)


def test_a_late_answer_gets_much_the_same_before_and_after_it_joins_the_pool():
    late = [f"{text} I think" for text in plant_answers(30, seed=1).texts]
    before = ANSWERS.fit(POOL, 60).mark(late)
    after = ANSWERS.fit(ANSWERS.pool(*late[:3]), 60).predict(np.arange(300, 303))
    assert np.array_equal(before.levels[:3], after.levels)
    assert np.allclose(before.confidence[:3], after.confidence, atol=0.03)


def test_rubric_items_are_learnt_apart_on_one_factorisation():
    ideas = ("sunlight", "water", "carbon dioxide")
    ticks = np.array(
        [[idea in text.lower() for idea in ideas] for text in ANSWERS.texts], dtype=int
    )
    given = ticks[:40].copy()
    given[:30, 2] = -1
    models = fit_items(ANSWERS.pool(hints=Hints(items=ideas)), np.arange(40), given)
    assert models[0].process is models[1].process
    assert models[2].rows.tolist() == list(range(30, 40))
    for model, deserved in zip(models, ticks.T, strict=True):
        assert (model.predict().levels == deserved).mean() > 0.9
        assert np.corrcoef(model.guess, deserved)[0, 1] > 0.5


def test_a_changed_recipe_needs_a_new_version():
    digest = hashlib.sha256(repr(RECIPE).encode()).hexdigest()[:8]
    assert (RECIPE.label, digest) == ("markbound-2", "96168db2")


@pytest.mark.parametrize("max_basis", [100, 2_000])
def test_hundreds_of_grades_with_and_without_landmarks(max_basis):
    answers = plant_answers(700)
    pool = answers.pool()
    pool.max_basis = max_basis
    model = answers.fit(pool, RECIPE.key_phrases_from + 100)

    assert len(model.process.basis) == min(max_basis, 500)
    assert_sound(model.predict(), 700, 4)
    assert (model.predict().levels == answers.levels)[500:].mean() > 0.95


def test_key_phrases_ignore_what_does_not_go_with_the_grades():
    pool = ANSWERS.pool(
        "It needs sunlight from above and it grows in a pot.",
        "It needs sunlight from above and the flowers look nice.",
        "It needs water from the soil and it grows in a pot.",
    )
    sunlit = np.array(["sunlight" in text.lower() for text in ANSWERS.texts], dtype=float)
    keys = KeyPhrases(Process(pool, np.arange(301)), np.append(sunlit, 1))
    nothing = np.zeros((301, 303), dtype=np.float32)
    kernel = keys.extended(nothing, pool.own.evidence, slice(None))[300] / keys.weight

    assert kernel[300] == pytest.approx(1, abs=1e-4)
    assert kernel[301] > 0.9 > 0.7 > kernel[302]


@pytest.mark.parametrize(
    ("rows", "levels", "points"),
    [
        ([0], [0], [1]),
        ([0], [0], [1, 1]),
        ([0], [], [0, 1]),
        ([300], [0], [0, 1]),
        ([0], [2], [0, 1]),
    ],
)
def test_impossible_grades_are_refused(rows, levels, points):
    with pytest.raises(ValueError, match=r"need|outside"):
        fit(POOL, np.array(rows), np.array(levels), points)
