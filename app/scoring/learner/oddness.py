"""How likely an answer is to be no honest attempt, judged against the others before any grade.

The learner would give such text a confident mark for the words that it happens to hold.
"""

import numpy as np
from scipy.special import expit

from app.scoring.arrays import Floats
from app.scoring.text.features import Ngrams, Singles
from app.scoring.text.tokens import Symbols

# With fewer answers than this there is no telling what is usual.
_FEWEST_ANSWERS = 15
_FEWEST_PASTED_NGRAMS = 135
_MAD_PER_DEVIATION = 0.6745
# Where oddness reaches a half: in deviations below the median, and in log odds.
_FOREIGN_FROM = 3.0
_SCRAMBLED_FROM = 4.0


def foreign(usual: Floats) -> Floats:
    """Off-topic text and gibberish: far below the other answers on a measure of being usual."""
    if len(usual) < _FEWEST_ANSWERS:
        return np.zeros(len(usual))
    median = np.median(usual)
    deviation = max(np.median(np.abs(usual - median)) / _MAD_PER_DEVIATION, 0.05)
    return np.asarray(expit(3 * ((median - usual) / deviation - _FOREIGN_FROM)))


def familiarity(ngrams: Ngrams) -> Floats:
    """How widely each text's n-grams are used by the others, on average, from 0 to 1."""
    others = ngrams.texts_holding - 1
    shared = ngrams.by_text @ (others / (others + 1 + 0.02 * ngrams.by_text.shape[0]))
    return np.asarray(shared / np.maximum(np.diff(ngrams.by_text.indptr), 1))


def centrality(embeddings: Singles) -> Floats:
    """Each embedding's cosine to their mean."""
    mean = embeddings.mean(axis=0)
    return np.asarray(embeddings @ mean / max(float(np.linalg.norm(mean)), 1e-6), dtype=np.float64)


def scrambled(words: Symbols) -> Floats:
    """Keyword heaps: likelier as words drawn one by one than as the pairs that others write."""
    return np.asarray(expit(-word_order_evidence(words) - _SCRAMBLED_FROM))


def word_order_evidence(words: Symbols) -> Floats:
    """Each text's sum of log(P(word | the word before) / P(word)), learnt from the other texts.

    The bigram model is smoothed as Witten and Bell's is. A pair counts once in each text.
    """
    texts = len(words.lengths)
    text_of = np.repeat(np.arange(texts), words.lengths)
    vocabulary, word = np.unique(words.codes, return_inverse=True)
    inside = text_of[1:] == text_of[:-1]
    pairs, pair = np.unique((word[:-1] * len(vocabulary) + word[1:])[inside], return_inverse=True)
    keys = np.sort(pair * texts + text_of[1:][inside])
    pair, text = np.divmod(keys[np.diff(keys, prepend=-1) != 0], max(texts, 1))
    firsts, seconds = np.divmod(pairs, max(len(vocabulary), 1))
    first, second = firsts[pair], seconds[pair]

    elsewhere = np.bincount(pair)[pair] - 1
    followed = np.bincount(first)[first] - 1
    followers = np.maximum(np.bincount(firsts)[first] - (elsewhere == 0), 1)
    alone = np.bincount(second)[second] / max(len(pair), 1)
    ratios = (elsewhere / alone + followers) / (followed + followers)
    return np.bincount(text, np.log(ratios), minlength=texts).astype(np.float64)


def pasted(ngrams: Ngrams, question_row: int) -> Floats:
    """The question handed back: some ten words or more, and next to nothing of their own."""
    shared = ngrams.overlap(question_row, np.ones(ngrams.by_text.shape[1], dtype=np.float32))
    sizes = np.diff(ngrams.by_text.indptr)
    # A few words from the question can be its answer, as when it offers a choice.
    long_enough = shared >= min(_FEWEST_PASTED_NGRAMS, 0.8 * sizes[question_row])
    return np.asarray(long_enough * np.clip((shared / np.maximum(sizes, 1) - 0.8) / 0.1, 0, 1))
