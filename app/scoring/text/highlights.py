"""Cuts a text into plain and highlighted pieces."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from app.scoring.text.tokens import token_pattern
from app.scoring.text.twins import forms_of


class Piece(NamedTuple):
    text: str
    highlighted: bool
    """A highlighted piece without text shows where words are missing."""


def differences(text: str, other: str, *, case_sensitive: bool = False) -> list[Piece]:
    """`text`, with the words highlighted in which it differs from `other`.

    >>> [piece.text for piece in differences("It is not wet", "it is wet") if piece.highlighted]
    ['not']
    """
    ours, theirs = (list(token_pattern().finditer(one)) for one in (text, other))
    matcher = SequenceMatcher(
        None,
        [word[0] if case_sensitive else word[0].lower() for word in ours],
        [word[0] if case_sensitive else word[0].lower() for word in theirs],
    )
    starts = [*(word.start() for word in ours), len(text)]
    spans = [
        (starts[first], ours[stop - 1].end() if stop > first else starts[first])
        for change, first, stop, _, _ in matcher.get_opcodes()
        if change != "equal"
    ]
    return _pieces(text, spans)


def matches(text: str, terms: Sequence[str]) -> list[Piece]:
    """`text`, with `terms` highlighted whatever their case, spacing and form of signs."""
    longest_first = sorted(terms, key=len, reverse=True)
    pattern = "|".join(r"\s+".join(map(_any_form, term.split())) for term in longest_first)
    found = re.finditer(pattern, text, re.IGNORECASE) if terms else ()
    return _pieces(text, (one.span() for one in found))


def _any_form(word: str) -> str:
    return "".join(f"[{re.escape(forms_of(sign))}]" for sign in word)


def _pieces(text: str, spans: Iterable[tuple[int, int]]) -> list[Piece]:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [Piece(text[done:start], False), Piece(text[start:end], True)]
        done = end
    return [piece for piece in (*pieces, Piece(text[done:], False)) if any(piece)]
