"""Bytes to text."""

import re
from contextlib import suppress
from typing import NamedTuple

import chardet

from app.formats.errors import Choice, FileRefused

# What Excel saves as plain "CSV", by the language of Windows.
CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
}
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# The library is unsure where a guess that gives other text has this share of the best one's
# confidence, or is less than this far behind it.
_CLOSE, _LEAST_LEAD = 0.75, 0.02
_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}")


class Decoded(NamedTuple):
    utf8: bytes
    """Not `str`, since one emoji makes Python hold a whole text at four bytes a character."""
    encoding: str
    doubt: list[Choice]
    """The languages to choose from, if the library is unsure."""


def decode(data: bytes, code_page: str | None) -> Decoded:
    """A Unicode file is read as such whatever the `code_page`, which may be for a whole folder."""
    best, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=[*_UNICODE, *([code_page] if code_page else CODE_PAGES)],
        no_match_encoding=code_page or "cp1252",
        max_bytes=len(data),
        compat_names=False,
    )
    with suppress(UnicodeError):
        if encoding := best["encoding"]:
            text, confidence = data.decode(encoding), best["confidence"]
            close = min(confidence * _CLOSE, confidence - _LEAST_LEAD)
            rivals = (one["encoding"] or "" for one in others if one["confidence"] > close)
            is_unsure = encoding in CODE_PAGES and any(
                data.decode(rival, "replace") != text for rival in rivals if rival in CODE_PAGES
            )
            return Decoded(text.encode(), encoding, _languages(data) if is_unsure else [])
    kind = f"{CODE_PAGES[code_page]} text" if code_page else "text"
    raise FileRefused(
        f"This is not a table that can be read as {kind}. Save it as “CSV UTF-8” or as an Excel "
        "workbook (.xlsx)."
    )


def _languages(data: bytes) -> list[Choice]:
    """Each with a few of the file's words as it would spell them."""
    words = b", ".join([*dict.fromkeys(_BEYOND_ASCII.findall(data, 0, 10**6))][:3])
    return [
        Choice(page, f"{language}: {words.decode(page, 'replace')}".removesuffix(": "))
        for page, language in CODE_PAGES.items()
    ]
