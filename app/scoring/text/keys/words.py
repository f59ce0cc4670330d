"""Judges an answer against accepted words, or against a list to name some of."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from functools import cache

from rapidfuzz.distance import OSA, Prefix

from app.scoring.text.keys.judgement import Addition, BadKey, Judgement, Why, right, unsure, wrong
from app.scoring.text.tokens import token_pattern
from app.scoring.text.twins import twin_key

Words = tuple[str, ...]

# Only the accents of European scripts. In others, such marks are vowels.
_ACCENTS = re.compile("[\u0300-\u036f]")
_HYPHEN = re.compile(r"(?<=[^\W\d]{2})-(?=[^\W\d]{2})")
_WITHOUT_THE_KEYS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "œ": "oe"})
_NUMBERING = re.compile(r"(?:^| )(?:\d[.)]|[-*•])(?= )")
# An answer with another language's "and" is left to the teacher.
_BETWEEN_ITEMS = {*",;&+、،", "and", "und", "et", "y", "e", "en", "och", "og", "и", "και", "和"}
_STEM, _MOST_SLIPS_IN_A_WORD, _MOST_SLIPS = 3, 2, 3
_SHORTEST_STEM = 2


def words_of(text: str) -> Words:
    """Without the punctuation that only ends it. A question mark may be a hedge, so it stays."""
    text = twin_key(text, case_sensitive=True).rstrip(".!。।, ").lstrip("¡")
    return tuple(token_pattern().findall(text.strip('"«»').rstrip(".")))


def _loose(words: Words) -> Words:
    """Without capitals, accents or hyphens."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", " ".join(words).lower()))
    return tuple(_HYPHEN.sub(" ", unicodedata.normalize("NFC", plain).replace(" - ", "-")).split())


def _accepted(text: str) -> Words:
    if not _loose(words := words_of(text)):
        raise BadKey(f"“{text}” has nothing in it to accept.")
    return words


