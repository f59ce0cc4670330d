"""Sign-ins in browsers."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.accounts import credentials, vouching
from app.accounts.access import Caller
from app.accounts.models import Credential, CredentialKind, User
from app.accounts.service import Deactivated
from app.errors import Conflict, Forbidden
from app.record.models import Action
from app.record.service import note
from app.settings import Settings
from app.tables import now

# A browser's User-Agent also names those that it descends from, so the order matters.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "Safari": "Safari"}
_SYSTEMS = {
    "Android": "Android",
    "iPhone": "iPhone",
    "iPad": "iPad",
    "CrOS": "ChromeOS",
    "Windows": "Windows",
    "Mac": "Mac",
    "Linux": "Linux",
}


def idle_limit(settings: Settings) -> timedelta:
    return timedelta(minutes=settings.session_idle_minutes)


def describe(user_agent: str) -> str:
    browser = next((name for sign, name in _BROWSERS.items() if sign in user_agent), "A browser")
    system = next((f" on {name}" for sign, name in _SYSTEMS.items() if sign in user_agent), "")
    return f"{browser}{system}"


def _lock_to_sign_in(db: Session, settings: Settings, user: User) -> None:
    # The lock puts this wholly before or after a change that ends all sessions.
    unchanged = select(User.is_active).filter_by(
        id=user.id, password_hash=user.password_hash, code_key=user.code_key
    )
    is_active = db.scalar(unchanged.with_for_update(key_share=True))
    if is_active is None:
        raise Conflict("The account’s sign-in has just been changed. Sign in again.")
    if not is_active:
        raise Deactivated
    if vouching.has_lapsed(settings, user):
        raise Forbidden(vouching.why_closed(settings))


def open_halfway(db: Session, settings: Settings, user: User, launched: Sequence[int]) -> str:
    _lock_to_sign_in(db, settings, user)
    return credentials.issue(db, CredentialKind.HALFWAY, user.id, launched=list(launched))


def open_session(
    db: Session, settings: Settings, user: User, label: str, launched: Sequence[int]
) -> str:
    _lock_to_sign_in(db, settings, user)
    if launched:
        label += ", through an LMS"
    note(db, user, Action.SIGNED_IN, label)
    life = timedelta(hours=settings.session_hours)
    return credentials.issue(
        db, CredentialKind.SESSION, user.id, label, life, last_used_at=now(), launched=[*launched]
    )


def end_session(db: Session, caller: Caller, session_id: int) -> None:
    _end(db, caller, Credential.id == session_id)


def end_other_sessions(db: Session, caller: Caller, kept_secret: str) -> None:
    _end(db, caller, Credential.digest != credentials.digest_of(kept_secret))


def _end(db: Session, caller: Caller, which: ColumnElement[bool]) -> None:
    mine = Credential.user_id == caller.id, Credential.kind == CredentialKind.SESSION
    for label in credentials.revoke(db, *mine, which):
        note(db, caller, Action.SESSION_ENDED, label)
