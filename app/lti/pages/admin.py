"""Admins' pages for platforms and keys."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts.auth import Admin
from app.db import writing
from app.lti import keys, platforms, registration
from app.lti.pages import tool_at
from app.web.addresses import public_link
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

HOME = "/admin/platforms"
Typed = Annotated[platforms.Details, Form()]

router = page_router()


@router.get(HOME)
def platform_list(request: Request, db: Db, _caller: Admin) -> Response:
    return render(
        request, "lti/platforms.html", platforms=platforms.all_platforms(db), tool=tool_at(request)
    )


@router.post(HOME)
def add(request: Request, db: Db, caller: Admin, details: Typed) -> Response:
    with writing(db):
        platforms.save(db, caller, details)
    return redirect(request, HOME, "The platform is registered.")


@router.post(f"{HOME}/address")
def new_address(request: Request, db: Db, caller: Admin) -> Response:
    with writing(db):
        path = registration.new_link(db, caller)
    return render(request, "lti/_address.html", link=public_link(request, path))


@router.post(f"{HOME}/rotate")
def rotate(request: Request, db: Db, caller: Admin) -> Response:
    with writing(db):
        keys.rotate(db, caller)
    return redirect(request, HOME, "The next key is in use, and the old one is gone.")


@router.post(f"{HOME}/{{platform_id}}")
def change(request: Request, db: Db, caller: Admin, platform_id: Id, details: Typed) -> Response:
    with writing(db):
        platforms.save(db, caller, details, platforms.platform_for(db, platform_id))
    return redirect(request, HOME, "The changes are saved.")


@router.post(f"{HOME}/{{platform_id}}/remove")
def remove(request: Request, db: Db, caller: Admin, platform_id: Id) -> Response:
    with writing(db):
        platforms.remove(db, caller, platforms.platform_for(db, platform_id))
    return redirect(request, HOME, "The platform is removed.")
