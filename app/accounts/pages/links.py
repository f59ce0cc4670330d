"""Links that work once. Opening one spends nothing, since mail scanners open links too."""

from fastapi import Request, Response

from app.accounts import invitations, second_step, service
from app.accounts.auth import WITH_PASSWORDS, MaybeSignedIn, WholeAccount, source_of, start_session
from app.accounts.pages import Typed
from app.db import writing
from app.errors import Forbidden
from app.web.context import AppSettings, Db
from app.web.pages import page_router, redirect, render

router = page_router()


@router.get("/setup/{secret}")
def setup_form(request: Request, db: Db, secret: str) -> Response:
    service.check_setup_secret(db, secret)
    return render(request, "accounts/setup.html")


@router.post("/setup/{secret}")
def set_up(request: Request, db: Db, secret: str, email: Typed, password: Typed) -> Response:
    with writing(db):
        admin = service.create_first_admin(db, secret, email, password)
        return start_session(request, db, admin, "/")


@router.get("/reset/{secret}", dependencies=WITH_PASSWORDS)
def reset_form(request: Request, db: Db, settings: AppSettings, secret: str) -> Response:
    user, opens_here = service.user_to_reset(db, secret, source_of(request))
    if opens_here:
        return render(request, "accounts/reset.html", user=user)
    browsers = service.own_browsers(db, user)
    page = "accounts/reset_elsewhere.html"
    return render(request, page, status=403, user=user, browsers=browsers, settings=settings)


@router.post("/reset/{secret}", dependencies=WITH_PASSWORDS)
def reset_password(
    request: Request, db: Db, secret: str, password: Typed, code: Typed = ""
) -> Response:
    holder, opens_here = service.user_to_reset(db, secret, source_of(request))
    if not opens_here:
        raise Forbidden(f"Open this link in a browser where {holder.email} signed in last.")
    if gave_code := holder.code_key is not None:
        # Or a refused password would use the code up.
        service.require_good_password(password, holder.email)
        second_step.spend_code(db, holder, code)
    with writing(db):
        user = service.reset_password(db, secret, password)
        notice = "Your new password is saved."
        return start_session(request, db, user, "/", notice, gave_code=gave_code)


@router.get("/invitations/{secret}")
def invitation_page(
    request: Request, db: Db, settings: AppSettings, _caller: MaybeSignedIn, secret: str
) -> Response:
    invitation = invitations.invitation_at(db, secret)
    return render(
        request,
        "accounts/invitation.html",
        invitation=invitation,
        has_account=service.find_user(db, invitation.email) is not None,
        allows_password=invitations.allows_password(db, settings, invitation),
        settings=settings,
    )


@router.post("/invitations/{secret}")
def accept_as_new(
    request: Request, db: Db, settings: AppSettings, secret: str, password: Typed
) -> Response:
    with writing(db):
        user = invitations.accept_as_new(db, settings, secret, password)
        return start_session(request, db, user, "/", "Your account is ready.")


@router.post("/invitations/{secret}/join")
def accept_as_member(request: Request, db: Db, caller: WholeAccount, secret: str) -> Response:
    with writing(db):
        invitations.accept_as_member(db, caller, secret)
    return redirect(request, "/courses", "You have accepted the invitation.")
