"""Issuing, recognising and revoking secrets."""

import hashlib
import secrets
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, delete, or_, select, update
from sqlalchemy.orm import Session, joinedload

from app.accounts.models import Credential, CredentialKind
from app.db import writing
from app.tables import now

LIFETIMES = {
    CredentialKind.TOKEN: timedelta(days=365),
    CredentialKind.SETUP: timedelta(days=1),
    CredentialKind.RESET: timedelta(days=1),
    CredentialKind.LMS: timedelta(days=1),
    CredentialKind.BROWSER: timedelta(days=365),
    CredentialKind.HALFWAY: timedelta(minutes=20),
    CredentialKind.RECOVERY: timedelta(days=36_500),
}
SIGN_INS = Credential.kind.in_([CredentialKind.SESSION, CredentialKind.HALFWAY])
# Noting every use would make every request a write.
USE_NOTED_EVERY = timedelta(minutes=2)


def new_secret() -> str:
    return f"mb_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    # The secret is long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    db: Session,
    kind: CredentialKind,
    user_id: int | None,
    label: str = "",
    life: timedelta | None = None,
    secret: str = "",
    **columns: Any,
) -> str:
    """A new secret, which can't be read back later."""
    revoke(db, Credential.expires_at < now())
    secret = secret or new_secret()
    db.add(
        Credential(
            kind=kind,
            digest=digest_of(secret),
            user_id=user_id,
            label=label,
            expires_at=now() + (life or LIFETIMES[kind]),
            **columns,
        )
    )
    return secret


def _working(kind: CredentialKind, idle: timedelta | None) -> Select[Credential]:
    working = select(Credential).where(
        Credential.kind == kind, Credential.expires_at > bindparam("now", callable_=now)
    )
    if idle is None:
        return working
    return working.where(
        Credential.last_used_at > bindparam("since", callable_=lambda: now() - idle)
    )


@cache
def _by_digest(kind: CredentialKind, idle: timedelta | None) -> Select[Credential]:
    return _working(kind, idle).where(Credential.digest == bindparam("digest"))


def find(
    db: Session, kind: CredentialKind, secret: str, idle: timedelta | None = None
) -> Credential | None:
    """Unless it has expired, or has lain unused for longer than `idle`."""
    return db.scalar(_by_digest(kind, idle), {"digest": digest_of(secret)})


def held_by(
    db: Session, kind: CredentialKind, user_id: int, idle: timedelta | None = None
) -> list[Credential]:
    mine = _working(kind, idle).where(Credential.user_id == user_id)
    return list(db.scalars(mine.options(joinedload(Credential.course)).order_by(Credential.id)))


def note_use(db: Session, credential: Credential) -> None:
    if credential.last_used_at is None or credential.last_used_at < now() - USE_NOTED_EVERY:
        with writing(db):
            db.execute(update(Credential).filter_by(id=credential.id).values(last_used_at=now()))


def revoke(db: Session, *conditions: ColumnElement[bool]) -> list[str]:
    """The labels of what was revoked."""
    return list(db.scalars(delete(Credential).where(*conditions).returning(Credential.label)))


def spend(db: Session, kind: CredentialKind, secret: str) -> Credential | None:
    """Revoke a secret. Of several requests at once, only one gets it back."""
    found = find(db, kind, secret)
    return found if found and revoke(db, Credential.id == found.id) else None


def revoke_all_of(db: Session, user_id: int) -> None:
    """But for those that open nothing alone, which the holder may need if they come back."""
    opens = Credential.kind.not_in([CredentialKind.BROWSER, CredentialKind.RECOVERY])
    revoke(db, opens, or_(Credential.user_id == user_id, Credential.issuer_id == user_id))


def end_sign_in(db: Session, secret: str) -> None:
    revoke(db, SIGN_INS, Credential.digest == digest_of(secret))
