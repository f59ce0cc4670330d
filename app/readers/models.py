"""An owner's consent to send an exam's answers to a language model."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, part_of


class Consent(Base):
    """It holds only while the settings name this same server and model."""

    __tablename__ = "reader_consents"

    exam_id: Mapped[int] = part_of("exams", primary_key=True)
    url: Mapped[str]
    model: Mapped[str]
    paused_until: Mapped[datetime | None]
    problem: Mapped[str] = mapped_column(default="")
    """Why it was paused."""
