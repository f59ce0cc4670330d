"""Courses and their members over REST."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.accounts import courses, invitations, service
from app.accounts.access import courses_to_upload_to, role_in
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.models import Membership, Role
from app.accounts.permissions import Can
from app.db import writing
from app.web.addresses import public_link
from app.web.context import Db
from app.web.fields import Id, Listing, Name

router = APIRouter(prefix="/courses", tags=["courses"])


class CourseIn(BaseModel):
    name: Name


class CourseOut(BaseModel):
    id: Id
    name: str
    role: Role | None = Field(description="Yours. Null where you are an admin and not a member.")


class ListedCourse(CourseOut):
    owners: list[str]


class RoleIn(BaseModel):
    role: Role


class MemberIn(RoleIn):
    email: str = Field(max_length=service.MAX_EMAIL, examples=["grader@example.org"])


class MemberOut(BaseModel):
    id: Id
    email: str
    role: Role
    active: bool

    @classmethod
    def of(cls, member: Membership) -> "MemberOut":
        user = member.user
        return cls(id=user.id, email=user.email, role=member.role, active=user.is_active)


class AdmissionOut(BaseModel):
    status: Literal["added", "invited"]
    link: str | None = Field(
        default=None,
        description="To pass on to someone invited. It isn't stored, so a repeated call omits it.",
    )


class InvitationOut(BaseModel):
    id: Id
    email: str
    role: Role
    expires_at: datetime


@router.get("")
def list_courses(db: Db, caller: TokenHolder) -> Listing[ListedCourse]:
    """Your courses. An admin also gets the others that they may upload to."""
    roles = dict(courses.courses_of(db, caller))
    listed = dict.fromkeys([*roles, *courses_to_upload_to(db, caller)])
    owners = courses.owners_of(db, [course.id for course in listed])
    return Listing(
        items=[
            ListedCourse(id=c.id, name=c.name, role=roles.get(c), owners=owners[c.id])
            for c in listed
        ]
    )


@router.post("", status_code=201)
def create_course(db: Db, caller: TokenHolder, once: Once, body: CourseIn) -> CourseOut:
    """Make a course, with you as its owner."""

    def create() -> CourseOut:
        course = courses.create_course(db, caller, body.name)
        return CourseOut(id=course.id, name=course.name, role=Role.OWNER)

    return once.run(CourseOut, create)


@router.get("/{course_id}")
def get_course(db: Db, caller: TokenHolder, course_id: Id) -> CourseOut:
    """A course, and your role in it."""
    course = courses.course_for(db, caller, course_id)
    return CourseOut(id=course.id, name=course.name, role=role_in(db, caller, course.id))


@router.patch("/{course_id}")
def rename_course(db: Db, caller: TokenHolder, course_id: Id, body: CourseIn) -> CourseOut:
    """Rename a course."""
    with writing(db):
        course = courses.rename_course(db, caller, course_id, body.name)
    return CourseOut(id=course.id, name=course.name, role=Role.OWNER)


@router.get("/{course_id}/members")
def list_members(db: Db, caller: TokenHolder, course_id: Id) -> Listing[MemberOut]:
    """A course's members and their roles."""
    members = courses.members_of(db, courses.course_for(db, caller, course_id))
    return Listing(items=[MemberOut.of(member) for member in members])


@router.post("/{course_id}/members", status_code=201)
def add_member(
    request: Request, db: Db, caller: TokenHolder, once: Once, course_id: Id, body: MemberIn
) -> AdmissionOut:
    """Add someone who has a confirmed account, or invite anyone else."""
    path: str | None = None

    def add() -> AdmissionOut:
        nonlocal path
        path = invitations.add_or_invite(db, caller, course_id, body.email, body.role)
        return AdmissionOut(status="invited" if path else "added")

    status = once.run(AdmissionOut, add).status
    return AdmissionOut(status=status, link=public_link(request, path) if path else None)


@router.patch("/{course_id}/members/{user_id}")
def change_role(db: Db, caller: TokenHolder, course_id: Id, user_id: Id, body: RoleIn) -> MemberOut:
    """Change a member's role. The last owner can't be given another."""
    with writing(db):
        return MemberOut.of(courses.change_role(db, caller, course_id, user_id, body.role))


@router.delete("/{course_id}/members/{user_id}", status_code=204)
def remove_member(db: Db, caller: TokenHolder, course_id: Id, user_id: Id) -> None:
    """Remove a member, or leave. Their grades stay."""
    with writing(db):
        courses.remove_member(db, caller, course_id, user_id)


@router.get("/{course_id}/invitations")
def list_invitations(db: Db, caller: TokenHolder, course_id: Id) -> Listing[InvitationOut]:
    """The invitations that nobody has accepted yet."""
    courses.course_for(db, caller, course_id, Can.MANAGE_COURSE)
    waiting = invitations.open_invitations(db, course_id)
    return Listing(items=[InvitationOut.model_validate(i, from_attributes=True) for i in waiting])


@router.delete("/{course_id}/invitations/{invitation_id}", status_code=204)
def withdraw_invitation(db: Db, caller: TokenHolder, course_id: Id, invitation_id: Id) -> None:
    """Withdraw an invitation, so that its link stops working."""
    with writing(db):
        invitations.withdraw(db, caller, course_id, invitation_id)
