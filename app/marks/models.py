"""Grades, and marks pinned at a moment."""

from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.tables import Base, Numbered, now, part_of

CLAIM_LIFETIME = timedelta(minutes=5)


class Kind(StrEnum):
    TEACH = "teach"
    REVIEW = "review"
    AUDIT = "audit"
    SECOND = "second"
    """Another person's blind opinion. It is never a mark, and the model never learns from it."""
    SETTLE = "settle"
    REGRADE = "regrade"
    IMPORT = "import"
    CONFIRM = "confirm"
    """Chosen in a list that showed a proposal."""
    REJOIN = "rejoin"
    """It has no level: a student who was set apart follows the text's mark again."""


class Scope(StrEnum):
    TEXT = "text"
    """Everyone who wrote this text, now or later."""
    STUDENT = "student"
    """This student's answer alone. The model doesn't learn from it."""
    NOBODY = "nobody"
    """An opinion that is on record, and marks no answer."""


class Grade(Numbered):
    """Append-only, and written by `grading.ledger` alone. A row gives a level or undoes one."""

    __tablename__ = "grades"
    __table_args__ = (Index(None, "prompt_id", "kind"),)

    prompt_id: Mapped[int] = part_of("prompts", index=False)
    response_id: Mapped[int] = part_of("responses")
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    action: Mapped[int]
    """Shared by the grades of one key press or call, which are undone together."""
    kind: Mapped[Kind]
    scope: Mapped[Scope]
    level: Mapped[int | None]
    points: Mapped[Decimal | None]
    ticks: Mapped[str | None]
    """On a rubric these decide, and the two before are only what they came to at the time."""
    adjustment: Mapped[Decimal | None]
    scale_version: Mapped[int]
    undoes_id: Mapped[int | None] = part_of("grades")
    first_id: Mapped[int | None] = part_of("grades")
    """For a second mark, the grade that stood when it was given."""
    by_owner: Mapped[bool] = mapped_column(default=False)
    drawn_at_random: Mapped[bool] = mapped_column(default=False)
    """Imported as part of a random sample, and so fit to tell how often other marks are wrong."""
    machine_visible: Mapped[bool] = mapped_column(default=False)
    seconds: Mapped[float | None]
    """From being served by a queue to being graded."""
    reason: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    user: Mapped[User] = relationship()


class Offer(Base):
    """A queue served this response to this user.

    That tells what their grade for it is for, and for a while keeps it from everyone else.
    """

    __tablename__ = "offers"

    response_id: Mapped[int] = part_of("responses", primary_key=True)
    user_id: Mapped[int] = part_of("users", primary_key=True)
    kind: Mapped[Kind]
    exam_id: Mapped[int] = part_of("exams")
    offered_at: Mapped[datetime]
    skipped: Mapped[bool]


class StoredSheet(Numbered):
    """Every mark of one version of a prompt."""

    __tablename__ = "sheets"
    __table_args__ = (UniqueConstraint("prompt_id", "version"),)

    prompt_id: Mapped[int] = part_of("prompts", index=False)
    version: Mapped[int]
    model_key: Mapped[str]
    levels: Mapped[list[Any]]
    rubric: Mapped[dict[str, Any] | None]
    forecast: Mapped[dict[str, Any] | None]
    made_by: Mapped[dict[str, Any] | None]
    arrays: Mapped[bytes]


class FreezeKind(StrEnum):
    HOLD = "hold"
    """Served in place of the model's marks until it is ended."""
    RECORD = "record"
    LISTING = "listing"
    """Keeps the pages of one listing consistent, and expires."""


class Freeze(Numbered):
    """Every mark of an exam, and its overall rule, at one moment."""

    __tablename__ = "freezes"

    exam_id: Mapped[int] = part_of("exams")
    kind: Mapped[FreezeKind]
    only_prompt_id: Mapped[int | None]
    """Set where a hold is of one prompt's machine marks, and leaves the others free."""
    rule: Mapped[dict[str, Any]]
    cohort: Mapped[bytes] = mapped_column(deferred=True)
    fingerprint: Mapped[str]
    """Equal for freezes of the same marks under the same rule."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
    end_reason: Mapped[str] = mapped_column(default="")


class FrozenSheet(Base):
    __tablename__ = "frozen_sheets"

    freeze_id: Mapped[int] = part_of("freezes", primary_key=True)
    sheet_id: Mapped[int] = mapped_column(
        ForeignKey("sheets.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    taught: Mapped[int] = mapped_column(default=0)
    """How many graded answers the prompt's model had to learn from at that moment."""


