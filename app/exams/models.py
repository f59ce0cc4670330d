"""Exams and what students wrote in them."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, column
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.orm import Mapped, mapped_column, object_session, relationship

from app.accounts.models import Course
from app.exams.rubrics import Rubric
from app.exams.scales import Level, Scale, level_for_blanks
from app.tables import Base, Numbered, now, part_of, random_stamp


class ExamStatus(StrEnum):
    PREPARING = "preparing"
    READY = "ready"
    FAILED = "failed"


class LateAnswers(StrEnum):
    STORING = "storing"
    """Some are in and some not, so nothing but released marks may be read, and nothing changed."""
    READING = "reading"
    """All are in, and the exam is open while they are embedded."""


class Exam(Numbered):
    __tablename__ = "exams"

    course_id: Mapped[int] = part_of("courses")
    name: Mapped[str]
    status: Mapped[ExamStatus] = mapped_column(default=ExamStatus.PREPARING)
    progress: Mapped[float] = mapped_column(default=0.0)
    status_note: Mapped[str] = mapped_column(default="")
    """What is being prepared, or why it failed."""
    late_answers: Mapped[LateAnswers | None]
    """Set while it is a merge that is being prepared."""
    is_demo: Mapped[bool] = mapped_column(default=False)
    seed: Mapped[int] = mapped_column(default=random_stamp)
    cohort_version: Mapped[int] = mapped_column(default=random_stamp)
    """Changes with the students and their points from elsewhere."""
    rule: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """A stored `OverallRule`."""
    standard: Mapped[dict[str, Any] | None]
    """What the marks must meet to be ready, where the owner has chosen."""
    review_budget: Mapped[int | None]
    review_strategy: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    deleted_at: Mapped[datetime | None]
    """While it is set, the exam is in the trash and is found nowhere else."""

    course: Mapped[Course] = relationship()


class Student(Numbered):
    """Where every attempt is marked, a student has a row for each, and the best one counts."""

    __tablename__ = "students"
    __table_args__ = (UniqueConstraint("exam_id", "key", "attempt"),)

    exam_id: Mapped[int] = part_of("exams", index=False)
    key: Mapped[str]
    """The school's own id."""
    name: Mapped[str] = mapped_column(default="")
    identifiers: Mapped[dict[str, Any]] = mapped_column(default=dict)
    attributes: Mapped[dict[str, Any]] = mapped_column(default=dict)
    auto_points: Mapped[Decimal | None]
    """The total of the questions that the school's own system marked."""
    auto_marks: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Those questions by name, each with its points in units, or null where they are missing."""
    outside_points: Mapped[Decimal | None]
    attempt: Mapped[int] = mapped_column(default=1)
    """From 1, in the order in which they came here."""
    sitting: Mapped[str] = mapped_column(default="")
    """The attempt's number or time in the LMS, by which a later file finds it."""
    spared: Mapped[int] = mapped_column(default=0)
    """How many questions fewer than others the LMS gave this student. Those are no gap."""
    waived: Mapped[int] = mapped_column(default=0)
    """The `Part`s whose gaps the teacher has said to count as 0."""
    stamp: Mapped[int | None] = mapped_column(default=random_stamp)
    """Tells this row from one that gets its id after a restore. Older formats' rows have none."""


def _blank_level_of_new(context: DefaultExecutionContext) -> int:
    levels = context.current_parameters["levels"] if context.current_parameters else []
    return level_for_blanks(tuple(map(Level.from_stored, levels)))


