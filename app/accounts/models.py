"""People, their courses and their credentials."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables import Base, Numbered, now, part_of


class Role(StrEnum):
    VIEWER = "viewer"
    GRADER = "grader"
    OWNER = "owner"


class Course(Numbered):
    __tablename__ = "courses"

    name: Mapped[str]


class User(Numbered):
    __tablename__ = "users"

    email: Mapped[str] = mapped_column(unique=True)
    is_confirmed: Mapped[bool] = mapped_column(default=True)
    """False if only a course's owner, who could have used the link, says whose address it is."""
    password_hash: Mapped[str | None]
    is_admin: Mapped[bool]
    is_active: Mapped[bool] = mapped_column(default=True)
    own_course_id: Mapped[int] = mapped_column(ForeignKey("courses.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)

    code_key: Mapped[str | None]
    """What their authenticator app makes its codes from. None without two-step sign-in."""
    code_step: Mapped[int | None]
    """The time step of the last code that was used."""

    vouched_at: Mapped[datetime | None]
    """Their last single sign-on. None for an account that doesn't depend on the provider."""
    voucher: Mapped[str | None]
    """The issuer setting at that time."""
    refresh_token: Mapped[str | None]
    asked_at: Mapped[datetime | None]
    """When the provider was last asked whether it still knows them."""
    is_disowned: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It said no."""

    @property
    def is_former(self) -> bool:
        """Its address was freed for a new account. A real address has no space."""
        return " " in self.email


class Membership(Base):
    __tablename__ = "memberships"

    user_id: Mapped[int] = part_of("users", primary_key=True)
    course_id: Mapped[int] = part_of("courses", primary_key=True)
    role: Mapped[Role]

    user: Mapped[User] = relationship()


LMS_ISSUER = "LTI "
"""Starts the issuer of an identity at a learning platform."""


class Identity(Base):
    """Who an account is at a single sign-on provider, or at a learning platform."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("user_id", "issuer"),)

    issuer: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = part_of("users", index=False)


class Invitation(Numbered):
    """To a course, or from an admin to the service alone."""

    __tablename__ = "invitations"

    digest: Mapped[str] = mapped_column(unique=True)
    email: Mapped[str] = mapped_column(index=True)
    course_id: Mapped[int | None] = part_of("courses")
    role: Mapped[Role | None]
    inviter_id: Mapped[int] = part_of("users")
    by_admin: Mapped[bool]
    expires_at: Mapped[datetime]

    course: Mapped[Course | None] = relationship()
    inviter: Mapped[User] = relationship()


class CredentialKind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    SETUP = "setup"
    RESET = "reset"
    LMS = "lms"
    """Registers a learning platform."""
    BROWSER = "browser"
    """Opens nothing: it tells the sign-in limits and reset links whose browser this is."""
    HALFWAY = "halfway"
    """A sign-in that still lacks its second step."""
    RECOVERY = "recovery"
    """Stands in for a code from the authenticator app."""


class Credential(Numbered):
    """A browser session, an API token or a one-time link. Only the secret's hash is stored."""

    __tablename__ = "credentials"

    kind: Mapped[CredentialKind]
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = part_of("users")
    label: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime] = mapped_column(index=True)
    last_used_at: Mapped[datetime | None]
    read_only: Mapped[bool] = mapped_column(default=False)
    course_id: Mapped[int | None] = part_of("courses")
    issuer_id: Mapped[int | None] = part_of("users")
    """The admin who made a link."""
    launched: Mapped[list[Any] | None]
    """The ids of the only courses that a sign-in from an LMS opens, the latest first."""
    offered_key: Mapped[str | None]
    """Shown to this sign-in for an authenticator app, and not yet confirmed by a code."""

    user: Mapped[User | None] = relationship(lazy="joined", foreign_keys="Credential.user_id")
    course: Mapped[Course | None] = relationship()


class SignInRules(Base):
    """What the admins have chosen. There is at most one row."""

    __tablename__ = "sign_in_rules"

    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    needs_two_steps: Mapped[bool]
    only_issuer: Mapped[str | None]
    """Passwords are off for as long as this is the single sign-on provider."""


class Guesses(Base):
    """Wrong passwords and codes counted against an account, an address or a browser."""

    __tablename__ = "guesses"

    key: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class AnsweredCall(Base):
    """The reply to a POST that carried an Idempotency-Key."""

    __tablename__ = "answered_calls"

    user_id: Mapped[int] = part_of("users", primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    reply: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
