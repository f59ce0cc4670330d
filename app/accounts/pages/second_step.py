"""The second step of signing in, and setting it up."""

from typing import Annotated, Any

import segno
from fastapi import Depends, Request, Response
from markupsafe import Markup

from app.accounts import credentials, rules, second_step, service
from app.accounts.auth import AccountHolder, sign_in_of, signed_in, source_of
from app.accounts.models import Credential, CredentialKind, User
from app.accounts.pages import Typed
from app.db import writing
from app.errors import Conflict, Invalid, NotSignedIn
from app.settings import Settings
from app.web.addresses import local_path
from app.web.context import AppSettings, Db
from app.web.csrf import browser_secret
from app.web.pages import page_router, redirect, render

TOO_LATE = "That took too long. Sign in again."

router = page_router()


def _halfway(request: Request, db: Db) -> Credential | None:
    return credentials.find(db, CredentialKind.HALFWAY, browser_secret(request))


def _still_halfway(request: Request, db: Db) -> Credential:
    if (found := _halfway(request, db)) is None:
        raise NotSignedIn(TOO_LATE)
    return found


Halfway = Annotated[Credential, Depends(_still_halfway)]


def _set_up_page(request: Request, db: Db, sign_in: Credential, **context: Any) -> Response:
    user, key = db.get_one(User, sign_in.user_id), second_step.offered_key(db, sign_in)
    address = second_step.address_for_app(key, user.email)
    picture = Markup(segno.make_qr(address).svg_inline(omitsize=True, light="#fff"))
    return render(
        request,
        "accounts/two_step.html",
        user=user,
        key=key,
        address=address,
        picture=picture,
        **context,
    )


def _finish(request: Request, db: Db, halfway: Credential, response: Response) -> Response:
    if not credentials.revoke(db, Credential.id == halfway.id):
        raise NotSignedIn(TOO_LATE)
    user = db.get_one(User, halfway.user_id)
    return signed_in(request, db, user, response, halfway.launched or ())


@router.get("/sign-in/code")
def code_form(request: Request, db: Db, next: str = "/") -> Response:
    halfway, path = _halfway(request, db), local_path(next)
    if halfway is None or halfway.user is None:
        return redirect(request, path)
    if halfway.user.code_key is None:
        return _set_up_page(request, db, halfway, next=path, proof=None)
    return render(request, "accounts/code.html", user=halfway.user, next=path)


@router.post("/sign-in/code")
def give_code(
    request: Request, db: Db, halfway: Halfway, code: Typed, next: Typed = "/"
) -> Response:
    notice = second_step.spend_code(db, db.get_one(User, halfway.user_id), code)
    with writing(db):
        return _finish(request, db, halfway, redirect(request, local_path(next), notice))


@router.post("/sign-in/two-step")
def set_up_on_the_way_in(
    request: Request, db: Db, halfway: Halfway, code: Typed, next: Typed = "/"
) -> Response:
    user = db.get_one(User, halfway.user_id)
    if user.code_key:
        raise Conflict("Two-step sign-in is set up already. Reload the page.")
    step = second_step.confirmed_step(halfway, code)
    with writing(db):
        codes = second_step.turn_on(db, user, halfway, step)
        page = render(request, "accounts/_recovery_codes.html", codes=codes, next=local_path(next))
        return _finish(request, db, halfway, page)


def _proof_asked(db: Db, settings: Settings, user: User) -> str | None:
    """A browser that was left signed in must not be enough to change the second step."""
    if user.code_key:
        return "code"
    return "password" if user.password_hash and rules.allows_passwords(db, settings) else None


@router.get("/account/two-step")
def set_up_form(request: Request, db: Db, settings: AppSettings, caller: AccountHolder) -> Response:
    proof = _proof_asked(db, settings, db.get_one(User, caller.id))
    return _set_up_page(request, db, sign_in_of(request), proof=proof)


@router.post("/account/two-step")
def set_up(
    request: Request,
    db: Db,
    settings: AppSettings,
    caller: AccountHolder,
    code: Typed,
    current: Typed = "",
) -> Response:
    user, sign_in = db.get_one(User, caller.id), sign_in_of(request)
    step, proof = second_step.confirmed_step(sign_in, code), _proof_asked(db, settings, user)
    if proof == "code":
        second_step.spend_code(db, user, current)
    elif proof and not service.check_password(db, user.email, current, source_of(request)):
        raise Invalid("That isn’t your password.")
    with writing(db):
        codes = second_step.turn_on(db, user, sign_in, step)
    return render(request, "accounts/_recovery_codes.html", codes=codes, next="/account")


@router.post("/account/two-step/codes")
def renew_recovery_codes(request: Request, db: Db, caller: AccountHolder, code: Typed) -> Response:
    second_step.spend_code(db, user := db.get_one(User, caller.id), code)
    with writing(db):
        codes = second_step.renew_recovery_codes(db, user)
    return render(request, "accounts/_recovery_codes.html", codes=codes, next="/account", level=2)


@router.post("/account/two-step/off")
def turn_off(request: Request, db: Db, caller: AccountHolder, code: Typed) -> Response:
    if rules.needs_two_steps(db):
        raise Conflict("Two-step sign-in is required here, so it can’t be turned off.")
    second_step.spend_code(db, user := db.get_one(User, caller.id), code)
    with writing(db):
        second_step.turn_off(db, caller, user, sign_in_of(request))
    return redirect(request, "/account", "Two-step sign-in is off.")
