"""Learning platforms, and what of theirs is linked to courses, exams and students here."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import Course, Role
from app.exams.models import Student
from app.tables import Base, Numbered, part_of


class SigningKey(Base):
    """There are two: the lower number signs, and the higher is published ahead of its turn."""

    __tablename__ = "lti_keys"

    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    jwk: Mapped[dict[str, Any]]


class Platform(Numbered):
    __tablename__ = "lti_platforms"
    __table_args__ = (UniqueConstraint("issuer", "client_id"),)

    name: Mapped[str]
    issuer: Mapped[str]
    client_id: Mapped[str]
    deployments: Mapped[list[Any]]
    auth_url: Mapped[str]
    token_url: Mapped[str]
    keys_url: Mapped[str]
    audience: Mapped[str]
    """Of a request for a token, where that is not `token_url`."""
    realm: Mapped[str]
    """Within which a user's id names one person. Unrelated sites can claim the same issuer."""


class Arrival(Base):
    """A launch that was believed. It is kept for longer than its token could be replayed."""

    __tablename__ = "lti_arrivals"

    state: Mapped[str] = mapped_column(primary_key=True)
    platform_id: Mapped[int] = part_of("lti_platforms")
    ticket: Mapped[str | None] = mapped_column(unique=True)
    """The digest of the secret that continues the launch. None once it is spent."""
    claims: Mapped[dict[str, Any]]
    expires_at: Mapped[datetime] = mapped_column(index=True)

    platform: Mapped[Platform] = relationship(lazy="joined")


class LmsCourse(Numbered):
    """A platform's course. Several, such as sections, can share one course here."""

    __tablename__ = "lti_courses"
    __table_args__ = (UniqueConstraint("platform_id", "deployment", "context"),)

    platform_id: Mapped[int] = part_of("lti_platforms", index=False)
    deployment: Mapped[str]
    context: Mapped[str]
    title: Mapped[str]
    course_id: Mapped[int] = part_of("courses")

    platform: Mapped[Platform] = relationship()
    course: Mapped[Course] = relationship()


class Staff(Base):
    """The role that a platform's course gives an account."""

    __tablename__ = "lti_staff"

    lms_course_id: Mapped[int] = part_of("lti_courses", primary_key=True)
    user_id: Mapped[int] = part_of("users", primary_key=True)
    subject: Mapped[str]
    role: Mapped[Role]
    was_listed: Mapped[bool] = mapped_column(default=False)
    """A site's admins teach without being on any roster, so only leaving one ends a role."""


class Activity(Numbered):
    """A link in a platform's course, with its column in the gradebook."""

    __tablename__ = "lti_activities"
    __table_args__ = (UniqueConstraint("lms_course_id", "resource"),)

    lms_course_id: Mapped[int] = part_of("lti_courses", index=False)
    resource: Mapped[str]
    title: Mapped[str] = mapped_column(default="")
    exam_id: Mapped[int | None] = mapped_column(
        ForeignKey("exams.id", ondelete="SET NULL"), index=True
    )
    placed: Mapped[str] = mapped_column(default="")
    """The exam that its launches name. A change to that outweighs an earlier choice made here."""
    is_canvas: Mapped[bool] = mapped_column(default=False)
    roster_url: Mapped[str | None]
    columns_url: Mapped[str | None]
    column_url: Mapped[str | None]
    scopes: Mapped[list[Any]] = mapped_column(default=list)

    column_label: Mapped[str] = mapped_column(default="")
    column_maximum: Mapped[Decimal | None]
    """None until the column has been read."""
    read_at: Mapped[datetime | None]
    asked_at: Mapped[datetime | None]
    """When the work that is still to do was asked for."""
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    """When to go on with it."""
    problem: Mapped[str] = mapped_column(default="")
    sent_release: Mapped[int | None]
    choices: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """How totals become scores, as stored gradebook `Choices`."""

    lms_course: Mapped[LmsCourse] = relationship()


class Delivery(StrEnum):
    WAITING = "waiting"
    ARRIVED = "arrived"
    FAILED = "failed"


class Learner(Numbered):
    """Someone on an activity's roster. Scores are in the column's points."""

    __tablename__ = "lti_learners"
    __table_args__ = (UniqueConstraint("activity_id", "subject"),)

    activity_id: Mapped[int] = part_of("lti_activities", index=False)
    exam_id: Mapped[int] = part_of("exams")
    subject: Mapped[str]
    name: Mapped[str]
    identifiers: Mapped[dict[str, Any]]
    student_id: Mapped[int | None] = part_of("students")
    by_hand: Mapped[bool] = mapped_column(default=False)
    """A teacher said who this is, or with no student, that the ids mislead."""

    found: Mapped[Decimal | None]
    """What the gradebook had when it was last read."""
    ours: Mapped[Decimal | None]
    """The last score from here that was seen in the gradebook."""
    wanted: Mapped[Decimal | None]
    replaces: Mapped[Decimal | None]
    """What the teacher saw, and agreed that `wanted` should replace."""
    delivery: Mapped[Delivery | None]
    tries: Mapped[int] = mapped_column(default=0)
    reason: Mapped[str] = mapped_column(default="")

    activity: Mapped[Activity] = relationship()
    student: Mapped[Student | None] = relationship(lazy="joined")

    @property
    def known_as(self) -> str:
        ids = self.identifiers
        return str(ids.get("email") or ids.get("sis_id") or ids.get("username") or self.subject)
