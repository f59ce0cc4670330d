"""Courses, and who is in them."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts import courses, invitations
from app.accounts.access import may
from app.accounts.auth import SignedIn
from app.accounts.models import Role
from app.accounts.pages import Typed
from app.accounts.permissions import Can
from app.db import writing
from app.web.addresses import public_link
from app.web.context import Db
from app.web.fields import Id, Name
from app.web.pages import page_router, redirect, render

router = page_router()

CourseName = Annotated[Name, Form()]
ChosenRole = Annotated[Role, Form()]


@router.get("/courses")
def course_list(request: Request, db: Db, caller: SignedIn) -> Response:
    return render(request, "accounts/courses.html", courses=courses.courses_of(db, caller))


@router.post("/courses")
def create(request: Request, db: Db, caller: SignedIn, name: CourseName) -> Response:
    with writing(db):
        course = courses.create_course(db, caller, name)
    return redirect(request, f"/courses/{course.id}", "The course is ready.")


@router.get("/courses/{course_id}")
def course_page(request: Request, db: Db, caller: SignedIn, course_id: Id) -> Response:
    course = courses.course_for(db, caller, course_id)
    is_owner = may(db, caller, course.id, Can.MANAGE_COURSE)
    return render(
        request,
        "accounts/course.html",
        course=course,
        is_owner=is_owner,
        members=courses.members_of(db, course),
        invitations=invitations.open_invitations(db, course.id) if is_owner else [],
    )


@router.post("/courses/{course_id}/name")
def rename(request: Request, db: Db, caller: SignedIn, course_id: Id, name: CourseName) -> Response:
    with writing(db):
        courses.rename_course(db, caller, course_id, name)
    return redirect(request, f"/courses/{course_id}", "The name is saved.")


@router.post("/courses/{course_id}/members")
def add_member(
    request: Request, db: Db, caller: SignedIn, course_id: Id, email: Typed, role: ChosenRole
) -> Response:
    with writing(db):
        path = invitations.add_or_invite(db, caller, course_id, email, role)
    if path is None:
        return redirect(request, f"/courses/{course_id}", f"{email.strip()} is now in the course.")
    return render(
        request,
        "accounts/_invite.html",
        course=courses.course_for(db, caller, course_id),
        invitations=invitations.open_invitations(db, course_id),
        link=public_link(request, path),
        email=email,
    )


@router.post("/courses/{course_id}/members/{user_id}/role")
def change_role(
    request: Request, db: Db, caller: SignedIn, course_id: Id, user_id: Id, role: ChosenRole
) -> Response:
    with writing(db):
        courses.change_role(db, caller, course_id, user_id, role)
    return redirect(request, f"/courses/{course_id}", "The role is saved.")


@router.post("/courses/{course_id}/members/{user_id}/remove")
def remove_member(
    request: Request, db: Db, caller: SignedIn, course_id: Id, user_id: Id
) -> Response:
    with writing(db):
        courses.remove_member(db, caller, course_id, user_id)
    if user_id == caller.id:
        return redirect(request, "/courses", "You have left the course.")
    return redirect(request, f"/courses/{course_id}", "They are no longer in the course.")


@router.post("/courses/{course_id}/invitations/{invitation_id}/withdraw")
def withdraw(
    request: Request, db: Db, caller: SignedIn, course_id: Id, invitation_id: Id
) -> Response:
    with writing(db):
        invitations.withdraw(db, caller, course_id, invitation_id)
    return redirect(request, f"/courses/{course_id}", "The invitation no longer works.")
