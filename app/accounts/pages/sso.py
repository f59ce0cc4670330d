"""Single sign-on. It starts from a link: the content security policy keeps forms on this site."""

from datetime import timedelta
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import credentials, identities
from app.accounts.access import has_whole_account
from app.accounts.auth import MaybeSignedIn, start_session
from app.accounts.pages.sign_in import sign_in_page
from app.db import writing
from app.errors import Forbidden, Refusal
from app.web.addresses import local_path, public_link
from app.web.context import AppSettings, Db
from app.web.cookies import clear_cookie, read_cookie, set_cookie
from app.web.pages import page_router

ATTEMPT_COOKIE = "markbound_sso"
ATTEMPT_LIFETIME = timedelta(minutes=15)
CALLBACK = "/sso/callback"

router = page_router()


async def _require_provider(settings: AppSettings) -> None:
    if not settings.oidc_issuer:
        raise Forbidden("Single sign-on isn’t set up here.")


@router.get("/sso/start", dependencies=[Depends(_require_provider)])
def start(request: Request, db: Db, settings: AppSettings, next: str = "/") -> Response:
    # Authlib is slow to import, and many installs never need it.
    from app.accounts import oidc

    attempt = oidc.Attempt(credentials.new_secret(), public_link(request, CALLBACK))
    try:
        response = RedirectResponse(oidc.authorization_url(settings, attempt), 303)
    except Refusal as refusal:
        return sign_in_page(request, db, settings, next, refusal)
    kept = f"{attempt.secret}:{quote(local_path(next), safe='')}"
    set_cookie(request, response, ATTEMPT_COOKIE, kept, ATTEMPT_LIFETIME)
    return response


@router.get(CALLBACK, dependencies=[Depends(_require_provider)])
def finish(
    request: Request,
    db: Db,
    settings: AppSettings,
    caller: MaybeSignedIn,
    state: str = "",
    code: str = "",
) -> Response:
    from app.accounts import oidc

    secret, _, path = read_cookie(request, ATTEMPT_COOKIE).partition(":")
    attempt = oidc.Attempt(secret, public_link(request, CALLBACK))
    try:
        claims = oidc.claims_for(settings, attempt, state, code)
        with writing(db):
            user = identities.user_for(db, settings, claims, caller)
            is_in = has_whole_account(caller, user)
            response = start_session(request, db, user, unquote(path), gave_code=is_in)
    except Refusal as refusal:
        return sign_in_page(request, db, settings, unquote(path), refusal)
    clear_cookie(request, response, ATTEMPT_COOKIE)
    return response
