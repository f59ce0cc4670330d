"""Courses and their members. Inside `writing`, a look-up also locks the course."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, contains_eager

from app.accounts import service
from app.accounts.access import (
    Caller,
    led_course_ids,
    require,
    require_untied,
    require_whole_account,
    role_with,
    visible_course_ids,
)
from app.accounts.models import Course, Invitation, Membership, Role, User
from app.accounts.permissions import Can
from app.db import is_writing
from app.errors import Conflict, NotFound
from app.record.models import Action
from app.record.service import Actor, note


def lock_course(db: Session, course_id: int) -> Course:
    lock = {"key_share": True} if is_writing(db) else None
    course = db.get(Course, course_id, populate_existing=True, with_for_update=lock)
    if course is None:
        raise NotFound("course")
    return course


def course_for(db: Session, caller: Caller, course_id: int, need: Can = Can.READ) -> Course:
    course = lock_course(db, course_id)
    require(db, caller, course_id, need, "course")
    return course


def course_to_manage(
    db: Session, caller: Caller, course_id: int, need: Can = Can.MANAGE_COURSE
) -> Course:
    """For changing who is in it."""
    course = course_for(db, caller, course_id, need)
    require_untied(caller)
    return course


def courses_of(db: Session, caller: Caller) -> list[tuple[Course, Role]]:
    mine = visible_course_ids(caller).with_only_columns(Course, Membership.role)
    rows = db.execute(mine.where(Course.id == Membership.course_id).order_by(Course.id))
    return [(course, role_with(caller, role)) for course, role in rows]


def course_names(db: Session) -> dict[int | None, str]:
    return dict(db.execute(select(Course.id, Course.name)).all())


def owners_of(db: Session, course_ids: Iterable[int]) -> dict[int, list[str]]:
    """Their addresses by course id, which tell apart two teachers' courses of one name."""
    owners = led_course_ids().where(Membership.course_id.in_(course_ids)).order_by(User.id)
    addresses = defaultdict(list)
    for course_id, email in db.execute(owners.with_only_columns(Membership.course_id, User.email)):
        addresses[course_id].append(email)
    return addresses


def create_course(db: Session, caller: Caller, name: str) -> Course:
    require_whole_account(caller)
    course = Course(name=name)
    db.add(course)
    db.flush()
    db.add(Membership(user_id=caller.id, course_id=course.id, role=Role.OWNER))
    note(db, caller, Action.COURSE_CREATED, name, course_id=course.id)
    return course


def rename_course(db: Session, caller: Caller, course_id: int, name: str) -> Course:
    course = course_for(db, caller, course_id, Can.MANAGE_COURSE)
    if name != course.name:
        note(db, caller, Action.COURSE_RENAMED, f"{course.name} to {name}", course_id=course.id)
        course.name = name
    return course


def members_of(db: Session, course: Course) -> list[Membership]:
    members = select(Membership).join(Membership.user).options(contains_eager(Membership.user))
    found = db.scalars(members.where(Membership.course_id == course.id))
    return sorted(found, key=lambda member: member.user.email)


def membership_of(db: Session, course_id: int, user_id: int) -> Membership | None:
    return db.get(Membership, (user_id, course_id), populate_existing=True)


def admit(db: Session, by: Actor, course_id: int, user: User, role: Role) -> None:
    db.add(Membership(user_id=user.id, course_id=course_id, role=role))
    note(db, by, Action.MEMBER_ADDED, f"{user.email} as {role}", course_id=course_id)


def change_role(
    db: Session, caller: Caller, course_id: int, user_id: int, role: Role
) -> Membership:
    member = _member(db, course_to_manage(db, caller, course_id), user_id)
    set_role(db, caller, course_id, member.user, role)
    return member


def remove_member(db: Session, caller: Caller, course_id: int, user_id: int) -> None:
    """Owners remove anyone, and anyone may leave. The marks that they gave stay."""
    need = Can.READ if user_id == caller.id else Can.MANAGE_COURSE
    member = _member(db, course_to_manage(db, caller, course_id, need), user_id)
    set_role(db, caller, course_id, member.user, None)


def set_role(db: Session, by: Actor, course_id: int, user: User, role: Role | None) -> None:
    """None removes them. Whoever calls this has locked the course, and checked that `by` may."""
    if (member := membership_of(db, course_id, user.id)) is None:
        if role:
            admit(db, by, course_id, user, role)
    elif role is None:
        _step_down(db, member)
        note(db, by, Action.MEMBER_REMOVED, user.email, course_id=course_id)
        db.delete(member)
    elif role is not member.role:
        _step_down(db, member)
        detail = f"{user.email} from {member.role} to {role}"
        note(db, by, Action.ROLE_CHANGED, detail, course_id=course_id)
        member.role = role


def _member(db: Session, course: Course, user_id: int) -> Membership:
    if (member := membership_of(db, course.id, user_id)) is None:
        raise NotFound("member")
    return member


def _step_down(db: Session, member: Membership) -> None:
    if member.role is not Role.OWNER:
        return
    user, course_id = member.user, member.course_id
    others = led_course_ids().where(Membership.course_id == course_id, User.id != user.id)
    if db.scalar(others.limit(1)) is None:
        raise Conflict("A course needs an owner. Make someone else an owner first.")
    # Or they could come back by a link that they made earlier.
    db.execute(delete(Invitation).filter_by(course_id=course_id, inviter_id=user.id))
    if user.own_course_id == course_id:
        user.own_course_id = service.new_own_course(db, user.email).id
        db.add(Membership(user_id=user.id, course_id=user.own_course_id, role=Role.OWNER))
