"""Two-step sign-in: codes from an authenticator app (RFC 6238), and recovery codes."""

import hmac
import re
import unicodedata

import pyotp
from sqlalchemy import update
from sqlalchemy.orm import Session

from app.accounts import credentials, guesses
from app.accounts.models import Credential, CredentialKind, User
from app.db import writing
from app.errors import Conflict, Invalid
from app.record.models import Action
from app.record.service import Actor, note
from app.tables import now

RECOVERY_CODES, RECOVERY_LETTERS = 10, 16
WRONG = "That code isn’t right. Type the one that the app shows now, and check the phone’s clock."


def offered_key(db: Session, sign_in: Credential) -> str:
    """The same each time, so that a page that is reloaded after the scan still works."""
    if sign_in.offered_key is None:
        with writing(db):
            sign_in.offered_key = pyotp.random_base32()
    return sign_in.offered_key


def address_for_app(key: str, email: str) -> str:
    return pyotp.TOTP(key).provisioning_uri(email, issuer_name="Markbound")


def _tidied(typed: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed)).upper()


def _step_of(key: str, code: str) -> int | None:
    """One step early or late will do, for clocks that differ and people who type slowly."""
    app = pyotp.TOTP(key)
    present = app.timecode(now())
    for step in (present + 1, present, present - 1):
        if hmac.compare_digest(app.generate_otp(step).encode(), code.encode()):
            return step
    return None


def confirmed_step(sign_in: Credential, typed: str) -> int:
    """Of a code that shows that the app has the offered key."""
    if sign_in.offered_key is None:
        raise Conflict("This page is out of date. Reload it, and scan the new picture.")
    if (step := _step_of(sign_in.offered_key, _tidied(typed))) is None:
        raise Invalid(WRONG)
    return step


def turn_on(db: Session, user: User, sign_in: Credential, step: int) -> list[str]:
    """The new recovery codes. Any earlier app and codes, and the other sign-ins, end."""
    unchanged = update(User).filter_by(id=user.id, code_key=user.code_key)
    keyed = unchanged.values(code_key=sign_in.offered_key, code_step=step)
    if not db.scalar(keyed.returning(User.id)):
        raise Conflict("Two-step sign-in has just been changed elsewhere. Reload the page.")
    sign_in.offered_key = None
    _revoke_codes_and_sign_ins(db, user, sign_in)
    note(db, user, Action.TWO_STEP_ON, user.email)
    return _issue_recovery_codes(db, user)


def renew_recovery_codes(db: Session, user: User) -> list[str]:
    credentials.revoke(
        db, Credential.user_id == user.id, Credential.kind == CredentialKind.RECOVERY
    )
    note(db, user, Action.TWO_STEP_ON, f"{user.email}, with new recovery codes")
    return _issue_recovery_codes(db, user)


def _issue_recovery_codes(db: Session, user: User) -> list[str]:
    codes = [pyotp.random_base32()[:RECOVERY_LETTERS] for _ in range(RECOVERY_CODES)]
    for code in codes:
        credentials.issue(db, CredentialKind.RECOVERY, user.id, secret=f"{user.id} {code}")
    return ["-".join(re.findall("....", code)) for code in codes]


def turn_off(db: Session, by: Actor | None, user: User, kept: Credential | None = None) -> None:
    """A lost phone may be signed in, so every sign-in but `kept` ends."""
    if user.code_key:
        user.code_key = user.code_step = None
        _revoke_codes_and_sign_ins(db, user, kept)
        guesses.forget(db, user.email)
        note(db, by, Action.TWO_STEP_OFF, user.email)


def _revoke_codes_and_sign_ins(db: Session, user: User, kept: Credential | None) -> None:
    which = credentials.SIGN_INS | (Credential.kind == CredentialKind.RECOVERY)
    others = Credential.id != (kept.id if kept else 0)
    credentials.revoke(db, Credential.user_id == user.id, which, others)


def codes_left(db: Session, user: User) -> int:
    return len(credentials.held_by(db, CredentialKind.RECOVERY, user.id))


def spend_code(db: Session, user: User, typed: str) -> str:
    """Refuse any but an unused code. A recovery code gives a notice for the next page.

    Call outside `writing`: a miss must be kept.
    """
    if user.code_key is None:
        raise Conflict("Two-step sign-in is off for this account. Reload the page.")
    code = _tidied(typed)
    if not code.isdecimal():
        return _spend_recovery_code(db, user, code)
    with writing(db):
        counted = guesses.count_code(db, user.email)
    if (step := _step_of(user.code_key, code)) is None:
        raise Invalid(WRONG)
    with writing(db):
        guesses.take_back(db, counted)
        earlier = update(User).filter_by(id=user.id).where(User.code_step < step)
        is_fresh = db.scalar(earlier.values(code_step=step).returning(User.id))
    if not is_fresh:
        raise Invalid("That code has been used. Wait for the app to show the next one.")
    return ""


def _spend_recovery_code(db: Session, user: User, code: str) -> str:
    """Nobody can guess 80 bits, so these work even when the app's codes are locked."""
    code = code.translate(str.maketrans("018", "OIB"))
    with writing(db):
        if not credentials.spend(db, CredentialKind.RECOVERY, f"{user.id} {code}"):
            raise Invalid("That is neither the app’s 6-digit code nor an unused recovery code.")
        note(db, user, Action.RECOVERY_CODE_USED, user.email)
        left = codes_left(db, user)
    return f"Recovery codes left: {left}. Under Account, you can set up a new phone or make more."
