"""What admins do to accounts."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts import courses, credentials, guesses, second_step, service, vouching
from app.accounts.access import Caller, led_course_ids
from app.accounts.models import (
    LMS_ISSUER,
    Course,
    Credential,
    CredentialKind,
    Identity,
    Invitation,
    Membership,
    Role,
    User,
)
from app.db import is_writing
from app.errors import Conflict, Forbidden, Invalid, NotFound
from app.record.models import Action
from app.record.service import note


def users_matching(db: Session, search: str) -> list[User]:
    found = select(User).where(User.email.contains(service.folded(search), autoescape=True))
    return sorted(db.scalars(found), key=lambda user: (not user.is_active, user.email))


def _admin_ids(db: Session) -> list[int]:
    """Inside `writing` this locks them, so that two admins can't remove each other at once."""
    admins = select(User.id).where(User.is_admin, User.is_active).order_by(User.id)
    return list(db.scalars(admins.with_for_update(key_share=True) if is_writing(db) else admins))


def _require_admin_still(db: Session, caller: Caller) -> None:
    if not caller.is_admin or caller.id not in _admin_ids(db):
        raise Forbidden("Only an admin can do this.")


def user_for(db: Session, caller: Caller, user_id: int) -> User:
    _require_admin_still(db, caller)
    if (user := db.get(User, user_id, populate_existing=True)) is None:
        raise NotFound("account")
    return user


def _keep_an_admin(db: Session, leaving: User) -> None:
    if _admin_ids(db) == [leaving.id]:
        raise Conflict("This is the only admin. Make someone else an admin first.")


def _require_usable(user: User) -> None:
    if not user.is_active:
        raise Conflict(f"{user.email} is deactivated. Reactivate the account first.")
    if not user.is_confirmed:
        raise Conflict(f"First confirm that {user.email} is this person’s own address.")


def grant_admin(db: Session, by: Caller | None, user: User) -> None:
    _require_usable(user)
    if not user.is_admin:
        user.is_admin = True
        note(db, by, Action.ADMIN_GRANTED, user.email)


def remove_admin(db: Session, by: Caller, user: User) -> None:
    _keep_an_admin(db, user)
    if user.is_admin:
        user.is_admin = False
        credentials.revoke(db, Credential.issuer_id == user.id)
        db.execute(delete(Invitation).filter_by(inviter_id=user.id, by_admin=True))
        note(db, by, Action.ADMIN_REMOVED, user.email)


def deactivate(db: Session, by: Caller, user: User) -> None:
    """Its marks and courses stay. Its sign-ins, tokens and the links that it made end for good."""
    _keep_an_admin(db, user)
    if user.is_active:
        user.is_active = False
        db.flush()
        credentials.revoke_all_of(db, user.id)
        db.execute(delete(Invitation).filter_by(inviter_id=user.id))
        note(db, by, Action.DEACTIVATED, user.email)


def reactivate(db: Session, by: Caller | None, user: User) -> None:
    if user.is_former:
        raise Conflict("This account’s address was freed, so it can’t be used again.")
    if not user.is_active:
        user.is_active = True
        note(db, by, Action.REACTIVATED, user.email)


def confirm_address(db: Session, by: Caller | None, user: User) -> None:
    if not user.is_confirmed:
        user.is_confirmed = True
        note(db, by, Action.ADDRESS_CONFIRMED, user.email)


def free_address(db: Session, by: Caller, user: User) -> None:
    """Let the address's rightful or next holder have a new account, with nothing of this one's."""
    if user.is_active:
        raise Conflict("Deactivate the account first.")
    if user.is_former:
        return
    former = f"{user.email} (former account {user.id})"
    note(db, by, Action.ADDRESS_FREED, former)
    user.email = former
    unlink(db, by, user)


def issuers_of(db: Session, user_id: int) -> list[str]:
    return list(db.scalars(select(Identity.issuer).filter_by(user_id=user_id)))


def is_linked(db: Session, user_id: int) -> bool:
    return bool(issuers_of(db, user_id))


def has_single_sign_on(db: Session, user_id: int) -> bool:
    return not all(issuer.startswith(LMS_ISSUER) for issuer in issuers_of(db, user_id))


def has_own_way_in(db: Session, user: User) -> bool:
    """Other than from an LMS."""
    return user.password_hash is not None or has_single_sign_on(db, user.id)


def unlink(db: Session, by: Caller, user: User) -> None:
    if is_linked(db, user.id):
        db.execute(delete(Identity).filter_by(user_id=user.id))
        vouching.release(user)
        if user.id != by.id:
            credentials.revoke(db, credentials.SIGN_INS, Credential.user_id == user.id)
        note(db, by, Action.SSO_UNLINKED, user.email)


def turn_off_two_steps(db: Session, by: Caller, user: User) -> None:
    """For a lost phone. The admin gains nothing by it: a reset link then needs the own browser."""
    if user.id == by.id:
        raise Conflict("Change your own two-step sign-in under Account.")
    second_step.turn_off(db, by, user)


def reset_link(db: Session, by: Caller | None, user: User) -> str:
    """The path of a link that sets a new password. It replaces any earlier one."""
    _require_usable(user)
    credentials.revoke(db, Credential.user_id == user.id, Credential.kind == CredentialKind.RESET)
    note(db, by, Action.RESET_LINK_MADE, user.email)
    secret = credentials.issue(db, CredentialKind.RESET, user.id, issuer_id=by.id if by else None)
    return f"/reset/{secret}"


def recover(db: Session, user: User, password: str | None, *, admin: bool) -> None:
    """From the command line, which whoever holds the database can use anyway."""
    reactivate(db, None, user)
    vouching.release(user)
    guesses.forget(db, user.email)
    if password is not None:
        service.set_password(db, None, user, password)
    if admin:
        confirm_address(db, None, user)
        grant_admin(db, None, user)


def ownerless_courses_of(db: Session, user: User) -> list[Course]:
    theirs = [course.id for course, _ in courses.courses_of(db, Caller.of(user))]
    left = select(Course).where(Course.id.in_(theirs), Course.id.not_in(led_course_ids()))
    return list(db.scalars(left.order_by(Course.id)))


def hand_over(db: Session, caller: Caller, course_id: int, email: str) -> None:
    """Name an owner for a course whose owners are all deactivated, and for no other."""
    _require_admin_still(db, caller)
    courses.lock_course(db, course_id)
    if db.scalar(led_course_ids().where(Membership.course_id == course_id).limit(1)):
        raise Invalid("This course has an owner, who decides who is in it.")
    _require_usable(user := service.known_user(db, email))
    if member := courses.membership_of(db, course_id, user.id):
        db.delete(member)
        db.flush()
    courses.admit(db, caller, course_id, user, Role.OWNER)
