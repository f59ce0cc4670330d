import numpy as np
import pytest

from app.scoring.learner import key_phrases
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit
from app.scoring.learner.regression import choose_basis, regress_exactly, regress_on_landmarks
from tests.scoring.answers import POINTS, QUESTION, plant_answers, pool_of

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


@pytest.mark.parametrize(
    "cheat",
    [
        "My cousin and I went fishing at a lake last weekend, but we never caught anything.",
        "qwpoe zxmcn vbalskd jfhgq uweyrt lkjz",
        "sunlight water dioxide carbon roots energy leaves soil air needs stem",
        QUESTION,
    ],
)
def test_cheats_are_among_the_most_doubtful(cheat):
    confidence = ANSWERS.fit(ANSWERS.pool(cheat, hints=Hints(QUESTION)), 60).predict().confidence
    assert confidence[-1] < min(0.35, np.quantile(confidence[60:], 0.02))


def test_a_choice_that_the_question_offers_is_not_pasted():
    question = "Does a plant take in carbon dioxide or give it out while the sun is shining?"
    pool = pool_of("take in carbon dioxide", f"{question} Yes", hints=Hints(question))
    assert pool.oddness.round().tolist() == [0, 1]


def test_an_odd_answer_is_trusted_once_its_like_is_graded():
    pool = ANSWERS.pool(*(f"Chlorophyll absorbs photons, splitting H2O{end}" for end in ".!"))
    rows, levels = np.append(np.arange(60), 300), np.append(ANSWERS.levels[:60], 3)

    assert ANSWERS.fit(pool, 60).predict().confidence[301] < 0.35
    after = fit(pool, rows, levels, POINTS).predict()
    assert after.levels[301] == 3
    assert after.confidence[301] > 0.6


def test_rejected_junk_does_not_make_a_zero_for_an_original_answer_look_sure():
    junk = ["idk", "no idea sorry", "qwpoe zxmcn", "skip"]
    original = "Chloroplasts harvest photons, splitting H2O, whereupon RuBisCO fixes CO2 molecules."
    pool = ANSWERS.pool(*junk, original)
    rows = np.append(np.arange(60), [300, 301, 302])

    prediction = fit(pool, rows, np.append(ANSWERS.levels[:60], [0, 0, 0]), POINTS).predict()

    assert prediction.levels[303] == 0
    assert prediction.confidence[303] > 0.75 > 0.55 > prediction.confidence[304]


def test_held_out_estimates_are_those_of_refitting_without_each():
    kernel = POOL.kernel(np.arange(12), np.arange(12)) + 1
    targets = ANSWERS.levels[:12, None] / 3
    held_out = regress_exactly(kernel, targets, 0.1).held_out

    for row in range(12):
        rest = np.delete(np.arange(12), row)
        without = regress_exactly(kernel[np.ix_(rest, rest)], targets[rest], 0.1)
        assert without.estimates(kernel[rest])[row] == pytest.approx(held_out[row], abs=1e-4)


def test_added_features_act_as_a_linear_kernel_on_them():
    kernel, rows = POOL.kernel(np.arange(30)) + 1, np.arange(30)
    features = np.random.default_rng(0).normal(0, 0.3, size=(300, 5)).astype(np.float32)
    extended, targets = kernel + features[rows] @ features.T, ANSWERS.levels[rows, None] / 3

    slopes, rest = regress_exactly(kernel[:, rows], targets, 0.1).with_features(features[rows])

    expected = regress_exactly(extended[:, rows], targets, 0.1).estimates(extended)
    assert np.allclose(rest.estimates(kernel) + features @ slopes, expected, atol=1e-3)


def test_emphasis_falls_on_the_word_that_earns_the_point():
    watered = np.array(["water" in text.lower() for text in ANSWERS.texts], dtype=np.int64)
    model = fit(POOL, np.arange(20), watered[:20], [0, 1])

    assert np.corrcoef(model.emphasis.shifts[:, 0], watered)[0, 1] > 0.9


def test_with_every_grade_a_landmark_the_regression_is_the_exact_one():
    kernel, rows = POOL.kernel(np.arange(30)) + 1, np.arange(30)
    among, targets = kernel[:, rows], ANSWERS.levels[rows, None] / 3
    exact = regress_exactly(among, targets, 0.1)
    projected = regress_on_landmarks(among, among, np.diag(among), targets, 0.1)

    assert np.allclose(projected.estimates(kernel), exact.estimates(kernel), atol=0.03)
    assert np.allclose(projected.held_out, exact.held_out, atol=0.03)
    explained = [(each.whitened(kernel) ** 2).sum(axis=0) for each in (projected, exact)]
    assert np.allclose(*explained, atol=0.03)


def test_a_new_grade_changes_few_landmarks():
    rows = np.random.default_rng(0).permutation(5_000)
    before, after = choose_basis(rows[:-1], 100), choose_basis(rows, 100)

    assert len(after) == 100
    assert np.setdiff1d(after, before).tolist() == [rows[-1]]


@pytest.mark.parametrize("max_basis", [100, 2_000])
def test_hundreds_of_grades_with_and_without_landmarks(max_basis):
    answers = plant_answers(700)
    pool = answers.pool()
    pool.max_basis = max_basis
    model = answers.fit(pool, key_phrases.FEWEST_GRADES + 100)

    assert len(model.basis) == min(max_basis, 500)
    assert_sound(model.predict(), 700, 4)
    assert (model.predict().levels == answers.levels)[500:].mean() > 0.95


def test_key_phrases_ignore_what_does_not_go_with_the_grades():
    pool = ANSWERS.pool(
        "It needs sunlight from above and it grows in a pot.",
        "It needs sunlight from above and the flowers look nice.",
        "It needs water from the soil and it grows in a pot.",
    )
    sunlit = np.array(["sunlight" in text.lower() for text in ANSWERS.texts], dtype=float)
    kernel = key_phrases.key_phrase_kernel(pool, np.arange(300), sunlit, np.array([300]))[0]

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
