"""Rows of text cells, before anything is known of what they mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.formats import limits
from app.formats.errors import FileRefused

HEADER_SEARCH_ROWS = 40


class Row(NamedTuple):
    """`line` is where the row starts in a text file, or its number in a sheet, from 1."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """The rows that hold something. Text files have a separator, and sheets a name."""

    rows: list[Row]
    separator: str | None = None
    sheet: str | None = None


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """Drops empty rows, and stops at the first row past a limit."""
    kept: list[Row] = []
    cells = 0
    for row in rows:
        cells += len(row.cells)
        check_size(row.line, len(row.cells), cells, len(kept))
        if any(map(str.strip, row.cells)):
            kept.append(row)
    return kept


def check_size(line: int | None, columns: int, cells: int, rows: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise FileRefused(f"There are more than {limits.MAX_COLUMNS:,} columns.", line)
    if rows > limits.MAX_ROWS or (line or 0) > limits.MAX_LINES:
        raise FileRefused(f"There are more than {limits.MAX_ROWS:,} rows. Split the file.", line)
    if cells > limits.MAX_CELLS:
        raise FileRefused(f"There are more than {limits.MAX_CELLS:,} cells. Split the file.", line)


def header_position(rows: Sequence[Row]) -> int:
    """The first row that is not a title, an export detail or a row of group names."""
    filled = [
        [cell.strip() for cell in row.cells if cell.strip()] for row in rows[:HEADER_SEARCH_ROWS]
    ]
    for position, cells in enumerate(filled[:-1]):
        later = [len(other) for other in filled[position + 1 :]]
        if _lacks_only_first_name(rows[position], later) or not _is_preamble(cells, later):
            return position
    return len(filled) - 1 if filled and len(filled[-1]) > 1 else 0


def _lacks_only_first_name(row: Row, later_widths: list[int]) -> bool:
    """Data tools write row numbers under an empty first header."""
    first, *others = map(str.strip, row.cells)
    return not first and len(others) > 1 and all(others) and len(row.cells) >= max(later_widths)


def _is_preamble(cells: list[str], later_widths: list[int]) -> bool:
    if len(cells) == 1 or cells[0].startswith("# ") or (len(cells) == 2 and cells[0].endswith(":")):
        return True
    wider = [width for width in later_widths if width > len(cells)]
    is_sparse = len(cells) == 2 or 2 * len(cells) <= max(later_widths) + 1
    return is_sparse and len(wider) > 1 and 2 * len(wider) >= len(later_widths)
