"""Released marks, and gradebooks waiting to be filled in."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.marks.models import Grade
from app.tables import Base, Numbered, now, part_of, random_stamp


class Release(Numbered):
    """Never changed. A regrade makes the next one."""

    __tablename__ = "releases"
    __table_args__ = (UniqueConstraint("exam_id", "number"),)

    exam_id: Mapped[int] = part_of("exams", index=False)
    number: Mapped[int]
    freeze_id: Mapped[int] = part_of("freezes")
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    note: Mapped[str]
    audits: Mapped[list[Any]]
    """What the audits proved at the time, as stored `Proof`s."""
    verdict: Mapped[dict[str, Any] | None]
    """A stored `ReadyVerdict`. Releases from before there were any have none."""
    arrays: Mapped[bytes] = mapped_column(deferred=True)
    """An `Edition`'s `audited` and `audited_students`."""
    stamp: Mapped[str]
    changes: Mapped[int]
    """How many there are since the release before."""
    created_at: Mapped[datetime] = mapped_column(default=now)

    user: Mapped[User] = relationship(lazy="joined")


class ReleasedComment(Base):
    """A row of its own, so that it is deleted with its response."""

    __tablename__ = "released_comments"

    release_id: Mapped[int] = part_of("releases", primary_key=True)
    response_id: Mapped[int] = mapped_column(
        ForeignKey("responses.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    text: Mapped[str]


class Decision(Base):
    """A grade given after a release, on a student's request or in fairness to the others."""

    __tablename__ = "decisions"
    grade_id: Mapped[int] = part_of("grades", primary_key=True)
    exam_id: Mapped[int] = part_of("exams")
    request_id: Mapped[int | None] = part_of("regrade_requests")
    reply: Mapped[str]
    release_id: Mapped[int | None] = part_of("releases")
    """The release that told the student. Until then, undoing the grade takes it back."""
    grade: Mapped[Grade] = relationship(lazy="joined")


class GradebookFile(Numbered):
    """An LMS's gradebook export, seen only by the user who uploaded it."""

    __tablename__ = "gradebook_files"

    exam_id: Mapped[int] = part_of("exams")
    user_id: Mapped[int] = part_of("users")
    data: Mapped[bytes]
    created_at: Mapped[datetime] = mapped_column(default=now)


class FeedLedger(Base):
    """A prompt's marks as the feed last saw them."""

    __tablename__ = "feed_ledgers"

    prompt_id: Mapped[int] = part_of("prompts", primary_key=True)
    state: Mapped[str]
    """Equal for the same marks."""
    turn: Mapped[int]
    """The last in which it changed."""
    version: Mapped[int]
    arrays: Mapped[bytes]


class FeedTurn(Base):
    """A moment at which the feed found changes."""

    __tablename__ = "feed_turns"

    exam_id: Mapped[int] = part_of("exams", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    stamp: Mapped[int] = mapped_column(default=random_stamp)
