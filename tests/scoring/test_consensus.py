import numpy as np

from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.queue import next_rows
from tests.scoring.answers import pool_of

OPENINGS = ["", "it is ", "I think ", "mostly ", "maybe ", "we said ", "surely ", "by "]
COMMON = [f"{opening}evaporation{end}" for opening in OPENINGS for end in ("", " of water", "!")]
RARE = ["the wind", "melting", "boils away", "a leak", "magic", "it freezes", "rust", "gravity"]
NONE = np.empty(0, dtype=np.int64)


def test_before_any_grade_what_the_class_says_ranks_above_what_one_says():
    chance_right = fit(pool_of(*COMMON, *RARE), NONE, NONE, [0, 1]).predict().probabilities[:, 1]
    assert chance_right[: len(COMMON)].min() > chance_right[len(COMMON) :].max()


def test_meaning_counts_where_the_words_differ():
    embeddings = np.eye(8, dtype=np.float16)[[0, 0, 0, 0, 0, 1, 2, 3]]
    lean = pool_of(*RARE, embeddings=embeddings).own.guesses[0]
    assert lean[:5].min() > 0 > lean[5:].max()


def test_twins_do_not_lift_their_answer():
    counts = np.ones(len(COMMON + RARE), dtype=np.int64)
    counts[-1] = 500
    assert np.array_equal(
        Pool(COMMON + RARE, counts).own.guesses[0], pool_of(*COMMON, *RARE).own.guesses[0]
    )


def test_a_terse_answer_in_a_wordy_class_is_marked_by_the_grades():
    causes = ["Wind blows on the water", "The Moon pulls the sea"]
    wordy = [f"{causes[number % 2]} {number} times a day" for number in range(40)]
    pool = pool_of(*wordy, "Wind blows on it", "The Moon pulls it")

    model = fit(pool, np.arange(10), np.arange(10) % 2, [0, 1])

    assert model.predict().levels[-2:].tolist() == [0, 1]


def test_a_few_grades_overrule_a_mistake_that_most_of_the_class_makes():
    right = ["condensation", "it is condensation", "condensing", "by condensation"]
    pool = pool_of(*right, *COMMON, *RARE)
    levels, rows = (np.arange(len(pool)) < len(right)).astype(np.int64), NONE
    assert pool.own.guesses[0][levels == 1].mean() < 0
    for seed in range(12):
        model = fit(pool, rows, levels[rows], [0, 1])
        rows = np.append(rows, next_rows(model, pool.counts > 0, 1, np.random.default_rng(seed)))

    assert np.array_equal(fit(pool, rows, levels[rows], [0, 1]).predict().levels, levels)
