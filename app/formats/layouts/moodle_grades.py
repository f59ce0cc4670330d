"""Moodle's Grades report: each attempt's points by question, scaled to the quiz's maximum."""

from collections import defaultdict, deque
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from app.formats.errors import FileRefused, listed, quoted
from app.formats.layouts.moodle_report import OUT_OF, Frame, frame_of, numbered, text_of
from app.formats.names import tidy
from app.formats.numbers import ungrouped_points
from app.formats.reading import Reading
from app.formats.records import ABSENT_ATTEMPT
from app.formats.roster import Roster, clean_id
from app.formats.tables import Row, Table
from app.formats.times import time_stamp

_MOST_MARKS, _MOST_LEVELS, _FINEST_SHARE = 1_000, 20, 12


class Share(NamedTuple):
    """A slot's part of the quiz's grade: as the report rounds it, exactly, and in marks."""

    column: int
    shown: Decimal
    worth: Decimal
    marks: Decimal


def recognises(table: Table) -> bool:
    frame = frame_of(table)
    return frame is not None and frame.time is not None and bool(_slot_columns(frame))


def _slot_columns(frame: Frame) -> list[tuple[int, Decimal]]:
    """Those like "Q. 1 /3.75". A quiz's extra grade items have no space before the stroke."""
    return [
        (column, ungrouped_points(match["most"]) or Decimal(0))
        for column, heading in enumerate(frame.table.header)
        if column != frame.grade and " /" in heading and (match := OUT_OF.fullmatch(heading))
    ]


class Grades:
    """The report beside `responses`, whose slots have the given labels."""

    def __init__(self, table: Table, responses: Frame, labels: Sequence[str]) -> None:
        frame = frame_of(table)
        if frame is None or not recognises(table):
            raise FileRefused(
                "The second file is not a Moodle quiz’s Grades report with “Marks for each "
                "question”. Download it from the quiz’s Results, under Grades."
            )
        columns = _slot_columns(frame)
        own = [numbered(table.header[column].rpartition("/")[0])[1] for column, _ in columns]
        if sorted(own) != sorted(labels) or responses.quiz_max not in (None, frame.quiz_max):
            raise _other_quiz("their questions or their maximum differ")
        self._frame, self._responses = frame, responses
        self.quiz_max = frame.quiz_max
        shares = _shares(columns, frame.quiz_max)
        self.shares = shares if own == list(labels) else [shares[own.index(one)] for one in labels]

    def rows_for(self, reading: Reading, roster: Roster) -> dict[int, Row]:
        """By the line of the same attempt in the responses."""
        here, name = roster.key_column, reading.table.header[roster.key_column]
        there = self._frame.table.find(name)
        if there is None:
            raise _other_quiz(f"it has no column {quoted(name)}")
        waiting: defaultdict[str, defaultdict[str, deque[Row]]] = defaultdict(
            lambda: defaultdict(deque)
        )
        for row in filter(self._frame.is_finished, self._frame.table.rows):
            waiting[clean_id(row.cells[there]).casefold()][_when(self._frame, row)].append(row)
        found, students = {}, {}
        for row in roster.rows:
            students[who := clean_id(row.cells[here]).casefold()] = roster.student(row)
            if same := waiting[who][_when(self._responses, row)]:
                found[row.line] = same.popleft()
        if not found:
            raise _other_quiz("no attempt is in both")
        lacking = [
            reading.students[at] for who, at in students.items() if any(waiting[who].values())
        ]
        if lacking:
            reading.report.note(
                f"The Grades report has more attempts of {listed(one.key for one in lacking)} "
                "than the responses. Download both again, with “Show at most one finished attempt "
                "per user” not ticked."
            )
        for student in lacking if reading.options.attempt in (None, "highest") else ():
            student.missing_points += (ABSENT_ATTEMPT,)
        return found

    def score(self, row: Row, slot: int, *, is_answered: bool = False) -> str | None:
        """Unrounded. None where it awaits a person, and empty where nothing was answered."""
        share = self.shares[slot]
        if not (cell := text_of(row.cells[share.column]).strip()):
            # An answer that Moodle can't mark, as words for a number, has a dash and earns nothing.
            grade = self._frame.grade
            return "0" if is_answered and grade is not None and text_of(row.cells[grade]) else ""
        points = ungrouped_points(cell)
        return None if points is None else f"{_unrounded(points, share):.10f}"

    def total(self, row: Row) -> Decimal | None:
        """Only where the report's own rounding can't explain it."""
        grade = self._frame.grade
        if grade is None or (total := ungrouped_points(row.cells[grade])) is None:
            return None
        points = sum(Decimal(self.score(row, slot) or 0) for slot in range(len(self.shares)))
        step = Decimal(1).scaleb(_exponent(self.quiz_max or total))
        return total if abs(total - points) > step * (len(self.shares) + 1) / 2 else None


def _other_quiz(why: str) -> FileRefused:
    return FileRefused(
        f"The Grades report does not go with these responses: {why}. Download both from the same "
        "quiz, in the same language, and upload them unchanged."
    )


def _when(frame: Frame, row: Row) -> str:
    return "" if frame.time is None else time_stamp(tidy(row.cells[frame.time]))


def _exponent(number: Decimal) -> int:
    return int(number.as_tuple().exponent)


def _rounds_to(exact: Decimal, shown: Decimal, like: Decimal) -> bool:
    return round(exact, 9).quantize(like, ROUND_HALF_UP) == shown


def _shares(columns: list[tuple[int, Decimal]], quiz_max: Decimal | None) -> list[Share]:
    """Undoes the rounding, by finding the fewest whole marks that scale to what is shown.

    Three questions shown as 3.33 each would otherwise add up to 9.99.
    """
    for marks in range(1, _MOST_MARKS) if quiz_max else ():
        unit = (quiz_max or 0) / Decimal(marks)
        counts = [round(shown / unit) for _, shown in columns]
        pairs = list(zip(counts, columns, strict=True))
        if sum(counts) == marks and all(_rounds_to(n * unit, s, s) for n, (_, s) in pairs):
            worths = [round(count * unit, 10).normalize() + 0 for count in counts]
            is_unscaled = max(counts) > _MOST_LEVELS or all(worth % 1 == 0 for worth in worths)
            return [
                Share(column, shown, worth, round(worth, 2) if is_unscaled else Decimal(count))
                for worth, (count, (column, shown)) in zip(worths, pairs, strict=True)
            ]
    return [Share(column, shown, shown, shown) for column, shown in columns]


@lru_cache(maxsize=4096)
def _unrounded(points: Decimal, share: Share) -> Decimal:
    """The simplest part of the slot's worth that is shown as `points`."""
    for parts in range(1, _FINEST_SHARE + 1) if share.worth else ():
        exact = share.worth * round(points / share.worth * parts) / parts
        if _rounds_to(exact, points, share.shown):
            return exact
    return points
