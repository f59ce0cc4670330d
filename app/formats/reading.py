"""What a layout fills in as it reads a table."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from app.formats import limits
from app.formats.attempts import Attempts
from app.formats.errors import FileRefused
from app.formats.numbers import is_unmarked, parse_points
from app.formats.options import ReadOptions
from app.formats.records import Question, Student
from app.formats.report import Report
from app.formats.roster import Identity, Roster
from app.formats.tables import Row, Table


class Entry(NamedTuple):
    """An answer whose points are still the file's text."""

    student: int
    question: int
    text: str | None
    score: str
    predicted: str
    line: int


class Reading:
    def __init__(
        self, table: Table, options: ReadOptions, grades: Table | None, *, from_lms: bool
    ) -> None:
        self.table, self.options, self.grades, self.from_lms = table, options, grades, from_lms
        self.report = Report(list(table.notes))
        self.students: list[Student] = []
        self.questions: list[Question] = []
        self.entries: list[Entry] = []
        # Questions of which the file does not say whether they are free text.
        self.untyped: set[int] = set()
        # Questions that the LMS is known to have marked by itself, and those for extra credit.
        self.auto_marked: set[int] = set()
        self.bonus: set[int] = set()
        # Each student's total as the LMS has it, where the file also has the points that make it.
        self.totals: dict[int, Decimal | None] = {}
        self.quiz_max: Decimal | None = None
        self.is_cut = False
        self._positions: dict[Hashable, int] = {}
        self._names: set[str] = set()
        self._points: dict[str, Decimal | None] = {}

    def enrol(self, identity: Identity, rows: list[Row] | None = None) -> Roster:
        """Finds the students of `rows`, by default the whole table's."""
        rows = self.table.rows if rows is None else rows
        if not rows:
            raise FileRefused("The file has no finished attempt.")
        roster = Roster(self.table, self.options, self.report, identity, rows)
        self.students = roster.students
        return roster

    def attempts(
        self, roster: Roster, *, number: int | None = None, time: int | None = None
    ) -> Attempts:
        return Attempts(
            roster, self.options, self.report, number=number, time=time, are_attempts=self.from_lms
        )

    def counted_rows(
        self, roster: Roster, *, number: int | None = None, time: int | None = None
    ) -> list[tuple[int, Row]]:
        """Where a row is a whole attempt: those that count, each with its student."""
        return self.attempts(roster, number=number, time=time).counted(roster.rows)

    def rows_without(
        self, what: str, rows: list[Row], unwanted: Callable[[Row], bool]
    ) -> list[Row]:
        """Leaves out the unwanted rows, telling the teacher `what` they are."""
        kept = []
        for row in rows:
            if unwanted(row):
                self.report.leave_out(what, row.line)
            else:
                kept.append(row)
        return kept

    def question(
        self,
        key: Hashable,
        name: str,
        *,
        free_text: bool | None,
        text: str = "",
        reference: str = "",
        max_points: Decimal | None = None,
        worth: Decimal | None = None,
    ) -> int:
        """The position of the question with this key, which is added when first seen."""
        if key in self._positions:
            return self._positions[key]
        position = self._positions[key] = len(self.questions)
        if position == limits.MAX_QUESTIONS:
            raise FileRefused(
                f"There are more than {limits.MAX_QUESTIONS:,} different questions. Check which "
                "column holds the question."
            )
        name = name.strip() or f"Question {position + 1}"
        text = text.strip() or name
        unique = self.new_name(name)
        worth = max_points if worth is None and self.from_lms else worth
        question = Question(unique, text, reference.strip() or None, max_points, bool(free_text))
        question.worth = question.stated_worth = worth
        self.questions.append(question)
        if free_text is None:
            self.untyped.add(position)
        return position

    def new_name(self, name: str) -> str:
        """One that is short enough, and that no question has."""
        if len(name) > limits.MAX_QUESTION_NAME_CHARACTERS:
            name = name[: limits.MAX_QUESTION_NAME_CHARACTERS - 1] + "…"
        unique, copy = name, 1
        while unique in self._names:
            copy += 1
            unique = f"{name} ({copy})"
        self._names.add(unique)
        return unique

    def add(
        self,
        student: int,
        question: int,
        text: str | None,
        line: int,
        score: str = "",
        predicted: str = "",
    ) -> None:
        if len(self.entries) == limits.MAX_ANSWERS:
            raise FileRefused(
                f"There are more than {limits.MAX_ANSWERS:,} answers. Split the file.", line
            )
        self.entries.append(Entry(student, question, text, score, predicted, line))

    def points(self, cell: str, line: int) -> Decimal | None:
        """The points in a cell; None if it is unmarked."""
        if cell not in self._points:
            self._points[cell] = (
                None
                if is_unmarked(cell)
                else parse_points(
                    cell,
                    line=line,
                    decimal_sign=self.options.decimal_sign,
                    dot_may_group=self.table.separator == ";",
                )
            )
        return self._points[cell]


@dataclass(frozen=True)
class Layout:
    """One way of laying out answers in a table.

    `from_lms`: its questions make up a quiz, so those not taken still count towards the total.
    `zero_may_be_unmarked`: the system writes 0 beside an essay that nobody has marked.
    """

    key: str
    label: str
    recognises: Callable[[Table], bool]
    read: Callable[[Reading], None]
    from_lms: bool = True
    zero_may_be_unmarked: bool = False
    advice_on_missing_points: str = (
        "Mark those questions here, or mark them in the LMS and upload its export again."
    )
