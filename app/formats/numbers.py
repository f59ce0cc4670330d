"""Points as people and spreadsheets write them."""

import re
from decimal import Decimal
from typing import Literal

from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.points import MAX_POINTS

DecimalSign = Literal[".", ","]

_PLAIN = str.maketrans("０１２３４５６７８９．，＋－−\xa0\u202f", "0123456789.,+--  ")
_HALF = re.compile(r"(\d*) ?½")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:([.,])\d+)?", re.ASCII)
_LONGEST_NUMBER = 40
_NO_POINTS = frozenset({"", "-", "--", "–", "—", "na", "n/a"})


def is_unmarked(text: str) -> bool:
    """Whether a cell meant for points says that there are none yet."""
    return text.strip().casefold() in _NO_POINTS


def parse_points(
    text: str,
    *,
    line: int | None = None,
    decimal_sign: DecimalSign | None = None,
    dot_may_group: bool = False,
) -> Decimal:
    """The exact number in `text`, or FileRefused naming `line`.

    "1,250" is Ambiguous without a `decimal_sign`. So is "1.250" if `dot_may_group`, as it may
    in a file from a country that writes decimal commas.

    >>> parse_points(" 1,5 "), parse_points("2½")
    (Decimal('1.5'), Decimal('2.5'))
    """
    number = _HALF.sub(r"\1.5", text.strip()[:_LONGEST_NUMBER].translate(_PLAIN))
    if grouped := _GROUPED.fullmatch(number):
        first, second = grouped.groups()
        could_be_decimal = second is None and first in ".,"
        if could_be_decimal and decimal_sign is None and (first == "," or dot_may_group):
            raise _unclear_sign(text, line)
        if first != second and not (could_be_decimal and decimal_sign in (None, first)):
            number = number.replace(first, "")
    if len(text.strip()) > _LONGEST_NUMBER or not _NUMBER.fullmatch(number):
        raise FileRefused(f"{quoted(text)} is not a number of points, such as 2 or 1.5.", line)
    points = Decimal(number.replace(",", "."))
    if abs(points) > MAX_POINTS:
        raise FileRefused(f"{quoted(text)} is more than the limit of {MAX_POINTS:,} points.", line)
    return points


def points_or_none(text: str) -> Decimal | None:
    """For a value that is only shown, and may as well be a word such as "Needs Grading"."""
    try:
        return parse_points(text)
    except FileRefused:
        return None


def ungrouped_points(text: str) -> Decimal | None:
    """As `points_or_none`, from a system that never separates thousands."""
    try:
        return parse_points(text, decimal_sign="," if "," in text else ".")
    except FileRefused:
        return None


def format_points(points: Decimal) -> str:
    """Plain digits, with no exponent and no trailing zeros."""
    return format(points.normalize() + 0, "f")


def _unclear_sign(text: str, line: int | None) -> Ambiguous:
    return Ambiguous(
        f"{quoted(text)} could have three decimals or be in the thousands. "
        "Which sign stands before the decimals?",
        line,
        parameter="decimal_sign",
        choices=[Choice(".", "A point, as in 1.5"), Choice(",", "A comma, as in 1,5")],
    )
