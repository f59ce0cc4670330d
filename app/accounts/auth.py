"""Recognises the caller: by cookie on pages, by bearer token in the API, never the other way."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from sqlalchemy.orm import Session

from app.accounts import administration, credentials, rules, sessions, vouching
from app.accounts.access import READ_ONLY, Caller, require_admin, require_whole_account
from app.accounts.guesses import Source
from app.accounts.models import Credential, CredentialKind, User
from app.db import stop_reading, writing
from app.errors import Forbidden, NotSignedIn
from app.record.service import act_as
from app.web.addresses import client_address, local_path
from app.web.context import AppSettings, Db
from app.web.cookies import read_cookie, set_cookie
from app.web.csrf import SESSION_COOKIE, browser_secret
from app.web.pages import redirect

BROWSER_COOKIE = "markbound_browser"

_bearer = HTTPBearer(auto_error=False, description="From `markbound token create`, or Account.")


def _caller(request: Request, db: Session, found: Credential | None) -> Caller | None:
    # The request may now wait for a thread; it mustn't hold a connection that others wait for.
    stop_reading(db)
    if found is None or found.user is None or not found.user.is_active:
        return None
    request.app.state.account_rate.count(str(found.user_id))
    vouching.ask_if_due(db, request.app.state.settings, found.user)
    if vouching.has_lapsed(request.app.state.settings, found.user):
        if found.kind is CredentialKind.TOKEN:
            raise NotSignedIn(vouching.why_closed(request.app.state.settings))
        return None
    credentials.note_use(db, found)
    caller = Caller.of(
        found.user,
        read_only=found.read_only,
        only_course_id=found.course_id,
        launched=found.launched or (),
    )
    act_as(db, caller)
    return caller


def _session_of(request: Request, db: Session) -> Credential | None:
    idle = sessions.idle_limit(request.app.state.settings)
    return credentials.find(db, CredentialKind.SESSION, browser_secret(request), idle)


def already_in(request: Request, db: Session) -> User | None:
    """Whose whole account this browser has open. Asking doesn't count as using it."""
    found = _session_of(request, db)
    if found is None or found.user is None or found.launched:
        return None
    return None if vouching.has_lapsed(request.app.state.settings, found.user) else found.user


def _visitor(request: Request, db: Db) -> Caller | None:
    request.state.sign_in = found = _session_of(request, db)
    request.state.caller = caller = _caller(request, db, found)
    return caller


def _signed_in(request: Request, db: Db) -> Caller:
    if (caller := _visitor(request, db)) is None:
        raise NotSignedIn(
            "Your sign-in has ended, so that wasn’t saved. Sign in again to carry on."
        )
    return caller


def _whole_account(request: Request, db: Db) -> Caller:
    require_whole_account(caller := _signed_in(request, db))
    return caller


def _account_holder(request: Request, db: Db) -> Caller:
    caller = _signed_in(request, db)
    if not _speaks_for_account(db, db.get_one(User, caller.id), caller.launched):
        require_whole_account(caller)
    return caller


def _admin(request: Request, db: Db) -> Caller:
    require_admin(caller := _whole_account(request, db))
    return caller


def _holder_of(request: Request, db: Session, token: str) -> Caller:
    caller = _caller(request, db, credentials.find(db, CredentialKind.TOKEN, token))
    if caller is None:
        raise NotSignedIn("Send a valid token in the header `Authorization: Bearer TOKEN`.")
    if caller.read_only and request.method not in ("GET", "HEAD"):
        raise Forbidden(READ_ONLY)
    return caller


def _token_holder(
    request: Request,
    db: Db,
    header: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Caller:
    return _holder_of(request, db, header.credentials if header else "")


MaybeSignedIn = Annotated[Caller | None, Depends(_visitor)]
SignedIn = Annotated[Caller, Depends(_signed_in)]
WholeAccount = Annotated[Caller, Depends(_whole_account)]
AccountHolder = Annotated[Caller, Depends(_account_holder)]
"""The whole account, or the launch of one that has no other way in."""
Admin = Annotated[Caller, Depends(_admin)]
TokenHolder = Annotated[Caller, Depends(_token_holder)]


def _require_passwords(db: Db, settings: AppSettings) -> None:
    rules.require_passwords(db, settings)


WITH_PASSWORDS = [Depends(_require_passwords)]


def sign_in_of(request: Request) -> Credential:
    """For a route that has a signed-in caller."""
    found: Credential = request.state.sign_in
    return found


def require_caller(request: Request) -> Caller:
    """For use before a route is chosen, as when a big upload is about to be received."""
    with request.app.state.sessions() as db:
        if not request.scope["path"].startswith("/api/"):
            return _signed_in(request, db)
        _, token = get_authorization_scheme_param(request.headers.get("Authorization"))
        return _holder_of(request, db, token)


def source_of(request: Request) -> Source:
    return Source(client_address(request), read_cookie(request, BROWSER_COOKIE))


def start_session(
    request: Request,
    db: Session,
    user: User,
    path: str,
    notice: str = "",
    *,
    launched: Sequence[int] = (),
    gave_code: bool = False,
) -> Response:
    """Every way in ends here, and goes on to `path` or first to the second step."""
    path = local_path(path)
    with writing(db):
        if gave_code or not (user.code_key or rules.needs_two_steps(db)):
            return signed_in(request, db, user, redirect(request, path, notice), launched)
        if not (user.code_key or _speaks_for_account(db, user, launched)):
            warning = "Two-step sign-in is required here. Sign in once to set it up."
            return redirect(request, "/sign-in?" + urlencode({"next": path}), warning=warning)
        halfway = sessions.open_halfway(db, request.app.state.settings, user, launched)
        credentials.end_sign_in(db, browser_secret(request))
    response = redirect(request, "/sign-in/code?" + urlencode({"next": path}), notice)
    set_cookie(request, response, SESSION_COOKIE, halfway)
    return response


def signed_in(
    request: Request, db: Session, user: User, response: Response, launched: Sequence[int]
) -> Response:
    """Once every step is passed: `response` replaces any sign-in that the browser has."""
    source, kind = source_of(request), CredentialKind.BROWSER
    device = sessions.describe(request.headers.get("User-Agent", ""))
    label = f"{device}, from {source.address}"
    session = sessions.open_session(db, request.app.state.settings, user, label, launched)
    credentials.end_sign_in(db, browser_secret(request))
    set_cookie(request, response, SESSION_COOKIE, session)
    if _speaks_for_account(db, user, launched):
        credentials.spend(db, kind, source.browser_secret)
        browser = credentials.issue(db, kind, user.id, device)
        set_cookie(request, response, BROWSER_COOKIE, browser, credentials.LIFETIMES[kind])
    return response


def _speaks_for_account(db: Session, user: User, launched: Sequence[int]) -> bool:
    """An LMS shows whose account it is only where the account has no other way in."""
    return not (launched and administration.has_own_way_in(db, user))


def start_launch(
    request: Request, db: Session, caller: Caller | None, user: User, course_id: int, path: str
) -> Response:
    """Open one course from an LMS. A sign-in that the same person has here goes on."""
    if caller is None or caller.id != user.id:
        return start_session(request, db, user, path, launched=[course_id])
    if caller.launched:
        sign_in_of(request).launched = list(dict.fromkeys([course_id, *caller.launched]))
    return redirect(request, path)
