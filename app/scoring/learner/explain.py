"""Why an answer got its mark: its nearest graded answers, telling phrases and readings."""

from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats, Ints, Singles
from app.scoring.learner.flags import Flag
from app.scoring.learner.model import Model
from app.scoring.text.features import Ngrams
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
class Reading:
    reader: str
    level: int | None
    """None from a reader that only ranks answers."""
    trust: float


@dataclass(frozen=True)
class Explanation:
    neighbours: tuple[Neighbour, ...]
    """The most similar first."""
    phrases: tuple[Phrase, ...]
    """The largest effect first, whatever its sign."""
    first_guess: float
    """What the grades leave of the pool's first guess at this answer, as a share of the scale."""
    flags: Flag
    readings: tuple[Reading, ...]
    by_readers: float
    """How far those moved the expected mark, in the scale's points."""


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
    of_guess = model.process.solver.solve(model.guess[None, model.rows])[1][0]
    confirmed = of_guess @ model.process.kernel(np.array([row]))[:, 0]
    readings = _readings(model, row)
    return Explanation(
        tuple(Neighbour(int(rows[i]), int(levels[i]), float(similarity[i])) for i in nearest),
        _telling_phrases(model, row, model.regression.coefficients[0] + of_guess, phrases),
        float(model.guess[row] - confirmed),
        Flag(int(model.predict().flags[row])),
        readings,
        _moved_by_readers(model, row) if readings else 0.0,
    )


def _readings(model: Model, row: int) -> tuple[Reading, ...]:
    return tuple(
        Reading(
            one.reader, int(one.levels[row]) if one.counted[row] else None, model.trust[one.reader]
        )
        for one in model.readers
        if one.counted[row] or (one.merit is not None and not np.isnan(one.merit[row]))
    )


def _moved_by_readers(model: Model, row: int) -> float:
    unaided = Model(model.process, model.levels, model.points, (), model.item)
    moved = model.predict().probabilities[row] - unaided.predict().probabilities[row]
    return float(moved @ model.points)


def _telling_phrases(model: Model, row: int, pulls: Floats, count: int) -> tuple[Phrase, ...]:
    pool, text = model.pool, model.pool.texts[row]
    matches = list(token_pattern().finditer(text))
    tokens = [spaced_tokens(match[0], case_sensitive=pool.case_sensitive) for match in matches]
    words = np.flatnonzero([token not in PUNCTUATION for token in tokens])
    if not len(words) or len(np.unique(model.levels)) < 2:
        return ()
    phrasing, spelling = pool.likeness.ngram_effects(row, model.process.basis, pulls)
    ngrams = pool.vocabulary.ngrams
    effects = _token_effects(ngrams["spelling"], spelling, tokens)
    effects[words] += _token_effects(ngrams["phrases"], phrasing, [tokens[i] for i in words])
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
