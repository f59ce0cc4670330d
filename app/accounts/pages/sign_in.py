"""Signing in with a password, and signing out."""

from fastapi import Request, Response

from app.accounts import credentials, rules, service, vouching
from app.accounts.auth import WITH_PASSWORDS, already_in, source_of, start_session
from app.accounts.pages import Typed
from app.db import writing
from app.errors import Invalid, Refusal
from app.settings import Settings
from app.web.addresses import local_path
from app.web.context import AppSettings, Db
from app.web.cookies import clear_cookie
from app.web.csrf import SESSION_COOKIE, browser_secret
from app.web.pages import page_router, redirect, render
from app.web.problems import status_of

router = page_router()


def sign_in_page(
    request: Request, db: Db, settings: Settings, path: str, refusal: Refusal | None = None
) -> Response:
    return render(
        request,
        "accounts/sign_in.html",
        status=status_of(refusal) if refusal else 200,
        refusal=refusal,
        next=local_path(path),
        already_in=already_in(request, db),
        needs_admin=service.needs_admin(db),
        allows_passwords=rules.allows_passwords(db, settings),
        settings=settings,
    )


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, settings: AppSettings, next: str = "/") -> Response:
    return sign_in_page(request, db, settings, next)


@router.post("/sign-in", dependencies=WITH_PASSWORDS)
def sign_in(
    request: Request,
    db: Db,
    settings: AppSettings,
    email: Typed,
    password: Typed,
    next: Typed = "/",
) -> Response:
    user = service.check_password(db, email, password, source_of(request))
    if user is None:
        raise Invalid("That email address and password don’t match.")
    # Now, or someone whom the provider has dropped would spend a code only to be sent back here.
    vouching.ask_if_due(db, settings, user)
    return start_session(request, db, user, next)


@router.post("/sign-out")
def sign_out(request: Request, db: Db) -> Response:
    with writing(db):
        credentials.end_sign_in(db, browser_secret(request))
    response = redirect(request, "/sign-in")
    clear_cookie(request, response, SESSION_COOKIE)
    return response
