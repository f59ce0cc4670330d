"""Who each row belongs to."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from app.formats import limits, vocabulary
from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.names import column_key, tidy
from app.formats.options import ReadOptions
from app.formats.records import Student
from app.formats.report import Report
from app.formats.spellings import Spellings
from app.formats.tables import Row, Table

_ROUNDED_BY_SPREADSHEET = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
_SUMMARY_KEYS = frozenset(map(column_key, vocabulary.SUMMARY_ROW))


@dataclass(frozen=True)
class Identity:
    """Columns that say who a student is: possible `keys`, best first, and the parts of the name."""

    keys: Sequence[int | None]
    names: Sequence[int | None]
    identifiers: Mapping[str, int | None]

    @property
    def columns(self) -> set[int]:
        return {c for c in (*self.keys, *self.names, *self.identifiers.values()) if c is not None}


def evident_identity(table: Table, ignored: Collection[int | None] = ()) -> Identity:
    """The filled columns whose names alone say that they identify students."""

    def find(names: Sequence[str]) -> int | None:
        columns = (c for name in names if (c := table.find(name)) is not None and c not in ignored)
        return next((c for c in columns if any(_is_id(row.cells[c]) for row in table.rows)), None)

    identifiers = {
        "sis_id": find(vocabulary.SCHOOL_ID),
        "email": find(vocabulary.EMAIL),
        "username": find(vocabulary.USERNAME),
    }
    first, last, full = map(
        find, (vocabulary.FIRST_NAME, vocabulary.LAST_NAME, vocabulary.FULL_NAME)
    )
    if first is not None and (last is not None or full not in (None, first)):
        names, full = [first, full if last is None else last], None
    else:
        names = [next((c for c in (full, last, first) if c is not None), None)]
    keys = [find(vocabulary.STUDENT), *identifiers.values(), find(vocabulary.OTHER_STUDENT), full]
    return Identity(keys, names, identifiers)


def email_column(table: Table, before: int) -> int | None:
    """By its name or, in any language, as the last of the first columns to hold only addresses."""
    if (named := table.find(*vocabulary.EMAIL)) is not None:
        return named
    for column in reversed(range(before)):
        cells = [cell for row in table.rows[:50] if (cell := row.cells[column].strip())]
        if cells and all("@" in cell for cell in cells):
            return column
    return None


def names_a_summary(text: str) -> bool:
    """Whether a row that starts so holds totals or averages."""
    return column_key(text) in _SUMMARY_KEYS


def clean_id(text: str) -> str:
    """An id that an LMS gave out, less the ".0" that a data tool may have added."""
    text = tidy(text)
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


class Roster:
    def __init__(
        self,
        table: Table,
        options: ReadOptions,
        report: Report,
        identity: Identity,
        rows: list[Row],
    ) -> None:
        self.students: list[Student] = []
        self._table, self._options, self._report = table, options, report
        if options.name_column:
            name = table.column(options.name_column, parameter="name_column")
            identity = replace(identity, names=[name])
        self.key_column = self._key_column(identity, rows)
        self._names = [column for column in identity.names if column is not None]
        self.is_keyed_by_name = self.key_column in self._names
        self._has_decimal_ids = all(
            _WHOLE_NUMBER.fullmatch(cell)
            for row in rows
            if (cell := row.cells[self.key_column].strip())
        )
        self._identifiers = {kind: c for kind, c in identity.identifiers.items() if c is not None}
        self._groups = [
            table.column(name, parameter="group_columns") for name in options.group_columns or ()
        ]
        self.columns = identity.columns | {self.key_column, *self._groups}
        self._spellings = Spellings("student", "similar_students", options.similar_students)
        self._by_cell: dict[str, int] = {}
        self._by_key: dict[str, int] = {}
        self.rows = list(self._identified(rows))
        report.used_columns["student_column"] = table.header[self.key_column]
        if len(self._names) == 1:
            report.used_columns["name_column"] = table.header[self._names[0]]

    def student(self, row: Row) -> int:
        """The position in `students` of the student on one of `rows`."""
        return self._by_cell[row.cells[self.key_column]]

    def _key_column(self, identity: Identity, rows: list[Row]) -> int:
        if self._options.student_column:
            return self._table.column(self._options.student_column, parameter="student_column")
        for column in identity.keys:
            if column is not None and any(_is_id(row.cells[column]) for row in rows):
                return self._table.column(self._table.header[column])
        raise self._table.which_column(
            "No column says who each student is. Which one identifies them?", "student_column"
        )

    def _identified(self, rows: list[Row]) -> Iterable[Row]:
        has_details = bool(self._names or self._identifiers or self._groups)
        header_cell = self._table.header[self.key_column]
        for row in rows:
            cell = row.cells[self.key_column]
            if row is rows[-1] and _is_summary(row, self.key_column) and cell not in self._by_cell:
                self._report.leave_out("A row of totals", row.line)
            elif (
                cell.strip() == header_cell and [c.strip() for c in row.cells] == self._table.header
            ):
                self._report.leave_out("The header, repeated", row.line)
            elif cell in self._by_cell or self._enrol(cell, row.line):
                if has_details:
                    self._add_details(self.students[self._by_cell[cell]], row)
                yield row

    def _enrol(self, cell: str, line: int) -> bool:
        if not _is_id(cell):
            self._leave_out_unidentified(line)
            return False
        if len(cell) > limits.MAX_ID_CHARACTERS:
            raise self._table.which_column(
                f"{quoted(cell)} is too long for a student's id. Which column identifies students?",
                "student_column",
                line,
            )
        if _ROUNDED_BY_SPREADSHEET.fullmatch(cell.strip()):
            raise FileRefused(
                f"A spreadsheet has rounded a student's id to {quoted(cell)}. Upload the file as "
                "it was first exported, or format the ids as text.",
                line,
            )
        if self._has_decimal_ids or self.key_column == self._identifiers.get("lms_id"):
            key = clean_id(cell)
        else:
            key = self._spellings.settle(cell.lower() if "@" in cell else cell, line)
        if key not in self._by_key:
            self._by_key[key] = len(self.students)
            self.students.append(Student(key))
        self._by_cell[cell] = self._by_key[key]
        return True

    def _leave_out_unidentified(self, line: int) -> None:
        if self._options.unidentified is None:
            raise Ambiguous(
                f"This row has no student under {quoted(self._table.header[self.key_column])}. "
                "Fill it in, choose another student column, or leave such rows out.",
                line,
                parameter="unidentified",
                choices=[Choice("leave-out", "Leave out the rows that name no student")],
            )
        self._report.leave_out("Rows that name no student", line)

    def _add_details(self, student: Student, row: Row) -> None:
        if student.name is None:
            student.name = tidy(" ".join(row.cells[column] for column in self._names)) or None
        for column in self._groups:
            if value := tidy(row.cells[column]):
                student.attributes.setdefault(self._table.header[column], value)
        for kind, column in self._identifiers.items():
            cell = row.cells[column]
            if cell == student.identifiers.get(kind) or not _is_id(cell):
                continue
            value = clean_id(cell)
            known = student.identifiers.setdefault(kind, value)
            if known.casefold() != value.casefold() and not self._options.student_column:
                raise self._table.which_column(
                    f"{quoted(student.key)} is {quoted(value)} here but {quoted(known)} earlier, "
                    "so may be two students. Which column identifies students?",
                    "student_column",
                    row.line,
                )


def _is_id(cell: str) -> bool:
    return tidy(cell).casefold() not in ("", "-", "anonymous")


def _is_summary(row: Row, key_column: int) -> bool:
    label = row.cells[key_column].strip() or next(cell for cell in row.cells if cell.strip())
    return names_a_summary(label)
