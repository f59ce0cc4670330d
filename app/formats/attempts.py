"""Which rows count when a student has several."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import TypeVar

from app.formats.errors import Ambiguous, Choice, listed, quoted
from app.formats.options import DateOrder, ReadOptions
from app.formats.report import Report
from app.formats.roster import Roster
from app.formats.tables import Row
from app.formats.times import parse_time, parse_worded_time, possible_orders, time_stamp
from app.lazy import cached_property

_Rank = TypeVar("_Rank", int, datetime)
_Ties = list[list[Row]]
"""Rows from the earliest to the latest, those that nothing tells apart together."""


def attempt_number(cell: str) -> int | None:
    with suppress(InvalidOperation):
        number = Decimal(cell.replace(",", "."))
        if 0 <= number < 10**9 and number == int(number):
            return int(number)
    return None


def which_attempt(students: Sequence[str], line: int | None = None) -> Ambiguous:
    return Ambiguous(
        f"{listed(students)} {'has' if len(students) == 1 else 'have'} more than one attempt. "
        "Which counts? Choose what the quiz’s settings say.",
        line,
        parameter="attempt",
        choices=[
            Choice("highest", "The highest, as is usual: every finished attempt is marked"),
            Choice("latest", "The latest, even if it is blank"),
            Choice("earliest", "The earliest"),
        ],
    )


class Attempts:
    """Orders attempts by the column `number`, then by the column `time`; else asks.

    `are_attempts`: a student's rows are attempts even where nothing orders them.
    """

    def __init__(
        self,
        roster: Roster,
        options: ReadOptions,
        report: Report,
        *,
        number: int | None = None,
        time: int | None = None,
        are_attempts: bool = False,
    ) -> None:
        self._roster, self._options, self._report = roster, options, report
        self._number, self._time, self._are_attempts = number, time, are_attempts
        self._marks_all = options.attempt == "highest" and not roster.is_keyed_by_name
        self._sittings: dict[int, dict[str, int]] = {}
        self._has_readable_times = True

    def counted(
        self, rows: Sequence[Row], part: Callable[[Row], Hashable] | None = None
    ) -> list[tuple[int, Row]]:
        """The rows that count, each with the position of its student or further attempt.

        `part` tells apart the rows of one attempt, where it has several.
        """
        student, firsts = self._roster.student, dict[Hashable, Row]()
        repeated: dict[Hashable, list[Row]] = {}
        for row in rows:
            first = firsts.setdefault(key := (student(row), part and part(row)), row)
            if first is not row:
                repeated.setdefault(key, [first]).append(row)
        rivals = {key: self._ties(group) for key, group in repeated.items()}
        self._ask_or_tell([ties for ties in rivals.values() if self._is_several(ties)])
        chosen = {key: self._chosen(ties) for key, ties in rivals.items()}
        if part and not self._marks_all:
            firsts.update({key: group[0] for key, group in chosen.items()})
            return [(student(row), row) for row in firsts.values()]
        counted = []
        for group in (chosen.get(key) or [first] for key, first in firsts.items()):
            stamps: set[str] = set()
            for ordinal, row in enumerate(group, 1):
                stamp = self._stamp(row, is_whole=part is None)
                stamps.add(stamp := f"?{stamp} {ordinal}" if stamp in stamps else stamp)
                counted.append((self._sitting(student(row), stamp), row))
        return counted

    def one_of(self, tied: list[Row]) -> Row:
        """Of rows that nothing orders."""
        tied, which = self._distinct(tied), self._options.duplicates
        if len(tied) == 1:
            return tied[0]
        if which is None:
            raise Ambiguous(
                f"{quoted(self._key(tied[0]))} answers here and on line {tied[0].line}, and "
                "nothing says which attempt counts. If these are two students, give them "
                "different ids in the file. Otherwise, keep the first or the last?",
                tied[1].line,
                parameter="duplicates",
                choices=[
                    Choice("last", "Keep the last one in the file"),
                    Choice("first", "Keep the first one in the file"),
                ],
            )
        chosen = tied[0 if which == "first" else -1]
        others = (row.line for row in tied if row is not chosen)
        self._report.leave_out(f"Repeated rows, of which the {which} in the file counts", *others)
        return chosen

    def _distinct(self, rows: list[Row]) -> list[Row]:
        """Of exact copies the first stays, or the last if `duplicates` says so."""
        keeps_last = self._options.duplicates == "last"
        kept = {tuple(row.cells): row for row in (rows if keeps_last else reversed(rows))}
        lines = {row.line for row in kept.values()}
        if copies := [row.line for row in rows if row.line not in lines]:
            self._report.leave_out("Exact copies of another row", *copies)
        return [row for row in rows if row.line in lines]

    def _is_several(self, ties: _Ties) -> bool:
        if len(ties) > 1 or len(ties[0]) == 1 or self._roster.is_keyed_by_name:
            return len(ties) > 1
        return self._are_attempts and not self._options.duplicates

    def _ask_or_tell(self, several: list[_Ties]) -> None:
        if not several:
            return
        keys, which = (
            [*dict.fromkeys(self._key(ties[0][0]) for ties in several)],
            self._options.attempt,
        )
        if which is None:
            raise which_attempt(keys, max(row.line for tie in several[0] for row in tie))
        rule = "all are marked and the highest" if which == "highest" else f"the {which}"
        self._report.note(f"Of the finished attempts of {listed(keys)}, {rule} counts.")

    def _chosen(self, ties: _Ties) -> list[Row]:
        if self._marks_all:
            # Two rows with one attempt's number are no two attempts.
            return [
                row
                for tie in ties
                for row in (tie if self._numbered(tie[0]) is None else [self.one_of(tie)])
            ]
        which = self._options.attempt
        kept = ties[0 if which == "earliest" else -1]
        if others := [row.line for tie in ties if tie is not kept for row in tie]:
            self._report.leave_out(f"Attempts other than a student's {which}", *others)
        return [self.one_of(kept)]

    def _ties(self, rows: list[Row]) -> _Ties:
        rows = self._distinct(rows)
        # Two rows with one name may be two students, so a later time alone does not settle it.
        if self._roster.is_keyed_by_name:
            return [rows]
        by_number = _ranked(rows, [self._numbered(row) for row in rows])
        return [tie for same in by_number for tie in self._by_time(same)]

    def _numbered(self, row: Row) -> int | None:
        return None if self._number is None else attempt_number(row.cells[self._number])

    def _by_time(self, rows: list[Row]) -> _Ties:
        if self._time is None or len(rows) == 1:
            return [rows]
        cells = [row.cells[self._time] for row in rows]
        outcomes = [
            _ranked(rows, [self._read_time(cell, order) for cell in cells])
            for order in self._date_orders
        ]
        at = {"earliest": 0, "latest": -1}.get(self._options.attempt or "")
        if at is not None and outcomes[0][at] != outcomes[-1][at]:
            raise Ambiguous(
                f"Which attempt of {quoted(self._key(rows[0]))} counts depends on how the date "
                f"{quoted(cells[-1])} is read. Does the day or the month come first?",
                rows[-1].line,
                parameter="date_order",
                choices=[
                    Choice("day-first", "The day: 3/4 is 3 April"),
                    Choice("month-first", "The month: 3/4 is March 4"),
                ],
            )
        return outcomes[0]

    def _read_time(self, cell: str, order: DateOrder) -> datetime | None:
        time = parse_time(cell, order)
        if time is None and self._has_readable_times:
            # Trying every language is slow, so the first failure ends it.
            time = parse_worded_time(cell)
            self._has_readable_times = time is not None
        return time

    @cached_property
    def _date_orders(self) -> list[DateOrder]:
        if self._options.date_order:
            return [self._options.date_order]
        column = self._time
        return possible_orders(row.cells[column] for row in self._roster.rows if column is not None)

    def _stamp(self, row: Row, *, is_whole: bool) -> str:
        if (number := self._numbered(row)) is not None:
            return f"#{number:09}"
        has_time = is_whole and self._time is not None and row.cells[self._time].strip()
        return time_stamp(row.cells[self._time or 0]) if has_time else ""

    def _sitting(self, student: int, stamp: str) -> int:
        students, known = self._roster.students, self._sittings.setdefault(student, {})
        if not known:
            known[stamp], students[student].sitting = student, stamp
        elif stamp not in known:
            known[stamp] = len(students)
            further = replace(students[student], attempt=len(known), sitting=stamp)
            students.append(replace(further, question_points={}))
        return known[stamp]

    def _key(self, row: Row) -> str:
        return self._roster.students[self._roster.student(row)].key


def _ranked(rows: list[Row], ranks: Sequence[_Rank | None]) -> _Ties:
    ties: dict[_Rank, list[Row]] = {}
    for row, rank in zip(rows, ranks, strict=True):
        if rank is None:
            return [rows]
        ties.setdefault(rank, []).append(row)
    return [ties[rank] for rank in sorted(ties)]
