"""Measures a workbook before it is loaded.

The workbook library fills the whole rectangle around a sheet's cells and copies shared text into
every cell that uses it, so a few kilobytes can ask for more memory than there is, which ends the
process instead of raising.
"""

from contextlib import suppress
from functools import lru_cache
from xml.parsers import expat
from zipfile import ZipFile

from app.formats import limits
from app.formats.errors import FileRefused
from app.formats.grid import check_size


def check_workbook_size(archive: ZipFile) -> bool:
    """Says whether the workbook has any formula."""
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
        raise _too_big()
    gauge = _Gauge()
    for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = gauge.start
        parser.CharacterDataHandler = gauge.text
        with archive.open(part) as stream:
            try:
                parser.ParseFile(stream)
            except expat.ExpatError:
                # Pictures and printer settings are not XML; a sheet must be.
                if gauge.in_data or part.filename.lower().endswith(".xml"):
                    raise
        gauge.end_part()
    return gauge.has_formulas


def _too_big() -> FileRefused:
    return FileRefused(
        f"Unpacked, this workbook is larger than {limits.MAX_UNPACKED_BYTES // limits.MEGABYTE:,} "
        "MB. Save the sheet with the answers as CSV, or split it."
    )


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


class _Gauge:
    def __init__(self) -> None:
        self.shared_lengths: list[int] = []
        self.characters = self.earlier_cells = 0
        self.height = self.width = 0
        self.has_formulas = False
        self.end_part()

    def end_part(self) -> None:
        self.earlier_cells += self.height * self.width
        self.row = self.column = self.height = self.width = 0
        self.in_data = self.in_shared_text = self.cell_is_shared = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "c":
            self.cell_is_shared = attributes.get("t") == "s"
            self.column += 1
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self.row, self.column = int(reference[len(letters) :]), _column_number(letters[:9])
        elif tag in ("v", "is", "f") and self.in_data:
            self.has_formulas |= tag == "f"
            if self.row > self.height or self.column > self.width:
                self._grow()
        elif tag == "row" and self.in_data:
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.shared_lengths.append(0)
            self.in_shared_text = True
        elif tag == "sheetData":
            self.in_data = True
        elif tag == "sst":
            check_size(None, columns=0, cells=int(attributes.get("uniqueCount", 0)), rows=0)

    def text(self, text: str) -> None:
        if self.in_shared_text:
            self.shared_lengths[-1] += len(text)
        elif self.cell_is_shared:
            with suppress(ValueError, IndexError):
                self.characters += self.shared_lengths[int(text)]
            if self.characters > limits.MAX_UNPACKED_BYTES:
                raise _too_big()

    def _grow(self) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        if (
            self.height > limits.MAX_ROWS
            or self.width > limits.MAX_COLUMNS
            or self.earlier_cells + self.height * self.width > limits.MAX_WORKBOOK_CELLS
        ):
            raise FileRefused(
                f"The sheet reaches to row {self.height:,} and column {self.width:,}, past the "
                f"limit of {limits.MAX_COLUMNS:,} columns and {limits.MAX_WORKBOOK_CELLS:,} cells. "
                "Delete stray cells far from the table, or save the sheet as CSV.",
                self.row,
            )
