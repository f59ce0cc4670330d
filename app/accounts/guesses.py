"""Limits on wrong passwords and codes, counted in the database so that processes share them.

A browser that has signed in to the account before has a count of its own and meets no other, so
no stranger, even at the school's own address, can lock a teacher out of their usual browser.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.models import CredentialKind, Guesses
from app.db import upsert
from app.errors import TooOften
from app.tables import now

WINDOW = timedelta(minutes=15)
AT_ONE_PLACE = 10
"""For one account from one address or known browser. It is too few to use up the next."""
FOR_AN_ACCOUNT = 25
FROM_AN_ADDRESS = 300
CODES = {WINDOW: 5, timedelta(days=1): 20}
"""Whoever types a code has passed the first step, so these are for the account alone."""


@dataclass(frozen=True)
class Source:
    address: str
    browser_secret: str


def _account_key(email: str) -> str:
    # Hashed, because people type passwords into the wrong box.
    return credentials.digest_of(email)


def is_own_browser(db: Session, user_id: int, source: Source) -> bool:
    known = credentials.find(db, CredentialKind.BROWSER, source.browser_secret)
    return known is not None and known.user_id == user_id


def limits_for(db: Session, email: str, source: Source) -> dict[str, int]:
    account = _account_key(email)
    known = credentials.find(db, CredentialKind.BROWSER, source.browser_secret)
    if known and known.user and known.user.email == email:
        return {f"{account} browser {known.id}": AT_ONE_PLACE}
    return {
        f"{account} at {source.address}": AT_ONE_PLACE,
        account: FOR_AN_ACCOUNT,
        f"address {source.address}": FROM_AN_ADDRESS,
    }


def count(db: Session, limits: dict[str, int]) -> None:
    """Before the password is checked, so that guesses sent together can't slip past a limit."""
    for key, limit in limits.items():
        _count(db, key, limit, WINDOW, "passwords", "ask an admin for a link to choose a new one")


def count_code(db: Session, email: str) -> list[str]:
    """Likewise. The keys are for `take_back`."""
    keys = {f"{_account_key(email)} codes in {window}": window for window in CODES}
    for key, window in keys.items():
        _count(db, key, CODES[window], window, "codes", "use a recovery code")
    return list(keys)


def _count(db: Session, key: str, limit: int, window: timedelta, what: str, other_way: str) -> None:
    db.execute(delete(Guesses).where(Guesses.expires_at <= now()))
    made, ends = db.execute(
        upsert(db, Guesses)
        .values(key=key, count=1, expires_at=now() + window)
        .on_conflict_do_update(index_elements=["key"], set_={"count": Guesses.count + 1})
        .returning(Guesses.count, Guesses.expires_at)
    ).one()
    if made > limit:
        seconds = (ends - now()).total_seconds()
        minutes = math.ceil(seconds / 60)
        wait = f"{minutes} min" if minutes < 120 else f"{math.ceil(minutes / 60)} hours"
        raise TooOften(
            f"There have been too many wrong {what}. Try again in {wait}, or {other_way}.", seconds
        )


def take_back(db: Session, limits: Iterable[str]) -> None:
    """The guess was right."""
    for key in limits:
        db.execute(update(Guesses).filter_by(key=key).values(count=Guesses.count - 1))


def forget(db: Session, email: str) -> None:
    db.execute(delete(Guesses).where(Guesses.key.startswith(_account_key(email))))
