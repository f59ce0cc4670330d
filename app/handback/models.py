"""What students are shown, how they get in, and what they ask for."""

from datetime import datetime
from decimal import Decimal

from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.exams.models import Response
from app.tables import Base, Numbered, now, part_of


class Terms(Base):
    """The owner's choices for an exam's student pages."""

    __tablename__ = "hand_back_terms"
    exam_id: Mapped[int] = part_of("exams", primary_key=True)
    withdrawn: Mapped[bool]
    show_model_answers: Mapped[bool]
    show_missed_items: Mapped[bool]
    requests_until: Mapped[datetime | None]
    """None takes no requests."""

    @property
    def takes_requests(self) -> bool:
        return not self.withdrawn and bool(self.requests_until and now() < self.requests_until)


class Pass(Numbered):
    """A private link, or a sign-in that an LMS vouched for. Only the secret's hash is stored."""

    __tablename__ = "student_passes"
    student_id: Mapped[int] = part_of("students")
    """Of the first attempt."""
    digest: Mapped[str] = mapped_column(unique=True)
    is_link: Mapped[bool]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class RegradeRequest(Numbered):
    __tablename__ = "regrade_requests"
    exam_id: Mapped[int] = part_of("exams")
    response_id: Mapped[int] = part_of("responses")
    points: Mapped[Decimal]
    """The released mark that the student questions."""
    reason: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    response: Mapped[Response] = relationship(lazy="joined")


class SavedReply(Numbered):
    """Using one copies its text, so removing it takes nothing from any student."""

    __tablename__ = "saved_replies"
    exam_id: Mapped[int] = part_of("exams")
    text: Mapped[str]
