"""What a file of answers holds, whichever system it came from."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

ADJUSTMENT = "Adjustment in the LMS"
ABSENT_ATTEMPT = "An attempt that the file of answers lacks"
UNKNOWN_QUESTIONS = "The auto-marked questions"
NOT_QUESTIONS = frozenset({ADJUSTMENT, ABSENT_ATTEMPT, UNKNOWN_QUESTIONS})
"""Other names under which a student can have points from the LMS, or lack them."""


@dataclass(slots=True)
class Student:
    """`identifiers` has any of the keys lms_id, sis_id, username and email.

    `question_points` holds the LMS's points on each question that was not taken, by its name, and
    `auto_points` is their sum. The sum is None in a plain file, and where `missing_points` names
    questions that were not taken and for which the file gives this student no points.

    Where every attempt is marked, each further one is a Student too, with the same key and the
    next `attempt`. `sitting` is the attempt's number or time, by which a later file finds it.
    `dealt` is the most questions that a student has in an LMS's file, and `spared` how many fewer
    the LMS gave this one.
    """

    key: str
    name: str | None = None
    identifiers: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    auto_points: Decimal | None = None
    question_points: dict[str, Decimal] = field(default_factory=dict)
    missing_points: tuple[str, ...] = ()
    attempt: int = 1
    sitting: str = ""
    dealt: int = 0
    spared: int = 0


@dataclass(slots=True)
class Question:
    """`name` is unique in the file. `text` repeats it where the file has no other wording.

    `worth` is what full marks add to the LMS's total. It differs from `max_points` in a quiz that
    is scaled to its maximum. A teacher may type another, and `stated_worth` stays the file's.
    """

    name: str
    text: str
    reference: str | None = None
    max_points: Decimal | None = None
    free_text: bool = True
    taken: bool = True
    worth: Decimal | None = None
    stated_worth: Decimal | None = None

    def on_scale(self, points: Decimal, top: Decimal | None) -> Decimal:
        """The LMS's points as a mark on a scale that ends at `top`."""
        if not self.worth or not top or self.worth == top:
            return points
        return round(points * top / self.worth, 4).normalize() + 0


class Answer(NamedTuple):
    """`student` and `question` are positions in the file's lists of them."""

    student: int
    question: int
    text: str | None
    score: Decimal | None
    predicted: Decimal | None
    line: int


@dataclass(frozen=True)
class AnswerFile:
    """`used_columns` maps options such as student_column to the column that was read for each.

    `quiz_max` is what the LMS says the quiz is out of. `out_of` repeats it if the file's points
    are shares of that, so that a total needs no scaling.
    """

    layout: str
    encoding: str | None
    columns: list[str]
    used_columns: dict[str, str]
    students: list[Student]
    questions: list[Question]
    answers: list[Answer]
    notes: list[str]
    left_out: list[str]
    quiz_max: Decimal | None = None
    out_of: Decimal | None = None
    from_lms: bool = False
    has_differences: bool = False
    is_cut: bool = False
    """Whether the LMS may have cut its answers at "<"."""

    @property
    def people(self) -> list[Student]:
        return [student for student in self.students if student.attempt == 1]
