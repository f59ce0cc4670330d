"""The admins' rules for signing in: whether it takes two steps, and whether passwords work."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.access import Caller
from app.accounts.models import Credential, CredentialKind, SignInRules, User
from app.db import upsert
from app.errors import Conflict, Forbidden
from app.record.models import Action
from app.record.service import note
from app.settings import Settings


def needs_two_steps(db: Session) -> bool:
    return bool(db.scalar(select(SignInRules.needs_two_steps)))


def allows_passwords(db: Session, settings: Settings) -> bool:
    """They come back if the provider is changed or removed, or nobody could sign in."""
    issuer = settings.oidc_issuer
    return issuer is None or db.scalar(select(SignInRules.only_issuer)) != issuer


def require_passwords(db: Session, settings: Settings) -> None:
    if not allows_passwords(db, settings):
        raise Forbidden(f"Passwords are turned off here. Sign in with {settings.oidc_name}.")


def can_do_without_password(settings: Settings, user: User) -> bool:
    return settings.oidc_issuer is not None and user.voucher == settings.oidc_issuer


def set_two_steps(db: Session, by: Caller, *, needed: bool) -> None:
    if needed:
        if db.get_one(User, by.id).code_key is None:
            raise Conflict("Set up two-step sign-in for yourself first, under Account.")
        without = select(User.id).filter_by(code_key=None)
        credentials.revoke(db, credentials.SIGN_INS, Credential.user_id.in_(without))
    _store(db, needs_two_steps=needed)
    note(db, by, Action.SIGN_IN_RULES_SET, f"two steps {'required' if needed else 'optional'}")


def turn_passwords_off(db: Session, settings: Settings, by: Caller, own_secret: str) -> None:
    """Any other sign-in may have come from a password, so they all end."""
    if not can_do_without_password(settings, db.get_one(User, by.id)):
        raise Conflict("First use single sign-on yourself, so that you can’t be locked out.")
    ended = credentials.SIGN_INS | (Credential.kind == CredentialKind.RESET)
    credentials.revoke(db, ended, Credential.digest != credentials.digest_of(own_secret))
    _store(db, only_issuer=settings.oidc_issuer)
    note(db, by, Action.SIGN_IN_RULES_SET, "passwords off")


def turn_passwords_on(db: Session, by: Caller | None) -> None:
    _store(db, only_issuer=None)
    note(db, by, Action.SIGN_IN_RULES_SET, "passwords on")


def _store(db: Session, **rule: object) -> None:
    row = upsert(db, SignInRules).values({"number": 1, "needs_two_steps": False, **rule})
    db.execute(row.on_conflict_do_update(index_elements=["number"], set_=rule))
