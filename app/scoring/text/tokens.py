"""Cuts text into tokens, and tokens into streams of symbols. No step knows a language."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.scoring.arrays import Ints

# Cutting words short joins most inflections and many misspellings, in any language.
_STEM_LETTERS = 5
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Not the signs that can change what an answer says, such as - / % <.
PUNCTUATION = frozenset(".,;:!?\"'()“”‘’„«»¿¡…。、，！？：；،؟।")


class Symbols(NamedTuple):
    """Many texts' characters or words, as numbers."""

    codes: NDArray[np.uint32]
    """All the texts, end to end."""
    lengths: Ints
    """How many codes each text has."""


@cache
def token_pattern() -> re.Pattern[str]:
    """Matches a word, a number, a character of an unspaced script, or any other sign."""
    letter = rf"[^\W\d_{_UNSPACED}]"
    # \w leaves out combining marks, and so would cut Indic words at every vowel.
    marks = "".join(
        chr(code) for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M"
    )
    return re.compile(rf"{letter}+(?:[{marks}]+{letter}*)*|\d+|\S")


def spaced_tokens(text: str, *, case_sensitive: bool) -> str:
    """The text's tokens with one space between them.

    >>> spaced_tokens("It's  -5°C.", case_sensitive=False)
    "it ' s - 5 ° c ."
    """
    composed = unicodedata.normalize("NFC", text if case_sensitive else text.lower())
    return " ".join(token_pattern().findall(composed))


def without_punctuation(spaced: str) -> str:
    return " ".join([token for token in spaced.split() if token not in PUNCTUATION])


def characters(spaced: Sequence[str]) -> Symbols:
    """Each text's characters, with a space before and after them."""
    joined = "".join(f" {text} " for text in spaced).encode("utf-32-le", errors="replace")
    lengths = np.array([len(text) + 2 for text in spaced], dtype=np.int64)
    return Symbols(np.frombuffer(joined, dtype=np.uint32), lengths)


def stems(spaced: Sequence[str]) -> Symbols:
    """Each text's word stems, hashed."""

    @cache
    def code(token: str) -> int:
        stem = token if token.isdigit() else token[:_STEM_LETTERS]
        return zlib.crc32(stem.encode(errors="replace"))

    codes = np.fromiter((code(token) for text in spaced for token in text.split()), np.uint32)
    return Symbols(codes, np.array([len(text.split()) for text in spaced], dtype=np.int64))
