"""What teachers have said about possible slips, and the screenfuls that they confirmed."""

from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from app.tables import Base, part_of


class KeptPair(Base):
    """Two near-identical responses whose different grades are meant."""

    __tablename__ = "kept_pairs"
    __table_args__ = (Index(None, "second_id"),)

    first_id: Mapped[int] = part_of("responses", primary_key=True)
    second_id: Mapped[int] = part_of("responses", primary_key=True)
    """The higher of the two ids."""


class Screenful(Base):
    """One confirmation in Mark all, so that an undo can show it again as it was left."""

    __tablename__ = "screenfuls"

    grade_id: Mapped[int] = part_of("grades", primary_key=True)
    """One of its grades."""
    put_off: Mapped[list[Any]]
    """The ids of the responses that were left for later."""
