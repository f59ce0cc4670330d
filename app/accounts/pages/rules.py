"""The admins' page of rules for signing in."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts import administration, rules
from app.accounts.auth import Admin
from app.accounts.models import User
from app.db import writing
from app.web.context import AppSettings, Db
from app.web.csrf import browser_secret
from app.web.pages import page_router, redirect, render

router = page_router()

Switch = Annotated[bool, Form()]


@router.get("/admin/sign-in")
def rules_page(request: Request, db: Db, settings: AppSettings, caller: Admin) -> Response:
    users = [user for user in administration.users_matching(db, "") if user.is_active]
    admin = db.get_one(User, caller.id)
    return render(
        request,
        "accounts/rules.html",
        settings=settings,
        user=admin,
        accounts=len(users),
        with_two_steps=sum(user.code_key is not None for user in users),
        with_sign_on=sum(user.vouched_at is not None for user in users),
        unconfirmed=[user for user in users if user.password_hash and not user.is_confirmed],
        needs_two_steps=rules.needs_two_steps(db),
        allows_passwords=rules.allows_passwords(db, settings),
        has_signed_on=rules.can_do_without_password(settings, admin),
    )


@router.post("/admin/sign-in/two-step")
def require_two_steps(request: Request, db: Db, caller: Admin, on: Switch) -> Response:
    with writing(db):
        rules.set_two_steps(db, caller, needed=on)
    notice = f"Two-step sign-in is now {'required' if on else 'optional'}."
    return redirect(request, "/admin/sign-in", notice)


@router.post("/admin/sign-in/passwords")
def allow_passwords(
    request: Request, db: Db, settings: AppSettings, caller: Admin, on: Switch
) -> Response:
    with writing(db):
        if on:
            rules.turn_passwords_on(db, caller)
        else:
            rules.turn_passwords_off(db, settings, caller, browser_secret(request))
    return redirect(request, "/admin/sign-in", f"Passwords are now {'on' if on else 'off'}.")
