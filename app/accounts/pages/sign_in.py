"""Signing in with a password, and signing out."""

from fastapi import Request, Response

from app.accounts import credentials, rules, service
from app.accounts.auth import WITH_PASSWORDS, source_of, start_session
from app.accounts.pages import Typed
from app.db import writing
from app.errors import Invalid
from app.web.addresses import local_path
from app.web.context import AppSettings, Db
from app.web.cookies import clear_cookie
from app.web.csrf import SESSION_COOKIE, browser_secret
from app.web.pages import page_router, redirect, render

router = page_router()


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, settings: AppSettings, next: str = "/") -> Response:
    return render(
        request,
        "accounts/sign_in.html",
        next=local_path(next),
        needs_admin=service.needs_admin(db),
        allows_passwords=rules.allows_passwords(db, settings),
        settings=settings,
    )


@router.post("/sign-in", dependencies=WITH_PASSWORDS)
def sign_in(request: Request, db: Db, email: Typed, password: Typed, next: Typed = "/") -> Response:
    user = service.check_password(db, email, password, source_of(request))
    if user is None:
        raise Invalid("That email address and password don’t match.")
    return start_session(request, db, user, next)


@router.post("/sign-out")
def sign_out(request: Request, db: Db) -> Response:
    with writing(db):
        credentials.end_sign_in(db, browser_secret(request))
    response = redirect(request, "/sign-in")
    clear_cookie(request, response, SESSION_COOKIE)
    return response