class AcceptedWords:
    def __init__(
        self, accepted: Sequence[str], *, strict: bool, capitals: bool, complete: bool
    ) -> None:
        self._exact = set(map(_accepted, accepted))
        self._loose = set(map(_loose, self._exact))
        self._like, self._sorts = _finder(self._loose), _sorts(self._loose)
        self._lower = {tuple(map(str.lower, words)) for words in self._exact}
        # What a phone or a keyboard without umlauts makes of them.
        self._opening = {(w[0].capitalize(), *w[1:]) for w in self._exact if w[0].islower()}
        # A sentence opens with a capital whatever its first word is.
        self._opening |= {(w[0].lower(), *w[1:]) for w in self._exact if strict and len(w) > 1}
        self._retyped = {tuple(one.translate(_WITHOUT_THE_KEYS) for one in w) for w in self._exact}
        self._strict, self._capitals, self._complete = strict, capitals, complete

    def judge(self, text: str) -> Judgement:
        words = words_of(text)
        if words in self._exact:
            return right(Why.ACCEPTED)
        loose = _loose(words)
        if self._strict:
            if words in self._opening or words in self._retyped:
                return unsure(Why.NEAR_MISS)
            if self._is_misspelt(loose):
                if not self._complete and any(_are_forms(words, one) for one in self._exact):
                    return unsure(Why.OTHER_ENDING)
                return wrong(Why.MISSPELT)
        elif loose in self._loose:
            has_other_capitals = tuple(map(str.lower, words)) in self._lower
            if self._capitals and has_other_capitals and words not in self._opening:
                return unsure(Why.NEAR_MISS)
            return right(Why.ACCEPTED)
        if len(loose) != 1:
            return unsure(Why.UNREAD)
        if self._like(loose[0]):
            return unsure(Why.NEAR_MISS)
        # It may be a synonym, unless it is the letter of another choice.
        is_wrong = (self._complete or len(loose[0]) == 1) and _sort(loose[0]) in self._sorts
        return wrong(Why.UNLISTED) if is_wrong else unsure(Why.UNLISTED)

    def _is_misspelt(self, words: Words) -> bool:
        """An accepted answer with more words around it is a sentence, and no misspelling."""
        spaced = f" {' '.join(words)} "
        if words not in self._loose and any(f" {' '.join(one)} " in spaced for one in self._loose):
            return False
        for accepted in (one for one in self._loose if len(one) == len(words)):
            pairs = [pair for pair in zip(words, accepted, strict=True) if pair[0] != pair[1]]
            slips = [OSA.distance(*pair) for pair in pairs]
            if sum(slips) <= _MOST_SLIPS and all(
                _is_word(typed) and count <= min(_MOST_SLIPS_IN_A_WORD, len(meant) // 2)
                for (typed, meant), count in zip(pairs, slips, strict=True)
            ):
                return True
        return False


def _are_forms(typed: Words, accepted: Words) -> bool:
    """Whether only endings differ. That makes other words, and allée may be as right as allé."""
    if len(typed) != len(accepted) or _loose(typed) == _loose(accepted):
        return False
    for one, meant in zip(typed, accepted, strict=True):
        stem = Prefix.similarity(one, meant)
        if one != meant and stem < max(min(len(one), len(meant)) - 1, _SHORTEST_STEM):
            return False
    return True


class NamedItems:
    def __init__(self, items: Sequence[Sequence[str]], need: int, *, complete: bool) -> None:
        if need > len(items):
            raise BadKey(f"The list asks for {need} items, but has only {len(items)}.")
        self._item_of: dict[Words, int] = {}
        for item, names in enumerate(items):
            for name in names:
                if self._item_of.setdefault(_loose(_accepted(name)), item) != item:
                    raise BadKey(f"“{name}” is in two of the list’s items. Keep it in one.")
        self._names = [names[0] for names in items]
        self._like, self._sorts = _finder(self._item_of), _sorts(self._item_of)
        self._words = {name[0] for name in self._item_of if len(name) == 1}
        # Among numbers, "2." need be no numbering, "- 3" no bullet and "+" no "and".
        self._has_numbers = any(name[-1].isdecimal() for name in self._item_of)
        self._longest = max(map(len, self._item_of))
        self._need, self._complete = need, complete

    def judge(self, text: str) -> Judgement:
        if self._has_numbers and ("+" in text or _NUMBERING.search(text)):
            return unsure(Why.TWO_READINGS)
        pieces = list(self._pieces(_loose(words_of(_NUMBERING.sub(",", text)))))
        named = {item for _, items in pieces for item in items}
        unknown = list(dict.fromkeys(piece for piece, items in pieces if not items))
        if not pieces or any(len(one) > self._longest + 1 for one in unknown):
            return unsure(Why.UNREAD)
        if len(unknown) > self._need:
            return unsure(Why.TOO_MANY)
        additions = tuple(one for piece in unknown for one in self._additions(piece))
        if any(len(piece) > 1 for piece in unknown):
            doubt = Why.UNREAD
        elif any(one.like for one in additions):
            doubt = Why.NEAR_MISS
        elif not all(self._complete and _sort(word) in self._sorts for (word,) in unknown):
            doubt = Why.UNLISTED
        elif unknown and len(named) + len(unknown) > self._need:
            doubt = Why.TOO_MANY
        else:
            share = Fraction(min(len(named), self._need), self._need)
            return Judgement(share, Why.COUNTED if named else Why.UNLISTED, additions)
        return Judgement(None, doubt, additions)

    def _additions(self, piece: Words) -> Iterator[Addition]:
        """What looks like an item may be its misspelling or another item. The teacher knows."""
        text = " ".join(piece)
        if all(map(_is_word, piece)) and not (len(piece) > 1 and set(piece) & self._words):
            if like := self._like(text):
                yield Addition(text, self._names[self._item_of[like]])
            yield Addition(text)

    def _pieces(self, words: Words) -> Iterator[tuple[Words, list[int]]]:
        """What stands between separators, with its items if it holds nothing else."""
        start = at = 0
        items: list[int] = []
        is_plain = True
        while at <= len(words):
            ends = range(min(at + self._longest, len(words)), at, -1)
            if end := next((end for end in ends if words[at:end] in self._item_of), None):
                items.append(self._item_of[words[at:end]])
                at = end
                continue
            if at == len(words) or words[at] in _BETWEEN_ITEMS:
                if at > start:
                    yield words[start:at], items if is_plain else []
                start, items, is_plain = at + 1, [], True
            else:
                is_plain = False
            at += 1


def _is_word(token: str) -> bool:
    return token[0].isalpha()


def _finder(accepted: Collection[Words]) -> Callable[[str], Words | None]:
    """From what was typed to the first accepted answer that it may mean."""
    return cache(lambda typed: next((one for one in accepted if _may_mean(typed, one)), None))


def _may_mean(typed: str, accepted: Words) -> bool:
    """Whether it could be a misspelling, another form, a part or the initials of that answer."""
    if len(accepted) > 1 and typed in "".join(word[0] for word in accepted):
        return True
    for meant in {*accepted, "".join(accepted)}:
        shared, likeness = (
            Prefix.similarity(typed, meant),
            OSA.normalized_similarity(typed, meant),
        )
        shorter, longer = sorted([typed, meant], key=len)
        is_part = len(shorter) >= _STEM and shorter in longer
        if is_part or shared >= _STEM or likeness > 0.5 or (shared and likeness > 0.4):
            return True
    return False


def _sort(word: str) -> tuple[str, int]:
    """A symbol, a figure or a word in another script can name the same thing as a word does."""
    return unicodedata.name(word[0], "").partition(" ")[0] if _is_word(word) else "", min(
        len(word), _STEM
    )


def _sorts(accepted: Collection[Words]) -> set[tuple[str, int]]:
    """Those in which an unlisted word can be wrong. Unspaced scripts don't show their words."""
    sorts = {_sort("".join(words)) for words in accepted if words}
    return {one for one in sorts if one[0] not in ("", "CJK", "HIRAGANA", "KATAKANA")}
