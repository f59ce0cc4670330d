"""Files on their way into an exam, and what is remembered of how they were read."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, Numbered, now, part_of, random_stamp


class Upload(Numbered):
    """The row, and the file with it, goes once the answers are stored."""

    __tablename__ = "uploads"

    user_id: Mapped[int] = part_of("users")
    course_id: Mapped[int] = part_of("courses")
    exam_id: Mapped[int | None] = part_of("exams")
    """The exam that it is being stored in. None while the teacher is looking at the preview."""
    target_id: Mapped[int | None] = part_of("exams")
    """The exam that a late or corrected file is to be merged into."""
    name: Mapped[str]
    rows: Mapped[bytes] = mapped_column(deferred=True, default=b"")
    """The file as it was `Parsed`, in compressed JSON. Empty once it is cut into parts."""
    data: Mapped[bytes] = mapped_column(deferred=True, default=b"")
    """The file itself, only while choosing another language could change its rows."""
    grades_data: Mapped[bytes] = mapped_column(deferred=True, default=b"")
    """The same for a Grades report that came with it."""
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The `ReadOptions`, or for a late file the `LateOptions`, that the preview was made with.

    For a merge under way, what `storing.finish_merge` has left to do.
    """
    scales: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """As typed into the preview, by the question's name, like `worths`."""
    worths: Mapped[dict[str, Any]] = mapped_column(default=dict)
    scores_are_random: Mapped[bool] = mapped_column(default=False)
    version: Mapped[int] = mapped_column(default=random_stamp)
    """Changes with the options."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class UploadPart(Numbered):
    """Some of a file's students or answers, read and waiting to be stored."""

    __tablename__ = "upload_parts"

    upload_id: Mapped[int] = part_of("uploads")
    count: Mapped[int]
    rows: Mapped[bytes]
    """Compressed JSON."""


class Origin(Base):
    """How an exam's files were read, so that a late one is read the same way."""

    __tablename__ = "origins"

    exam_id: Mapped[int] = part_of("exams", primary_key=True)
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)
    targets: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What became of each question; see `targets`."""
    essays: Mapped[list[Any]] = mapped_column(default=list)
    """The identities of the free-text questions that are not marked here."""
