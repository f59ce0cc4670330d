"""Invitations: links that the inviter passes on by hand, so that no mail server is needed.

Whoever makes a link can also use it. So a link never opens an account that exists, and an account
made from a course owner's link is unconfirmed: nobody reaches it by naming its address.
"""

from datetime import timedelta

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from app.accounts import courses, credentials, rules, service
from app.accounts.access import Caller, require_admin
from app.accounts.models import Invitation, Role, User
from app.errors import Conflict, Forbidden, NotFound
from app.record.models import Action
from app.record.service import note
from app.settings import Settings
from app.tables import now

LIFETIME = timedelta(days=7)


def _open() -> Select[Invitation]:
    return select(Invitation).where(Invitation.expires_at > now()).order_by(Invitation.id)


def open_invitations(db: Session, course_id: int | None) -> list[Invitation]:
    """To a course; with None, the admins' invitations to the service alone."""
    return list(db.scalars(_open().filter_by(course_id=course_id)))


def invitations_for(db: Session, email: str) -> list[Invitation]:
    return list(db.scalars(_open().filter_by(email=email)))


def invite_user(db: Session, caller: Caller, email: str) -> str:
    """The path of a link that makes an account."""
    require_admin(caller)
    email = service.checked_email(email)
    if service.find_user(db, email):
        raise Conflict(f"{email} already has an account.")
    return _invite(db, caller, email, None, None)


def add_or_invite(
    db: Session, caller: Caller, course_id: int, email: str, role: Role
) -> str | None:
    """Add a confirmed account to a course at once. For anyone else, the path of a link."""
    courses.course_to_manage(db, caller, course_id)
    email = service.checked_email(email)
    user = service.find_user(db, email)
    if user and courses.membership_of(db, course_id, user.id):
        raise Conflict(f"{email} is already in this course.")
    if user and not user.is_active:
        raise Conflict(f"{email} is deactivated. An admin can reactivate the account.")
    if user is None or not user.is_confirmed:
        return _invite(db, caller, email, course_id, role)
    db.execute(delete(Invitation).filter_by(email=email, course_id=course_id))
    courses.admit(db, caller, course_id, user, role)
    return None


def _invite(
    db: Session, caller: Caller, email: str, course_id: int | None, role: Role | None
) -> str:
    db.execute(delete(Invitation).where(Invitation.expires_at <= now()))
    db.execute(delete(Invitation).filter_by(email=email, course_id=course_id))
    secret = credentials.new_secret()
    db.add(
        Invitation(
            digest=credentials.digest_of(secret),
            email=email,
            course_id=course_id,
            role=role,
            inviter_id=caller.id,
            by_admin=caller.is_admin,
            expires_at=now() + LIFETIME,
        )
    )
    note(db, caller, Action.INVITED, f"{email} as {role}" if role else email, course_id=course_id)
    return f"/invitations/{secret}"


def withdraw(db: Session, caller: Caller, course_id: int | None, invitation_id: int) -> None:
    if course_id is None:
        require_admin(caller)
    else:
        courses.course_to_manage(db, caller, course_id)
    chosen = delete(Invitation).filter_by(id=invitation_id, course_id=course_id)
    if (email := db.scalar(chosen.returning(Invitation.email))) is None:
        raise NotFound("invitation")
    note(db, caller, Action.INVITATION_WITHDRAWN, email, course_id=course_id)


def invitation_at(db: Session, secret: str) -> Invitation:
    invitation = db.scalar(_open().filter_by(digest=credentials.digest_of(secret)))
    if invitation is None:
        raise _spent()
    return invitation


def allows_password(db: Session, settings: Settings, invitation: Invitation) -> bool:
    """Where single sign-on can prove whose address it is, an owner's word is not taken for it."""
    return rules.allows_passwords(db, settings) and (
        invitation.by_admin or not settings.oidc_issuer
    )


def accept_as_new(db: Session, settings: Settings, secret: str, password: str) -> User:
    invitation = invitation_at(db, secret)
    if not allows_password(db, settings, invitation):
        raise Forbidden(f"Sign in with {settings.oidc_name} to accept this invitation.")
    way = f"invited by {invitation.inviter.email}"
    user = service.add_user(db, invitation.email, password, way=way)
    user.is_confirmed = invitation.by_admin
    accept(db, invitation, user)
    return user


def accept_as_member(db: Session, caller: Caller, secret: str) -> Invitation:
    invitation = invitation_at(db, secret)
    if invitation.email != caller.email:
        raise Forbidden(f"This invitation is for {invitation.email}. Sign in with that address.")
    accept(db, invitation, db.get_one(User, caller.id))
    return invitation


def accept(db: Session, invitation: Invitation, user: User) -> None:
    course_id, role = invitation.course_id, invitation.role
    if course_id is not None:
        courses.lock_course(db, course_id)
    inviter = invitation.inviter
    if not db.scalar(delete(Invitation).filter_by(id=invitation.id).returning(Invitation.id)):
        raise _spent()
    note(db, user, Action.INVITATION_ACCEPTED, f"from {inviter.email}", course_id=course_id)
    if course_id and role and not courses.membership_of(db, course_id, user.id):
        courses.admit(db, inviter, course_id, user, role)


def _spent() -> Forbidden:
    return Forbidden(
        "This invitation has been used, has expired or was withdrawn. "
        "Sign in if you have accepted it, or ask for a new one."
    )
