"""The keys that this service signs with. They are in the database, which every replica shares."""

import secrets
import time
from typing import Any

from joserfc import jwt
from joserfc.jwk import RSAKey
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import upsert, writing
from app.lti.models import SigningKey
from app.record.models import Action
from app.record.service import note

SIGNED_FOR_SECONDS = 300
PUBLIC_FIELDS = ("kty", "n", "e", "kid", "alg", "use")


def _add(db: Session, number: int) -> None:
    key = RSAKey.generate_key(2048, {"alg": "RS256", "use": "sig"}, auto_kid=True)
    added = upsert(db, SigningKey).values(number=number, jwk=key.as_dict(private=True))
    db.execute(added.on_conflict_do_nothing())


def _both(db: Session) -> list[SigningKey]:
    stored = select(SigningKey).order_by(SigningKey.number)
    if db.scalar(stored) is None:
        with writing(db):
            _add(db, 1)
            _add(db, 2)
    return list(db.scalars(stored))


def public_keys(db: Session) -> list[dict[str, str]]:
    """The one in use comes first."""
    return [{name: key.jwk[name] for name in PUBLIC_FIELDS} for key in _both(db)]


def rotate(db: Session, by: Caller) -> None:
    """Platforms that keep a copy of the keys have the next one already, so nothing is held up."""
    used, following = _both(db)
    db.execute(delete(SigningKey).filter_by(number=used.number))
    _add(db, following.number + 1)
    note(db, by, Action.LMS_KEY_ROTATED)


def signing_key(db: Session) -> RSAKey:
    return RSAKey.import_key(_both(db)[0].jwk)


def signed(key: RSAKey, claims: dict[str, Any]) -> str:
    at = int(time.time())
    # A few seconds back, since some platforms allow nothing for their own clock being slow.
    fresh = {"iat": at - 5, "exp": at + SIGNED_FOR_SECONDS, "jti": secrets.token_urlsafe(24)}
    return jwt.encode({"alg": "RS256", "kid": key.kid}, {**claims, **fresh}, key)
