"""Which account a teacher's launch opens, and the role that the platform gives it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import courses, service
from app.accounts.models import Identity, Role, User
from app.db import upsert
from app.errors import Conflict, Forbidden
from app.lti.launches import Visit
from app.lti.messages import Person
from app.lti.models import LmsCourse, Staff
from app.record.models import Action
from app.record.service import note


class _ByPlatform(NamedTuple):
    """Who changed a role, for the record."""

    email: str
    id: None = None


def account_of(db: Session, visit: Visit) -> User | None:
    """An email address never finds one, since a platform's users can often type their own."""
    known = {"issuer": visit.platform.realm, "subject": visit.launch.sub}
    user = db.scalar(select(User).join(Identity).filter_by(**known))
    if user and not user.is_active:
        raise service.Deactivated
    return user


def require_staff(visit: Visit) -> Role:
    if (role := visit.launch.person.staff_role) is None:
        raise Forbidden("Only the course’s teachers, assistants and students can open Markbound.")
    return role


def new_account(db: Session, visit: Visit, typed_email: str) -> None:
    require_staff(visit)
    email = visit.launch.email or typed_email
    user = service.add_user(db, email, None, way=f"from {visit.platform.name}")
    user.is_confirmed = False
    connect(db, visit, user)


def connect(db: Session, visit: Visit, user: User) -> None:
    """Call only for someone who has shown that the account is theirs."""
    require_staff(visit)
    identity = upsert(db, Identity).values(
        issuer=visit.platform.realm, subject=visit.launch.sub, user_id=user.id
    )
    if not db.scalar(identity.on_conflict_do_nothing().returning(Identity.user_id)):
        raise Conflict(
            f"{user.email} is already connected to someone at {visit.platform.name}. "
            "An admin can unlink it."
        )
    note(db, user, Action.SSO_LINKED, f"{user.email} at {visit.platform.name}")


def follow_launch(db: Session, lms_course: LmsCourse, person: Person, user: User | None) -> None:
    """`user` is None for someone who is not staff, though they may have been."""
    staff = select(Staff).filter_by(lms_course_id=lms_course.id)
    if user is None or person.staff_role is None:
        for former in db.scalars(staff.filter_by(subject=person.subject)).all():
            _give(db, lms_course, former, None)
        return
    courses.lock_course(db, lms_course.course_id)
    held = db.scalar(staff.filter_by(user_id=user.id))
    held = held or Staff(lms_course_id=lms_course.id, user_id=user.id)
    held.subject = person.subject
    _give(db, lms_course, held, person.staff_role)


def follow_roster(db: Session, lms_course: LmsCourse, people: Sequence[Person]) -> None:
    listed = {person.subject: person for person in people}
    courses.lock_course(db, lms_course.course_id)
    for held in db.scalars(select(Staff).filter_by(lms_course_id=lms_course.id)).all():
        person = listed.get(held.subject)
        role = person.staff_role if person else None
        # A roster can tell roles less finely than a launch, so it only ever takes rights away.
        if held.was_listed and role not in (held.role, Role.OWNER):
            _give(db, lms_course, held, role)
        elif role:
            held.was_listed = True


def _give(db: Session, lms_course: LmsCourse, held: Staff, role: Role | None) -> None:
    """The account gets the highest of its roles in the platforms' courses that share this one."""
    course_id, user = lms_course.course_id, db.get_one(User, held.user_id)
    courses.lock_course(db, course_id)
    if role is None:
        db.delete(held)
    else:
        held.role = role
        db.add(held)
    everywhere = select(Staff.role).filter_by(user_id=user.id).join(LmsCourse)
    roles = db.scalars(everywhere.filter_by(course_id=course_id))
    highest = max(roles, key=list(Role).index, default=None)
    # A course's last owner stays one.
    with suppress(Conflict):
        courses.set_role(db, _ByPlatform(lms_course.platform.name), course_id, user, highest)
