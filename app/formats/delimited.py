"""CSV and its relatives to rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from app.formats import escaping, limits
from app.formats.errors import FileRefused
from app.formats.grid import HEADER_SEARCH_ROWS, Grid, Row, check_size, filled_rows, header_position

_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(rb'"?sep=(?P<separator>[\t;,|])"?[\t;,| ]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"\A```\w*(?=[\r\n])(.*[\r\n])```\s*\Z", re.DOTALL)
_QUOTED = re.compile(r'"[^"]*"?')
_SAMPLE_BYTES = 1_000_000

csv.field_size_limit(limits.MAX_CELL_CHARACTERS)


def read_delimited(text: bytes, original: bytes) -> Grid:
    """`text` is the `original` file as UTF-8."""
    # Postgres cannot store NUL, and in a text file it is only ever padding.
    utf8 = _unix_line_ends(text.replace(b"\0", b"").removeprefix(codecs.BOM_UTF8))
    utf8 = _CODE_FENCE.sub(rb"\1", utf8)
    declared = _SEPARATOR_LINE.match(utf8)
    utf8 = utf8[declared.end() :] if declared else utf8
    opening = utf8[:_SAMPLE_BYTES].decode(errors="ignore")
    separators = declared["separator"].decode() if declared else _SEPARATORS
    separator = max(separators, key=lambda candidate: _fit(_sample(opening, candidate)))
    # Before parsing, since one endless row would fill the memory. Answers hold separators too.
    check_size(None, columns=0, cells=utf8.count(separator.encode()) // 2, rows=0)
    rows = filled_rows(_rows(utf8, separator, spaced=_is_spaced(opening, separator)))
    if len(rows) > 1 and escaping.is_own_file(original, rows[0].cells, rows[1].cells):
        for row in rows:
            row.cells[:] = map(escaping.unescape, row.cells)
    return Grid(rows, separator=separator)


def _unix_line_ends(utf8: bytes) -> bytes:
    """Where every line break is of one foreign kind, those in answers were converted with it."""
    returns, feeds = utf8.count(b"\r"), utf8.count(b"\n")
    if feeds == 0:
        return utf8.replace(b"\r", b"\n")
    return utf8.replace(b"\r\n", b"\n") if returns == feeds == utf8.count(b"\r\n") else utf8


def _sample(text: str, separator: str) -> list[Row]:
    lines = io.StringIO(text, newline="")
    rows: list[Row] = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(map(str.strip, cells)):
            rows.append(Row(line, cells))
        line = reader.line_num + 1
        if len(rows) == HEADER_SEARCH_ROWS:
            break
    return rows


def _fit(sample: list[Row]) -> tuple[bool, float, int]:
    """How much like a table the rows are: split at all, split as the header is, and how finely."""
    if not sample:
        return True, 1, 0  # The file is nothing but this separator.
    position = header_position(sample)
    width = len(sample[position].cells)
    agreement = sum(
        1 if len(row.cells) == width else 0.5 * (len(row.cells) > 1) for row in sample[position:]
    )
    return width > 1, agreement / len(sample), width


def _is_spaced(text: str, separator: str) -> bool:
    """Whether the file was typed with a space after each separator, going by its header."""
    sample = _sample(text, separator)
    if not sample:
        return False
    line = sample[header_position(sample)].line
    lines = io.StringIO(text, newline="")
    unquoted = _QUOTED.sub('"', next(islice(lines, line - 1, None))).rstrip(f"\r\n {separator}")
    following = {cell[:1] for cell in unquoted.split(separator)[1:]}
    return following - {'"'} == {" "}


def _rows(utf8: bytes, separator: str, *, spaced: bool) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileRefused(_cause(str(error)), line) from error


def _cause(error: str) -> str:
    if "field limit" in error:
        return (
            f"A cell is longer than {limits.MAX_CELL_CHARACTERS:,} characters, or a quotation "
            "mark opens here and never closes."
        )
    if "end of data" in error:
        return "A quotation mark opens here and never closes. Close it or remove it."
    return (
        "A cell starts with a quotation mark but does not end with the matching one. Put the whole "
        'cell in quotation marks and double those inside it, as in "a ""quoted"" word".'
    )
