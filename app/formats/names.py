"""When two spellings of a column, a student or a question are the same one."""

import re
import unicodedata

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_NOT_A_WORD = re.compile(r"[\W_]+")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”„–—", '\'\'"""--')


def tidy(text: str) -> str:
    """The text as it looks: accents composed, invisible marks gone, single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def is_dash(cell: str) -> bool:
    """Moodle writes a dash for nothing."""
    return cell.strip() in ("-", "'-")


def column_key(name: str) -> str:
    """A column's name without case, spacing or punctuation.

    >>> column_key(" Student_ID ")
    'studentid'
    """
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", name).casefold())


def lookalike_key(text: str) -> str:
    """Equal for tidy texts that differ only as retyping or autocorrect would make them."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return text.casefold().rstrip(".")