class SampleStatus(StrEnum):
    OPEN = "open"
    DONE = "done"
    ABANDONED = "abandoned"


class BlindSample(Numbered):
    """Responses that must be graded by people who can't see the machine's marks meanwhile."""

    __tablename__ = "blind_samples"

    exam_id: Mapped[int] = part_of("exams")
    freeze_id: Mapped[int] = part_of("freezes")
    response_ids: Mapped[list[Any]]
    """In the order in which they are served."""
    status: Mapped[SampleStatus] = mapped_column(default=SampleStatus.OPEN)
    graded_freeze_id: Mapped[int | None] = part_of("freezes")
    """The marks at the moment when the last response was graded."""
    opened_at: Mapped[datetime] = mapped_column(default=now)
    closed_at: Mapped[datetime | None]

    freeze: Mapped[Freeze] = relationship(foreign_keys="BlindSample.freeze_id")


class Auditor(Base):
    __tablename__ = "auditors"

    sample_id: Mapped[int] = part_of("blind_samples", primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)


class Viewing(Base):
    """When a user first saw an exam's machine marks in one way, for an audit's report."""

    __tablename__ = "viewings"

    exam_id: Mapped[int] = part_of("exams", primary_key=True)
    user_id: Mapped[int] = part_of("users", primary_key=True)
    way: Mapped[str] = mapped_column(primary_key=True)
    first_at: Mapped[datetime] = mapped_column(default=now)


class FreshSecondMark(Base):
    """A second mark whose giver has seen no marks since, and so may still take it back."""

    __tablename__ = "fresh_second_marks"

    grade_id: Mapped[int] = part_of("grades", primary_key=True)
    exam_id: Mapped[int] = part_of("exams")
    user_id: Mapped[int] = part_of("users")


class ReaderKind(StrEnum):
    UPLOADED = "uploaded"
    LANGUAGE_MODEL = "language model"
    ENTAILMENT = "entailment"


class Reader(Numbered):
    """One source of readings for one prompt. `readers` writes them, and `readings` loads them."""

    __tablename__ = "readers"
    __table_args__ = (UniqueConstraint("prompt_id", "kind", "name"),)

    prompt_id: Mapped[int] = part_of("prompts", index=False)
    kind: Mapped[ReaderKind]
    name: Mapped[str]
    brief: Mapped[str] = mapped_column(default="")
    """A digest of what it read the answers against."""
    scale_version: Mapped[int]
    items: Mapped[list[Any]] = mapped_column(default=list)
    """The keys of the items that it judged."""
    in_use_to: Mapped[int] = mapped_column(default=0)
    """The id of the last reading that the model has. Later ones wait, so as to join it together."""
    caught_up: Mapped[int | None]
    """The prompt's `pool_version` when nothing was left to read."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.kind})"


class Reading(Numbered):
    """What a reader made of a text. It holds for the twins of the response that it names."""

    __tablename__ = "readings"
    __table_args__ = (UniqueConstraint("reader_id", "response_id"),)

    reader_id: Mapped[int] = part_of("readers", index=False)
    response_id: Mapped[int] = part_of("responses")
    level: Mapped[int | None]
    confidence: Mapped[float | None]
    merit: Mapped[float | None]
    """In place of a level, from a reader that can only rank answers."""
    ticks: Mapped[list[Any] | None]
    """The keys of the items that it found met."""
    quotes: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The answer's words that earned each item, or under "" the mark."""
    is_example: Mapped[bool] = mapped_column(default=False)
    """The text was not read, but shown with its grade."""
    problem: Mapped[str] = mapped_column(default="")
    """Why the text is unread."""
    tries_left: Mapped[int] = mapped_column(default=0)
