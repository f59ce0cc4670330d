"""The text of a file that an LMS imports."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.formats.escaping import escape
from app.formats.gradebooks.records import Download
from app.formats.numbers import format_points

# An id such as +4412 or -ann must go back unchanged to match, and calls no function.
_HARMLESS = re.compile(r"[+\-@][\w.@]*")
# PHP takes a backslash to escape a quotation mark, in this file and in its next export.
_AFTER_BACKSLASH = re.compile(r'(?<=\\)(?="|\Z)')


def delimited(
    rows: Iterable[Sequence[str | Decimal]],
    *,
    separator: str = ",",
    encoding: str = "utf-8",
    quote_all: bool = False,
) -> Download:
    text = io.StringIO()
    csv.writer(
        text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    ).writerows(map(_cell, row) for row in rows)
    data = text.getvalue().encode(encoding)
    if separator == "\t":
        return Download(data, ".xls", "application/vnd.ms-excel")
    return Download(data, ".csv", "text/csv")


def as_html(text: str) -> str:
    """For feedback. A first sign that would start a formula is spelt out, as HTML allows."""
    text = _AFTER_BACKSLASH.sub("\N{WORD JOINER}", html.escape(text.strip(), quote=False))
    return text if escape(text) == text else f"&#{ord(text[0])};{text[1:]}"


def _cell(cell: str | Decimal) -> str:
    if isinstance(cell, Decimal):
        return format_points(cell)
    cell = cell.strip()
    return cell if _HARMLESS.fullmatch(cell) else escape(cell)
