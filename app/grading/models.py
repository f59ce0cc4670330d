"""Who grades what, their reusable comments, and uploaded grades that are waiting."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, Numbered, part_of


class ReusableComment(Numbered):
    """Using one copies its text, so removing it takes nothing from any student."""

    __tablename__ = "reusable_comments"

    prompt_id: Mapped[int] = part_of("prompts")
    text: Mapped[str]
    first_prompt_id: Mapped[int | None]
    """Where it was written, if it came with a reused question. An erasure there reaches it."""


class Assignment(Base):
    __tablename__ = "assignments"

    prompt_id: Mapped[int] = part_of("prompts", primary_key=True)
    user_id: Mapped[int] = part_of("users", primary_key=True)


class HeldGrade(Base):
    """An uploaded grade that waits for the rest of its file, or for an open check to end."""

    __tablename__ = "held_grades"

    response_id: Mapped[int] = part_of("responses", primary_key=True)
    prompt_id: Mapped[int] = part_of("prompts")
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    action: Mapped[int]
    level: Mapped[int]
    scale_version: Mapped[int]
    drawn_at_random: Mapped[bool]
    newest_grade_id: Mapped[int]
    """When it was uploaded. A mark that is given later stays."""
