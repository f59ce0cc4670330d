"""Any plain table, from CSV, TSV, XLSX or HTML, as text under a header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from app.formats import limits
from app.formats.decoding import CODE_PAGES, decode
from app.formats.delimited import read_delimited
from app.formats.errors import Ambiguous, Choice, FileRefused, listed, quoted
from app.formats.grid import Grid, Row, check_size, header_position
from app.formats.names import column_key, tidy
from app.formats.web_pages import is_web_page, read_web_page
from app.formats.workbooks import is_workbook, read_workbook
from app.lazy import cached_property

__all__ = ["Row", "Table", "choose_table", "read_table", "read_tables"]


@dataclass(frozen=True)
class Table:
    """Every row has as many cells as the header. Cells are exactly as in the file, less any NUL."""

    header: list[str]
    rows: list[Row]
    header_line: int = 1
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)
    language_doubt: list[Choice] = field(default_factory=list)

    @property
    def is_web_page(self) -> bool:
        return self.encoding is not None and self.separator is None

    def ask_if_letters_are_unsure(self) -> None:
        if self.language_doubt:
            raise Ambiguous(
                "The file is not saved as “CSV UTF-8”, and has too few telling letters to show "
                "its language. Which spells it right?",
                parameter="code_page",
                choices=self.language_doubt,
            )

    @cached_property
    def keys(self) -> list[str]:
        """The header without case, spacing or punctuation."""
        return [column_key(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that is a column, whatever its case and spacing."""
        for name in names:
            if name in self.header:
                return self.header.index(name)
            if (key := column_key(name)) and key in self.keys:
                return self.keys.index(key)
        return None

    def column(self, *names: str, parameter: str | None = None) -> int:
        """As `find`, but refuses a missing or repeated column; asks, given a `parameter`."""
        position = self.find(*names)
        if position is None:
            message = (
                f"There is no column {quoted(names[0])}. The columns are {listed(self.header)}."
            )
            if parameter is None:
                raise FileRefused(message, self.header_line)
            raise self.which_column(message, parameter)
        if self.header.count(self.header[position]) > 1:
            raise FileRefused(
                f"Two columns are called {quoted(self.header[position])}. Rename one.",
                self.header_line,
            )
        return position

    def which_column(self, message: str, parameter: str, line: int | None = None) -> Ambiguous:
        choices = [Choice(name, tidy(name)) for name in dict.fromkeys(self.header) if name]
        return Ambiguous(message, line or self.header_line, parameter=parameter, choices=choices)


def read_table(
    data: bytes,
    sheet: str | None = None,
    *,
    code_page: str | None = None,
    prefer: Callable[[Table], bool] | None = None,
) -> Table:
    return choose_table(read_tables(data, code_page), sheet, prefer)


def read_tables(data: bytes, code_page: str | None = None) -> list[Table]:
    """One for each sheet that holds something."""
    if len(data) > limits.MAX_FILE_BYTES:
        raise FileRefused(
            f"The file is larger than {limits.MAX_FILE_BYTES // limits.MEGABYTE} MB. Split it."
        )
    if not data:
        tables = []
    elif is_workbook(data):
        tables = [_table(grid) for grid in read_workbook(data) if grid.rows]
    else:
        utf8, encoding, doubt = decode(data, code_page)
        grids = read_web_page(utf8) if is_web_page(utf8) else [read_delimited(utf8, data)]
        tables = [_table(grid, encoding, doubt) for grid in grids if grid.rows]
    if not tables:
        raise FileRefused("The file is empty. Export it again.")
    return tables


def choose_table(
    tables: list[Table], sheet: str | None, prefer: Callable[[Table], bool] | None
) -> Table:
    """Of several sheets, the one named or the only one that `prefer` accepts."""
    if len(tables) == 1:
        return tables[0]
    if sheet is not None:
        candidates = [table for table in tables if table.sheet == sheet]
    else:
        candidates = [table for table in tables if table.rows and len(table.header) > 1]
        if prefer is not None:
            candidates = list(filter(prefer, candidates)) or candidates
    names = [table.sheet or "" for table in tables]
    if len(candidates) != 1:
        raise Ambiguous(
            f"The workbook has the sheets {listed(names)}. Which one should be read?",
            parameter="sheet",
            choices=[Choice(name, name) for name in names],
        )
    chosen = candidates[0]
    others = [name for name in names if name != chosen.sheet]
    note = f"Read the sheet {quoted(chosen.sheet or '')}, not {listed(others)}."
    return replace(chosen, notes=[*chosen.notes, note])


def _table(grid: Grid, encoding: str | None = None, doubt: Sequence[Choice] = ()) -> Table:
    position = header_position(grid.rows)
    header_line, cells = grid.rows[position]
    header, rows = [cell.strip() for cell in cells], grid.rows[position + 1 :]
    check_size(header_line, len(header), len(header) * len(rows), len(rows))
    notes = []
    if position:
        notes.append(f"The column names are on line {header_line}; what is above them is not read.")
    if encoding in CODE_PAGES:
        notes.append(
            f"The file was read as {CODE_PAGES[encoding]} text. If letters look wrong, choose "
            "the file’s language, or save it as “CSV UTF-8” and upload it again."
        )
    if short := _fit_to_header(rows, header):
        notes.append(
            f"Rows with fewer cells than the header: {len(short):,}, the first on line {short[0]}. "
            "The missing cells count as empty. Check that the file is complete."
        )
    _drop_empty_columns(rows, header)
    return Table(header, rows, header_line, encoding, grid.separator, grid.sheet, notes, [*doubt])


def _fit_to_header(rows: list[Row], header: list[str]) -> list[int]:
    """Pads and trims rows in place, and returns the lines of those that lacked a named column."""
    width = len(header)
    named = max(position for position, name in enumerate(header) if name) + 1
    short = []
    for line, cells in rows:
        if len(cells) < width:
            if len(cells) < named:
                short.append(line)
            cells.extend([""] * (width - len(cells)))
        elif len(cells) > width:
            if any(map(str.strip, cells[named:])):
                raise FileRefused(
                    f"This row has {len(cells)} cells but the header has {width}. An answer that "
                    "holds the separator must be in quotation marks.",
                    line,
                )
            del cells[width:]
    return short


def _drop_empty_columns(rows: list[Row], header: list[str]) -> None:
    kept = [
        position
        for position, name in enumerate(header)
        if name or any(row.cells[position].strip() for row in rows)
    ]
    if len(kept) < len(header):
        for cells in (header, *(row.cells for row in rows)):
            cells[:] = [cells[position] for position in kept]
