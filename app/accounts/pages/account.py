"""One's own password, sign-ins and tokens."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from app.accounts import (
    administration,
    courses,
    credentials,
    rules,
    second_step,
    service,
    sessions,
    tokens,
)
from app.accounts.access import Caller
from app.accounts.auth import WITH_PASSWORDS, SignedIn, WholeAccount, source_of, start_session
from app.accounts.models import CredentialKind, User
from app.accounts.pages import Typed
from app.db import writing
from app.errors import Invalid
from app.web.context import AppSettings, Db
from app.web.csrf import browser_secret
from app.web.fields import Id, Name
from app.web.pages import page_router, redirect, render

router = page_router()


def _token_panel(db: Db, caller: Caller) -> dict[str, Any]:
    return {
        "tokens": credentials.held_by(db, CredentialKind.TOKEN, caller.id),
        "courses": courses.courses_of(db, caller),
    }


@router.get("/account")
def account(request: Request, db: Db, settings: AppSettings, caller: SignedIn) -> Response:
    idle, user = sessions.idle_limit(settings), db.get_one(User, caller.id)
    two_steps: dict[str, Any] = {
        "user": user,
        "needs_two_steps": rules.needs_two_steps(db),
        "codes_left": second_step.codes_left(db, user),
    }
    if caller.launched:
        has_own_way = administration.has_own_way_in(db, user)
        return render(request, "accounts/launched.html", has_own_way=has_own_way, **two_steps)
    return render(
        request,
        "accounts/account.html",
        allows_passwords=rules.allows_passwords(db, settings),
        is_linked=administration.has_single_sign_on(db, caller.id),
        settings=settings,
        sessions=credentials.held_by(db, CredentialKind.SESSION, caller.id, idle),
        this_digest=credentials.digest_of(browser_secret(request)),
        **two_steps,
        **_token_panel(db, caller),
    )


@router.post("/account/password", dependencies=WITH_PASSWORDS)
def change_password(
    request: Request, db: Db, caller: WholeAccount, current: Typed, password: Typed
) -> Response:
    user = service.check_password(db, caller.email, current, source_of(request))
    if user is None:
        raise Invalid("That isn’t your current password.")
    with writing(db):
        service.set_password(db, caller, user, password)
        notice = "Your new password is saved. Your other sign-ins and your tokens have ended."
        return start_session(request, db, user, "/account", notice, gave_code=True)


@router.post("/account/sessions/end-others")
def end_other_sessions(request: Request, db: Db, caller: WholeAccount) -> Response:
    with writing(db):
        sessions.end_other_sessions(db, caller, browser_secret(request))
    return redirect(request, "/account", "You are signed out everywhere else.")


@router.post("/account/sessions/{session_id}/end")
def end_session(request: Request, db: Db, caller: WholeAccount, session_id: Id) -> Response:
    with writing(db):
        sessions.end_session(db, caller, session_id)
    return redirect(request, "/account", "That browser is signed out.")


@router.post("/account/tokens")
def create_token(
    request: Request,
    db: Db,
    caller: WholeAccount,
    label: Annotated[Name, Form()],
    days: Annotated[int, Form()] = 90,
    read_only: Annotated[bool, Form()] = False,
    course: Annotated[Id | None, Form()] = None,
) -> Response:
    terms = tokens.TokenTerms(label, days, read_only, course)
    with writing(db):
        secret = tokens.create_token(db, caller, db.get_one(User, caller.id), terms)
    return render(request, "accounts/_tokens.html", secret=secret, **_token_panel(db, caller))


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(request: Request, db: Db, caller: WholeAccount, token_id: Id) -> Response:
    with writing(db):
        tokens.revoke_token(db, caller, token_id)
    return redirect(request, "/account", "The token no longer works.")
