"""Why an answer got its mark: the graded answers most like it, and its telling phrases."""

from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.model import Model
from app.scoring.text import misspellings
from app.scoring.text.features import Ngrams, Singles
from app.scoring.text.tokens import PUNCTUATION, characters, spaced_tokens, token_pattern

_MAX_PHRASE_TOKENS = 4
# A phrase grows over the words beside it that pull at least this hard, relative to its strongest.
_JOINING_SHARE = 0.4
# Weaker phrases are noise: as a share of the scale, and of the strongest phrase.
_LEAST_EFFECT, _LEAST_SHARE = 0.01, 0.1


@dataclass(frozen=True)
class Neighbour:
    row: int
    level: int
    similarity: float


@dataclass(frozen=True)
class Phrase:
    text: str
    start: int
    end: int
    """`text` is `pool.texts[row][start:end]`. Phrases never overlap."""
    effect: float
    """In the scale's points: above zero where the phrase raised the mark."""


@dataclass(frozen=True)
class Explanation:
    neighbours: tuple[Neighbour, ...]
    """The most similar first."""
    phrases: tuple[Phrase, ...]
    """The largest effect first, whatever its sign."""
    first_guess: float
    """What the grades leave of the pool's first guess at this answer, as a share of the scale."""
    corrections: dict[str, str]
    """The word that each of its misspelt ones was read as."""
    spelling: float
    """What the grades say that being misspelt adds, as a share of the scale."""


def explain(model: Model, row: int, *, neighbours: int = 3, phrases: int = 5) -> Explanation:
    """The phrases' effects are the character n-grams' part of the estimate, split by token.

    The embedding's part belongs to no word, and shows only in the neighbours. The phrases tell
    what the grades say, not how the grades differ from the first guess: or the reference's own
    words would seem to lower a mark.
    """
    pool, others = model.pool, model.rows != row
    rows, levels = model.rows[others], model.levels[others]
    similarity = pool.similarity(rows, np.array([row]))[:, 0]
    nearest = np.argsort(-similarity, kind="stable")[:neighbours]
    whitener, lean = model.regression.whitener, pool.lean
    of_guess = whitener.T @ (whitener @ lean[model.basis])
    confirmed = of_guess @ model.kernel(np.array([row]))[:, 0]
    coefficients = model.regression.coefficients[:, 0] + of_guess
    pulls = pool.gain * coefficients * pool.agreement(row)[model.basis]
    words = spaced_tokens(pool.texts[row], case_sensitive=pool.case_sensitive).split()
    per_slip = misspellings.KERNEL_WEIGHT * pulls @ pool.misspelt[model.basis]
    return Explanation(
        tuple(Neighbour(int(rows[i]), int(levels[i]), float(similarity[i])) for i in nearest),
        _telling_phrases(model, row, pulls, phrases),
        float(lean[row] - confirmed),
        {word: pool.corrections[word] for word in words if word in pool.corrections},
        float(per_slip * pool.misspelt[row]),
    )


def _telling_phrases(model: Model, row: int, pulls: Floats, count: int) -> tuple[Phrase, ...]:
    pool, text = model.pool, model.pool.texts[row]
    matches = list(token_pattern().finditer(text))
    tokens = [spaced_tokens(match[0], case_sensitive=pool.case_sensitive) for match in matches]
    words = np.flatnonzero([token not in PUNCTUATION for token in tokens])
    if not len(words) or len(np.unique(model.levels)) < 2:
        return ()
    spelling = pool.spelling.ngram_effects(row, model.basis, pulls)
    phrasing = pool.phrases.ngram_effects(row, model.basis, pulls)
    word_tokens = [pool.corrections.get(tokens[i], tokens[i]) for i in words]
    effects = _token_effects(pool.spelling.ngrams, spelling, tokens)
    effects[words] += _token_effects(pool.phrases.ngrams, phrasing, word_tokens)
    if model.emphasis:
        parts = pool.word_parts.ngrams
        emphasised = np.zeros(len(parts.texts_holding), dtype=np.float32)
        emphasised[model.emphasis.keys] = model.emphasis.effects[:, 0]
        emphasised *= pool.word_parts.alignment[row]
        effects[words] += _token_effects(parts, emphasised, word_tokens)
    scale = model.points[-1] - model.points[0]
    effects *= scale

    phrases = []
    for first, last in _runs(effects, words):
        start, end = matches[first].start(), matches[last].end()
        phrases.append(Phrase(text[start:end], start, end, float(effects[first : last + 1].sum())))
    phrases.sort(key=lambda phrase: -abs(phrase.effect))
    strongest = abs(phrases[0].effect) if phrases else 0.0
    least = max(_LEAST_EFFECT * scale, _LEAST_SHARE * strongest)
    return tuple(phrase for phrase in phrases[:count] if abs(phrase.effect) >= least)


def _token_effects(ngrams: Ngrams, by_ngram: Singles, tokens: list[str]) -> Floats:
    by_character = ngrams.spread(characters([" ".join(tokens)]), by_ngram)
    # Each token takes the space before it, and the last also the one after.
    starts = np.cumsum([0] + [len(token) + 1 for token in tokens[:-1]])
    return np.add.reduceat(by_character.astype(np.float64), starts)


def _runs(effects: Floats, words: Ints) -> list[tuple[int, int]]:
    """The first and last token of each phrase: words in a row that pull the same way."""
    free = set(words[effects[words] != 0].tolist())
    runs = []
    for peak in words[np.argsort(-np.abs(effects[words]), kind="stable")].tolist():
        if peak not in free:
            continue
        first = last = peak
        while last - first + 1 < _MAX_PHRASE_TOKENS:
            pulls = {i: effects[i] / effects[peak] for i in (first - 1, last + 1) if i in free}
            best = max(pulls, key=pulls.__getitem__, default=None)
            if best is None or pulls[best] < _JOINING_SHARE:
                break
            first, last = min(first, best), max(last, best)
        free -= set(range(first, last + 1))
        runs.append((first, last))
    return runs
