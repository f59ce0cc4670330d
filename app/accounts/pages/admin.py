"""Admins' pages for accounts."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from app.accounts import administration, invitations, rules, service, vouching
from app.accounts.auth import WITH_PASSWORDS, Admin
from app.accounts.pages import Typed
from app.db import writing
from app.web.addresses import public_link
from app.web.context import AppSettings, Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render
from app.web.paging import PageNumber, page_of

router = page_router()

Change = Literal[
    "make-admin",
    "remove-admin",
    "deactivate",
    "reactivate",
    "confirm",
    "free",
    "unlink",
    "lost-phone",
]
CHANGES = {
    "make-admin": (administration.grant_admin, "This account is now an admin’s."),
    "remove-admin": (administration.remove_admin, "This account is no longer an admin’s."),
    "deactivate": (administration.deactivate, "The account is deactivated."),
    "reactivate": (administration.reactivate, "The account works again."),
    "confirm": (administration.confirm_address, "The address is confirmed."),
    "free": (administration.free_address, "The address is free for a new account."),
    "unlink": (administration.unlink, "The next single sign-on with this address links again."),
    "lost-phone": (administration.turn_off_two_steps, "Their two-step sign-in is off."),
}


@router.get("/admin")
def users(
    request: Request,
    db: Db,
    _caller: Admin,
    search: Annotated[str, Query(max_length=service.MAX_EMAIL)] = "",
    page: PageNumber = 1,
) -> Response:
    found = administration.users_matching(db, search)
    shown = page_of(len(found), page)
    return render(
        request,
        "accounts/admin.html",
        users=[found[position] for position in shown.positions],
        page=shown,
        search=search,
        invitations=invitations.open_invitations(db, None),
    )


@router.post("/admin/invitations")
def invite(request: Request, db: Db, caller: Admin, email: Typed) -> Response:
    with writing(db):
        path = invitations.invite_user(db, caller, email)
    return render(
        request,
        "accounts/_invite.html",
        course=None,
        invitations=invitations.open_invitations(db, None),
        link=public_link(request, path),
        email=email,
    )


@router.post("/admin/invitations/{invitation_id}/withdraw")
def withdraw(request: Request, db: Db, caller: Admin, invitation_id: Id) -> Response:
    with writing(db):
        invitations.withdraw(db, caller, None, invitation_id)
    return redirect(request, "/admin", "The invitation no longer works.")


@router.get("/admin/users/{user_id}")
def user_page(
    request: Request, db: Db, settings: AppSettings, caller: Admin, user_id: Id
) -> Response:
    user = administration.user_for(db, caller, user_id)
    return render(
        request,
        "accounts/user.html",
        user=user,
        allows_passwords=rules.allows_passwords(db, settings),
        has_lapsed=vouching.has_lapsed(settings, user),
        browsers=service.own_browsers(db, user),
        is_linked=administration.is_linked(db, user.id),
        ownerless=administration.ownerless_courses_of(db, user),
    )


@router.post("/admin/users/{user_id}/reset-link", dependencies=WITH_PASSWORDS)
def reset_link(request: Request, db: Db, caller: Admin, user_id: Id) -> Response:
    with writing(db):
        user = administration.user_for(db, caller, user_id)
        path = administration.reset_link(db, caller, user)
    browsers, link = service.own_browsers(db, user), public_link(request, path)
    return render(request, "accounts/_reset_link.html", user=user, browsers=browsers, link=link)


@router.post("/admin/users/{user_id}/{change}")
def change_user(request: Request, db: Db, caller: Admin, user_id: Id, change: Change) -> Response:
    apply, notice = CHANGES[change]
    with writing(db):
        apply(db, caller, administration.user_for(db, caller, user_id))
    stepped_down = user_id == caller.id and change == "remove-admin"
    return redirect(request, "/" if stepped_down else f"/admin/users/{user_id}", notice)


@router.post("/admin/courses/{course_id}/owner")
def hand_over(request: Request, db: Db, caller: Admin, course_id: Id, email: Typed) -> Response:
    with writing(db):
        administration.hand_over(db, caller, course_id, email)
    return redirect(request, "/admin", "The course has a new owner.")
