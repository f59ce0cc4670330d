"""Accounts and passwords."""

import re
from functools import cache
from threading import BoundedSemaphore, Lock

from pwdlib import PasswordHash
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import credentials, guesses
from app.accounts.models import Course, Credential, CredentialKind, Membership, Role, User
from app.db import stop_reading, upsert, writing
from app.errors import Conflict, Forbidden, Invalid
from app.record.models import Action
from app.record.service import Actor, note

MIN_PASSWORD, MAX_PASSWORD = 8, 1000
MIN_GUESSES = 10**8
"""As many as eight random characters take, by zxcvbn's estimate."""
MAX_EMAIL = 254
BROWSERS_NAMED = 3

passwords = PasswordHash.recommended()
# Each check takes 64 MB, and anyone can ask for one.
_checking = BoundedSemaphore(4)
# zxcvbn keeps each call's own words in a global.
_estimating = Lock()


class Deactivated(Forbidden):
    def __init__(self) -> None:
        super().__init__("This account has been deactivated. An admin can reactivate it.")


def folded(email: str) -> str:
    return email.strip().lower()


def checked_email(email: str) -> str:
    email = folded(email)
    if len(email) > MAX_EMAIL or not (
        email.isprintable() and re.fullmatch(r"[^@\s]+@[^@\s]+", email)
    ):
        raise Invalid("That doesn’t look like an email address.")
    return email


def find_user(db: Session, email: str) -> User | None:
    query = select(User).where(User.email == folded(email))
    return db.scalar(query.execution_options(populate_existing=True))


def known_user(db: Session, email: str) -> User:
    if (user := find_user(db, email)) is None:
        raise Invalid(f"{email} has no account.")
    return user


def require_good_password(password: str, email: str) -> None:
    # Its lists take 15 MB, and are needed only when a password is chosen.
    from zxcvbn import zxcvbn

    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise Invalid(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD:,} characters.")
    own_words = ["markbound", email, *email.split("@"), *re.findall(r"\w+", email)]
    with _estimating:
        # Its time grows faster than the length.
        needed = zxcvbn(password[:40], own_words)["guesses"]
    if needed < MIN_GUESSES:
        raise Invalid(
            "That password is common or easy to guess. Try three or four unrelated words."
        )


def _hashed(password: str, email: str) -> str:
    require_good_password(password, email)
    return passwords.hash(password)


def new_own_course(db: Session, email: str) -> Course:
    course = Course(name=f"{email.partition('@')[0]}’s course")
    db.add(course)
    db.flush()
    return course


def add_user(
    db: Session, email: str, password: str | None, *, admin: bool = False, way: str = ""
) -> User:
    """An account with a course of its own. `way` is how its holder made it, if they did."""
    email = checked_email(email)
    password_hash = None if password is None else _hashed(password, email)
    course = new_own_course(db, email)
    user: User | None = db.scalar(
        upsert(db, User)
        .values(email=email, password_hash=password_hash, is_admin=admin, own_course_id=course.id)
        .on_conflict_do_nothing()
        .returning(User)
    )
    if user is None:
        raise Conflict(f"{email} already has an account.")
    db.add(Membership(user_id=user.id, course_id=course.id, role=Role.OWNER))
    detail = ", ".join(filter(None, [email, "admin" if admin else "", way]))
    note(db, user if way else None, Action.ACCOUNT_CREATED, detail)
    return user


@cache
def _decoy_hash() -> str:
    return passwords.hash(credentials.new_secret())


def check_password(db: Session, email: str, password: str, source: guesses.Source) -> User | None:
    """The account, if the password is its own. Call outside `writing`: a miss must be kept."""
    stop_reading(db)
    with _checking:
        with writing(db):
            limits = guesses.limits_for(db, folded(email), source)
            guesses.count(db, limits)
            user = find_user(db, email)
        # An unknown address takes as long as a known one, so timing doesn't tell which it is.
        if not passwords.verify(password, (user and user.password_hash) or _decoy_hash()):
            return None
        with writing(db):
            guesses.take_back(db, limits)
    return user


def set_password(db: Session, by: Actor | None, user: User, password: str) -> None:
    """Ends all that the old one could have made: sign-ins, tokens and known browsers."""
    user.password_hash = _hashed(password, user.email)
    db.flush()
    credentials.revoke(
        db, Credential.user_id == user.id, Credential.kind != CredentialKind.RECOVERY
    )
    guesses.forget(db, user.email)
    note(db, by, Action.PASSWORD_CHANGED, user.email)


def user_to_reset(db: Session, secret: str, source: guesses.Source) -> tuple[User, bool]:
    """Whose link it is, and whether it opens here.

    An admin has seen the link that they made, so it also takes the holder's browser or code.
    """
    link = credentials.find(db, CredentialKind.RESET, secret)
    user = _holder(link)
    is_from_server = link is not None and link.issuer_id is None
    return user, bool(
        is_from_server or user.code_key or guesses.is_own_browser(db, user.id, source)
    )


def own_browsers(db: Session, user: User) -> list[Credential]:
    """The latest few in which an admin's reset link would open."""
    return credentials.held_by(db, CredentialKind.BROWSER, user.id)[::-1][:BROWSERS_NAMED]


def reset_password(db: Session, secret: str, password: str) -> User:
    user = _holder(credentials.spend(db, CredentialKind.RESET, secret))
    set_password(db, user, user, password)
    return user


def _holder(link: Credential | None) -> User:
    if link is None or link.user is None:
        raise Forbidden("This link has been used or has expired. Ask an admin for a new one.")
    return link.user


def needs_admin(db: Session) -> bool:
    return db.scalar(select(User.id).where(User.is_admin).limit(1)) is None


def new_setup_secret(db: Session) -> str | None:
    """The secret of a link that creates the first admin; None once there is one."""
    return credentials.issue(db, CredentialKind.SETUP, None) if needs_admin(db) else None


def check_setup_secret(db: Session, secret: str) -> None:
    if not (needs_admin(db) and credentials.find(db, CredentialKind.SETUP, secret)):
        raise _spent_link()


def create_first_admin(db: Session, secret: str, email: str, password: str) -> User:
    check_setup_secret(db, secret)
    # Each start of the server prints a link. Of several used at once, only one finds any left.
    if not credentials.revoke(db, Credential.kind == CredentialKind.SETUP):
        raise _spent_link()
    return add_user(db, email, password, admin=True, way="by the first-visit link")


def _spent_link() -> Forbidden:
    return Forbidden(
        "This link has been used or has expired. Sign in, or, if there is no admin yet, "
        "restart the server for a new link."
    )
