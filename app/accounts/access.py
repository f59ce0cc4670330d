"""Who is asking, and which courses they may see. Tokens and launches are confined here."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from app.accounts.models import Course, Membership, Role, User
from app.accounts.permissions import Can, roles_that
from app.errors import Forbidden, NotFound

READ_ONLY = "This token is read-only."
_ROLE = select(Membership.role).filter_by(user_id=bindparam("user"), course_id=bindparam("course"))


@dataclass(frozen=True)
class Caller:
    id: int
    email: str
    is_admin: bool
    own_course_id: int
    """Where an upload goes unless it names a course."""
    read_only: bool = False
    only_course_id: int | None = None
    launched: tuple[int, ...] = ()
    """For a sign-in from an LMS, the courses that it was opened from."""

    @property
    def reach(self) -> tuple[int, ...]:
        """The only courses that exist for it. Empty where it is not confined."""
        return (self.only_course_id,) if self.only_course_id else self.launched

    @classmethod
    def of(
        cls,
        user: User,
        *,
        read_only: bool = False,
        only_course_id: int | None = None,
        launched: Sequence[int] = (),
    ) -> "Caller":
        is_admin = user.is_admin and not (read_only or only_course_id or launched)
        home = only_course_id or next(iter(launched), user.own_course_id)
        return cls(user.id, user.email, is_admin, home, read_only, only_course_id, (*launched,))


def visible_course_ids(caller: Caller) -> Select[int]:
    mine = select(Membership.course_id).where(Membership.user_id == caller.id)
    return mine.where(Membership.course_id.in_(caller.reach)) if caller.reach else mine


def role_with(caller: Caller, held: Role) -> Role:
    """A read-only token is a viewer, which also keeps it from the GETs that claim an answer."""
    return Role.VIEWER if caller.read_only else held


def role_in(db: Session, caller: Caller, course_id: int) -> Role | None:
    if caller.reach and course_id not in caller.reach:
        return None
    held = db.scalar(_ROLE, {"user": caller.id, "course": course_id})
    return None if held is None else role_with(caller, held)


def may(db: Session, caller: Caller, course_id: int, can: Can) -> bool:
    return role_in(db, caller, course_id) in roles_that(can)


def require(db: Session, caller: Caller, course_id: int, can: Can, thing: str) -> None:
    """An outsider is told that `thing` doesn't exist, a member that their role is too small."""
    role = role_in(db, caller, course_id)
    if role is None:
        raise NotFound(thing)
    if role not in roles_that(can):
        who = " or a ".join(roles_that(can))
        raise Forbidden(READ_ONLY if caller.read_only else f"Only the course’s {who} can do this.")


def require_admin(caller: Caller) -> None:
    if not caller.is_admin:
        raise Forbidden("Only an admin can do this.")


def has_whole_account(caller: Caller | None, user: User) -> bool:
    return caller is not None and caller.id == user.id and not caller.reach


def require_untied(caller: Caller) -> None:
    """For changes that would let a token outlast its revocation."""
    if caller.only_course_id is not None:
        raise Forbidden("A token that is tied to one course can’t do this.")


def require_whole_account(caller: Caller) -> None:
    """For what lies beyond a token's or a launch's course."""
    require_untied(caller)
    if caller.launched:
        raise Forbidden("You came in from your LMS. To do this, sign in to Markbound itself.")


def require_may_upload(db: Session, caller: Caller, course_id: int) -> None:
    """Owners upload, and so do admins, who gain no role in the course by it."""
    if not caller.is_admin or db.get(Course, course_id) is None:
        require(db, caller, course_id, Can.UPLOAD, "course")


def courses_owned_by(db: Session, caller: Caller) -> list[Course]:
    if caller.read_only:
        return []
    owned = visible_course_ids(caller).where(Membership.role == Role.OWNER)
    return list(db.scalars(select(Course).where(Course.id.in_(owned)).order_by(Course.id)))


def courses_to_upload_to(db: Session, caller: Caller) -> list[Course]:
    """The caller's own first. An admin also gets every other course that has an active owner."""
    owned = courses_owned_by(db, caller)
    if not caller.is_admin:
        return owned
    others = db.scalars(select(Course).where(Course.id.in_(led_course_ids())))
    return owned + sorted(set(others) - set(owned), key=lambda c: (c.name.casefold(), c.id))


def led_course_ids() -> Select[int]:
    """The courses that have an owner who can sign in."""
    owners = select(Membership.course_id).join(User, User.id == Membership.user_id)
    return owners.where(Membership.role == Role.OWNER, User.is_active)
