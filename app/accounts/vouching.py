"""An account that has used single sign-on works only while the provider stands by it.

Providers don't say when someone leaves, so we ask, by using a refresh token. Where there is none,
a sign-on counts for some days of grace.
"""

from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.models import Credential, User
from app.db import writing
from app.errors import Forbidden, Unavailable
from app.record.models import Action
from app.record.service import note
from app.settings import Settings
from app.tables import now

ASKED_EVERY = timedelta(minutes=15)


def vouch(user: User, settings: Settings, refresh_token: str | None) -> None:
    user.vouched_at = user.asked_at = now()
    user.voucher, user.refresh_token, user.is_disowned = settings.oidc_issuer, refresh_token, False


def release(user: User) -> None:
    """It no longer depends on the provider."""
    user.vouched_at = user.asked_at = user.voucher = user.refresh_token = None
    user.is_disowned = False


def _token_to_ask_with(settings: Settings, user: User) -> str | None:
    return user.refresh_token if user.voucher == settings.oidc_issuer else None


def has_lapsed(settings: Settings, user: User) -> bool:
    if not (settings.oidc_issuer and user.vouched_at) or _token_to_ask_with(settings, user):
        return False
    return user.is_disowned or user.vouched_at < now() - timedelta(days=settings.oidc_grace_days)


def why_closed(settings: Settings) -> str:
    return f"This account is closed until its holder signs in with {settings.oidc_name} again."


def ask_if_due(db: Session, settings: Settings, user: User) -> None:
    """One request asks, outside any transaction. A provider that is down locks nobody out."""
    token = _token_to_ask_with(settings, user)
    if token is None or (user.asked_at and user.asked_at > now() - ASKED_EVERY):
        return
    from app.accounts import oidc

    same = update(User).filter_by(id=user.id, refresh_token=token).returning(User.id)
    with writing(db):
        if not db.scalar(same.filter_by(asked_at=user.asked_at).values(asked_at=now())):
            return
    try:
        renewed = oidc.renewed(settings, token)
    except (Forbidden, Unavailable):
        return
    with writing(db):
        is_current = db.scalar(same.values(refresh_token=renewed, is_disowned=renewed is None))
        if is_current and renewed is None:
            credentials.revoke(db, credentials.SIGN_INS, Credential.user_id == user.id)
            note(db, user, Action.SSO_REFUSED, user.email)
