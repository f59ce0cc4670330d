"""What a file of answers holds, whichever system it came from."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple


@dataclass(slots=True)
class Student:
    """`identifiers` has any of the keys lms_id, sis_id, username and email.

    `question_points` holds the LMS's points on each question that was not taken, by its name, and
    `auto_points` is their sum. The sum is None in a plain file, and where `missing_points` names
    questions that were not taken and for which the file gives this student no points.
    """

    key: str
    name: str | None = None
    identifiers: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    auto_points: Decimal | None = None
    question_points: dict[str, Decimal] = field(default_factory=dict)
    missing_points: tuple[str, ...] = ()


@dataclass(slots=True)
class Question:
    """`name` is unique in the file. `text` repeats it where the file has no other wording."""

    name: str
    text: str
    reference: str | None = None
    max_points: Decimal | None = None
    free_text: bool = True
    taken: bool = True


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
    """`used_columns` maps options such as student_column to the column that was read for each."""

    layout: str
    layout_label: str
    encoding: str | None
    columns: list[str]
    used_columns: dict[str, str]
    students: list[Student]
    questions: list[Question]
    answers: list[Answer]
    notes: list[str]
    left_out: list[str]
