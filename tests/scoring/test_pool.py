import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.scoring.learner.hints import Hints
from app.scoring.text import features
from app.scoring.text.tokens import characters, spaced_tokens
from tests.scoring.answers import plant_answers, pool_of

ANSWERS = plant_answers(150)
EMBEDDINGS = np.random.default_rng(0).normal(0.1, 0.25, size=(150, 16)).astype(np.float16)
ALL = np.arange(150)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It's  -5°C.", "it ' s - 5 ° c ."),
        ("光合作用 CO2", "光 合 作 用 co 2"),
        ("प्रकाश संश्लेषण", "प्रकाश संश्लेषण"),
        ("Cafe\u0301", "café"),
    ],
)
def test_tokens_in_several_scripts(text, tokens):
    assert spaced_tokens(text, case_sensitive=False) == tokens


def test_ngram_overlap_is_that_of_plain_sets(monkeypatch):
    monkeypatch.setattr(features, "_SYMBOLS_PER_CHUNK", 200)
    texts = ["", "a", *ANSWERS.texts[:8]]
    ngrams = features.Ngrams(characters(texts), range(2, 5))
    sets = [
        {f" {text} "[at : at + size] for size in (2, 3, 4) for at in range(len(text) + 3 - size)}
        for text in texts
    ]
    ones = np.ones(ngrams.by_text.shape[1], dtype=np.float32)

    overlaps = ngrams.overlaps(np.arange(len(texts)), ones)
    assert overlaps.tolist() == [[len(own & other) for other in sets] for own in sets]


def test_too_many_ngrams_are_thinned(monkeypatch):
    monkeypatch.setattr(features, "_MAX_NGRAMS", 5_000)
    assert 1_000 < features.Ngrams(characters(ANSWERS.texts), range(4, 7)).by_text.nnz < 6_000


@pytest.mark.parametrize("embeddings", [None, EMBEDDINGS])
def test_the_kernel_is_a_covariance(embeddings):
    pool = ANSWERS.pool(embeddings=embeddings)
    kernel = pool.kernel(ALL)

    assert np.allclose(kernel, kernel.T, atol=1e-4)
    assert np.allclose(np.diag(kernel), pool.own.diagonal, atol=1e-4)
    assert pool.own.diagonal.mean() == pytest.approx(1, abs=1e-4)
    assert np.linalg.eigvalsh(kernel.astype(float)).min() > -1e-3


def test_a_near_copy_is_the_most_similar():
    pool = ANSWERS.pool(ANSWERS.texts[7].replace("and", "annd", 1))
    similarity = pool.similarity(np.array([150]), ALL)

    assert similarity.shape == (1, 150)
    assert similarity.argmax() == 7
    assert np.array_equal(similarity.T, pool.similarity(ALL, np.array([150])))


@pytest.mark.parametrize(("case_sensitive", "same"), [(False, True), (True, False)])
def test_case_counts_only_when_asked(case_sensitive, same):
    pool = pool_of("CO", "Co", "Na", case_sensitive=case_sensitive)
    assert (pool.similarity(np.array([0]), np.array([1]))[0, 0] > 0.99) == same


def test_a_column_is_the_same_to_the_bit_alone_or_among_others():
    together, alone = (ANSWERS.pool(embeddings=EMBEDDINGS) for _ in range(2))
    assert np.array_equal(together.kernel(ALL), np.vstack([*map(alone.kernel, ALL[:, None])]))


def test_threads_and_evictions_change_no_value(monkeypatch):
    monkeypatch.setattr("app.scoring.learner.pool._SPARE_COLUMNS", 0)
    expected = ANSWERS.pool(embeddings=EMBEDDINGS).kernel(ALL)
    pool = ANSWERS.pool(embeddings=EMBEDDINGS)
    pool.max_basis = 40
    orders = [np.random.default_rng(seed).permutation(150) for seed in range(4)]

    with ThreadPoolExecutor(4) as threads:
        for order, kernel in zip(orders, threads.map(pool.kernel, orders), strict=True):
            assert np.array_equal(kernel, expected[order])
    assert len(pool._columns) == 40


def test_nbytes_covers_what_a_full_cache_holds():
    ANSWERS.pool()
    tracemalloc.start()
    pool = ANSWERS.pool(embeddings=EMBEDDINGS)
    pool.kernel(ALL)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert held <= pool.nbytes <= 2 * held


def test_blank_hints_are_not_embedded():
    assert Hints(" ", ("a", ""), ("", "b")).texts == ["a", "b"]


@pytest.mark.parametrize(
    "options",
    [
        {"embeddings": EMBEDDINGS[:3]},
        {"embeddings": EMBEDDINGS, "hints": Hints("Why?"), "hint_embeddings": EMBEDDINGS[:2]},
    ],
)
def test_embeddings_must_match_the_texts(options):
    with pytest.raises(ValueError, match="one embedding"):
        ANSWERS.pool(**options)
