"""Tokens for programs."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.access import Caller, require
from app.accounts.models import Credential, CredentialKind, User
from app.accounts.permissions import Can
from app.errors import Conflict, Invalid
from app.record.models import Action
from app.record.service import note

MAX_DAYS = 3650


@dataclass(frozen=True)
class TokenTerms:
    name: str
    days: int
    read_only: bool
    course_id: int | None


def create_token(db: Session, by: Caller | None, user: User, terms: TokenTerms) -> str:
    if not 1 <= terms.days <= MAX_DAYS:
        raise Invalid(f"A token lasts 1 to {MAX_DAYS:,} days.")
    if not user.is_active:
        raise Conflict(f"{user.email} is deactivated.")
    if terms.course_id is not None:
        require(db, Caller.of(user), terms.course_id, Can.READ, "course")
    powers = "read-only" if terms.read_only else "read and write"
    detail = f"“{terms.name}” for {user.email}, {powers}, {terms.days}-day"
    note(db, by, Action.TOKEN_CREATED, detail, course_id=terms.course_id)
    return credentials.issue(
        db,
        CredentialKind.TOKEN,
        user.id,
        terms.name,
        timedelta(days=terms.days),
        read_only=terms.read_only,
        course_id=terms.course_id,
    )


def revoke_token(db: Session, caller: Caller, token_id: int) -> None:
    mine = Credential.user_id == caller.id, Credential.kind == CredentialKind.TOKEN
    for name in credentials.revoke(db, *mine, Credential.id == token_id):
        note(db, caller, Action.TOKEN_REVOKED, f"“{name}”")
