import numpy as np
import pytest

from app.scoring.learner.explain import explain
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.queue import next_rows
from app.scoring.text.misspellings import find_corrections

RIGHT = ["copper", "it is copper", "silver", "it is silver"]
WRONG = ["plastic", "it is plastic", "rubber", "wood"]
SLIPS = ["coppre", "sliver", "silvar", "cooper", "copepr", "plastik", "ruber"]
TEXTS = RIGHT + WRONG + SLIPS
POOL = Pool(TEXTS, np.array([10] * 8 + [1] * len(SLIPS)))
GRADED, LEVELS = list(range(8)), [1] * 4 + [0] * 4


def corrections_among(common, *rare, hints=()):
    return find_corrections([*common, *rare], np.array([20] * len(common) + [1] * len(rare)), hints)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("vinigar", "vinegar"), ("lenght", "length"), ("temurature", "temperature")],
)
def test_a_slip_is_read_as_the_word_that_the_class_uses(typed, meant):
    assert corrections_among([f"the {meant}"], f"a {typed} .") == {typed: meant}


@pytest.mark.parametrize(
    ("common", "other"),
    [
        (["nitrate"], "nitrite"),
        (["hypertonic"], "hypotonic"),
        (["mitosis", "meiosis"], "meitosis"),
        (["symmetric"], "unsymmetric"),
        (["it would melt"], "it wouldnt melt"),
        (["it does melt"], "it doesn ' t melt"),
        (["12345"], "12346"),
        (["das nitrat im wasser entsteht langsam"], "entstehe nitrit"),
        (["la solution contient quelques grains"], "la solutione"),
    ],
)
def test_another_word_a_denial_and_another_language_are_left_alone(common, other):
    assert corrections_among(common, other) == {}


def test_a_term_that_many_students_or_the_teacher_use_is_no_slip():
    answers = ["it is ethanol", "it is ethanal", "water"]

    assert find_corrections(answers, np.array([20, 1, 20]), []) == {"ethanal": "ethanol"}
    assert find_corrections(answers, np.array([20, 8, 20]), []) == {}
    assert find_corrections(answers, np.array([20, 1, 20]), ["ethanal forms"]) == {}


def test_nothing_is_corrected_where_the_question_itself_has_a_slip():
    typed = ["a seperate parcel", "a seprate parcel"]

    assert len(corrections_among(["a separate parcel"], *typed, hints=["what came ?"])) == 2
    assert corrections_among(["a separate parcel"], *typed, hints=["correct : seperate"]) == {}


def test_nothing_is_corrected_where_letter_case_counts():
    assert POOL.corrections
    assert Pool(TEXTS, POOL.counts, case_sensitive=True).corrections == {}


def test_a_misspelt_answer_takes_the_embedding_of_its_right_spelling():
    slip = TEXTS.index("silvar")
    embeddings = np.eye(len(TEXTS), dtype=np.float16)
    pool = Pool(TEXTS, POOL.counts, embeddings=embeddings)
    embeddings[slip] = embeddings[TEXTS.index("silver")]
    every = np.arange(len(TEXTS))

    assert np.array_equal(
        pool.kernel(every), Pool(TEXTS, POOL.counts, embeddings=embeddings).kernel(every)
    )


def test_a_slip_in_a_right_answer_is_doubted_and_asked_about_until_one_is_graded():
    model = fit(POOL, GRADED, LEVELS, [0, 1])
    slips = np.isin(TEXTS, ["coppre", "silvar", "copepr"])
    available = slips | np.isin(TEXTS, ["plastik", "ruber"])

    assert model.predict().confidence[slips].max() < 0.75
    assert slips[next_rows(model, available, 1, np.random.default_rng(0))].all()


@pytest.mark.parametrize("level", [0, 1])
def test_the_teachers_grades_say_whether_spelling_counts(level):
    slips = [TEXTS.index("coppre"), TEXTS.index("copepr")]
    model = fit(POOL, GRADED + slips, LEVELS + [level] * 2, [0, 1])
    marks, why = model.predict(), explain(model, TEXTS.index("silvar"))
    mark_of = dict(zip(TEXTS, marks.levels.tolist(), strict=True))

    assert [mark_of[text] for text in ("silvar", "silver", "plastik")] == [level, 1, 0]
    assert marks.confidence[TEXTS.index("silvar")] < (0.9 if level else 0.95)
    assert (why.corrections, why.spelling < -0.2) == ({"silvar": "silver"}, level == 0)


def test_a_misspelt_word_is_shown_as_typed_with_the_effect_of_the_word_meant():
    model = fit(POOL, GRADED, LEVELS, [0, 1])
    (phrase,) = explain(model, TEXTS.index("coppre")).phrases
    (spelt_right,) = explain(model, TEXTS.index("copper")).phrases

    assert phrase.text == "coppre" and phrase.effect > 0.7 * spelt_right.effect > 0
