"""A look-up table from the totals of an exam's sections to an overall grade.

    Grade,Reading: Q1; Q2,Writing: Q3
    Fail,0-3,any
    Fail,4+,0-1
    Pass,4+,2+

The column headed Grade, or else the first, names the grade, and grades first appear from lowest to
highest. Each other column but notes is a section; its heading may list its questions after a colon.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.formats.errors import FileRefused, listed, quoted
from app.formats.names import column_key, lookalike_key, tidy
from app.formats.numbers import parse_points
from app.formats.tables import read_table
from app.points import to_units

MOST_ROWS = 2_000
MOST_SECTIONS = 8

_NUMBER = r"([-−]?[\d.,]+)"
_BETWEEN = re.compile(rf"{_NUMBER}(?:-|–|—|to|\.\.){_NUMBER}")
_AT_LEAST = re.compile(rf"(?:>=|≥){_NUMBER}|{_NUMBER}(?:\+|ormore)")
_AT_MOST = re.compile(rf"(?:<=|≤|upto){_NUMBER}|{_NUMBER}orless")
_BEYOND = re.compile(rf"([<>]){_NUMBER}")
_ANY = frozenset({"", "any", "*"})
_GRADE_HEADINGS = frozenset({"grade", "overallgrade", "band"})
_NOTE_HEADINGS = frozenset({"note", "notes", "comment", "comments", "description", "remarks"})
_LONGEST_CELL = 100


@dataclass(frozen=True)
class Section:
    name: str
    questions: list[str]
    """Empty where the file leaves them to be chosen."""


@dataclass(frozen=True)
class LookupRow:
    """Ends are included, in the units of `app.points`, one a section. None is no limit."""

    line: int
    band: int
    lows: list[int | None]
    highs: list[int | None]


@dataclass(frozen=True)
class Lookup:
    bands: list[str]
    """Lowest first."""
    sections: list[Section]
    rows: list[LookupRow]

    def sections_of(self, questions: Sequence[str]) -> list[int]:
        """Each question's section as the headings give it, or the one of the same name."""
        if len(self.sections) == 1 and not self.sections[0].questions:
            return [0] * len(questions)
        found: dict[str, int] = {}
        for position, section in enumerate(self.sections):
            for name in section.questions or [section.name]:
                if name not in questions:
                    raise FileRefused(
                        f"There is no question {quoted(name)}. List each section's questions in "
                        f"its heading, as in “Reading: Q1; Q2”. They are {listed(questions)}."
                    )
                if found.setdefault(name, position) != position:
                    raise FileRefused(f"The question {quoted(name)} is in two sections.")
        if left_out := [name for name in questions if name not in found]:
            raise FileRefused(f"These questions are in no section: {listed(left_out)}.")
        return [found[name] for name in questions]


def read_lookup(data: bytes, sheet: str | None = None) -> Lookup:
    """From CSV, TSV or XLSX. A cell is `4`, `4-7`, `4 to 7`, `4+`, `>=4`, `<4` or `any`."""
    table = read_table(data, sheet)
    if table.language_doubt:
        raise FileRefused(
            "The file’s language is unclear. Save it as “CSV UTF-8” or as a workbook."
        )
    if len(table.header) < 2 or not table.rows:
        raise FileRefused(
            "The table needs a column of grades, a column for each section, and at least one row."
        )
    if len(table.header) > MOST_SECTIONS + 1 or len(table.rows) > MOST_ROWS:
        raise FileRefused(f"The table can have {MOST_SECTIONS} sections and {MOST_ROWS:,} rows.")
    keys = [column_key(heading) for heading in table.header]
    named = next((at for at, key in enumerate(keys) if key in _GRADE_HEADINGS), 0)
    sections = [at for at, key in enumerate(keys) if at != named and key not in _NOTE_HEADINGS]
    if not sections:
        raise FileRefused("The table needs a column for each section.")
    bands: dict[str, tuple[int, str]] = {}
    rows = []
    for line, cells in table.rows:
        if not (grade := tidy(cells[named])):
            raise FileRefused(f"This row names no grade under {quoted(table.header[named])}.", line)
        band, _ = bands.setdefault(lookalike_key(grade), (len(bands), grade))
        lows, highs = zip(*(_range(cells[at], line) for at in sections), strict=True)
        rows.append(LookupRow(line, band, list(lows), list(highs)))
    names = [name for _, name in bands.values()]
    return Lookup(names, [_section(table.header[at]) for at in sections], rows)


def _section(heading: str) -> Section:
    name, _, questions = heading.partition(":")
    names = questions.split(";" if ";" in questions else ",")
    return Section(name.strip(), [each.strip() for each in names if each.strip()])


def _range(cell: str, line: int) -> tuple[int | None, int | None]:
    def units(number: str) -> int:
        return to_units(parse_points(number, line=line))

    text = "".join(cell.lower().split())
    if text in _ANY:
        return None, None
    if len(text) <= _LONGEST_CELL:
        if match := _BETWEEN.fullmatch(text):
            low, high = units(match[1]), units(match[2])
            if low > high:
                raise FileRefused(f"The range {quoted(cell)} ends before it starts.", line)
            return low, high
        if match := _AT_LEAST.fullmatch(text):
            return units(match[1] or match[2]), None
        if match := _AT_MOST.fullmatch(text):
            return None, units(match[1] or match[2])
        if match := _BEYOND.fullmatch(text):
            return (units(match[2]) + 1, None) if match[1] == ">" else (None, units(match[2]) - 1)
        if re.fullmatch(_NUMBER, text):
            return units(cell), units(cell)
    raise FileRefused(
        f"{quoted(cell)} is not a range of points, such as 4, 4 to 7, 4+ or any. If a "
        "spreadsheet has turned 4-7 into a date, write 4 to 7.",
        line,
    )