class Prompt(Numbered):
    """Prompts are ordered by id."""

    __tablename__ = "prompts"

    exam_id: Mapped[int] = part_of("exams")
    name: Mapped[str]
    text: Mapped[str] = mapped_column(default="")
    reference: Mapped[str] = mapped_column(default="")
    """Model answers, one a line."""
    case_sensitive: Mapped[bool] = mapped_column(default=False)
    key: Mapped[dict[str, Any] | None]
    """A stored `Key`."""
    capitals_since: Mapped[dict[str, Any] | None]
    """The ids of the newest `grade` and `response` when a key made capitals matter."""
    strategy: Mapped[str] = mapped_column(default="default")
    encoder: Mapped[str | None]
    """What embeds the answers. Without one the model works on n-grams alone."""
    levels: Mapped[list[Any]]
    blank_level: Mapped[int] = mapped_column(default=_blank_level_of_new)
    earlier_scales: Mapped[list[Any]] = mapped_column(default=list)
    """For each earlier version: its `levels`, and in `carry` what each became in the next. With
    its `rubric`, `items` has for each of the next version's the positions that it came from.
    """
    stored_rubric: Mapped[dict[str, Any] | None]
    seed: Mapped[int] = mapped_column(default=random_stamp)
    version: Mapped[int] = mapped_column(default=random_stamp)
    """Changes with anything that can change a mark."""
    pool_version: Mapped[int] = mapped_column(default=random_stamp)
    """Changes with the responses, or anything else that the model reads but grades and readings."""
    readings_version: Mapped[int | None]
    earlier_pool: Mapped[dict[str, Any] | None]
    """A stored `EarlierPool`: the responses that its model had before late ones came."""

    @property
    def scale(self) -> Scale:
        return tuple(Level.from_stored(level) for level in self.levels)

    @property
    def rubric(self) -> Rubric | None:
        """Where there is one, the scale follows from it."""
        return Rubric.from_stored(self.stored_rubric) if self.stored_rubric else None

    @property
    def scale_version(self) -> int:
        return len(self.earlier_scales)

    @property
    def wording(self) -> str:
        return self.text or self.name

    def level_now(self, level: int, scale_version: int) -> int | None:
        """What a level of an earlier scale has become; None if it is to be marked again."""
        for earlier in self.earlier_scales[scale_version:]:
            if (level := earlier["carry"][level]) is None:
                return None
        return level

    @property
    def is_touched(self) -> bool:
        """By the change under way, so that its version exists nowhere else yet."""
        db = object_session(self)
        return db is not None and self.id in db.info.get("touched", ())

    def touch(self, *, pool: bool = False) -> None:
        if db := object_session(self):
            db.info.get("touched", set()).add(self.id)
        self.version = random_stamp()
        if pool:
            self.pool_version = random_stamp()


class Response(Numbered):
    __tablename__ = "responses"
    # Every poll of the marks looks for comments, which few responses have.
    __table_args__ = (
        Index(
            "ix_responses_commented",
            "prompt_id",
            sqlite_where=column("comment").is_not(None),
            postgresql_where=column("comment").is_not(None),
        ),
    )

    prompt_id: Mapped[int] = part_of("prompts")
    student_id: Mapped[int] = part_of("students")
    text: Mapped[str | None]
    """Exactly as written. None where only another system's mark was uploaded."""
    predicted: Mapped[Decimal | None]
    flag: Mapped[str | None]
    """A grader's note, which may be empty. None where the response is not flagged."""
    comment: Mapped[str | None]
    """For the student."""
    replaced_at: Mapped[datetime | None]
    """A corrected upload adds a new response; this one stays for its history."""

    prompt: Mapped[Prompt] = relationship()
    student: Mapped[Student] = relationship()


class Example(Numbered):
    """A graded answer from an earlier exam. It teaches the model, and marks its twins."""

    __tablename__ = "examples"

    prompt_id: Mapped[int] = part_of("prompts")
    text: Mapped[str]
    level: Mapped[int]
    ticks: Mapped[str | None]
    scale_version: Mapped[int]
    confirmed: Mapped[bool] = mapped_column(default=False)
    """Whether its grade was given with a proposal in view."""
    source_response_id: Mapped[int | None] = mapped_column(
        ForeignKey("responses.id", ondelete="SET NULL"), index=True
    )
    """Never shown. It lets a student's erasure reach what was copied from them."""
    author: Mapped[str | None]
    """Likewise once that response's exam is gone: a hash of the school's id for its writer."""


class Embedding(Base):
    __tablename__ = "embeddings"

    prompt_id: Mapped[int] = part_of("prompts", primary_key=True)
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    """Of the text that was embedded."""
    vector: Mapped[bytes]
    """Little-endian 16-bit floats."""
