"""The only routes that another site may frame or post to. None of them reads a cookie."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute

from app.accounts.credentials import new_secret
from app.db import writing
from app.errors import Forbidden, Refusal
from app.lti import deep_links, launches, platforms, registration
from app.lti.pages import state_cookie, tool_at
from app.web.context import Db
from app.web.cookies import set_cookie
from app.web.fields import Id
from app.web.forms import read_form
from app.web.headers import allow_framing
from app.web.pages import templates
from app.web.problems import status_of

Sent = Annotated[str, Form()]


def _page(name: str, status: int = 200, /, **context: Any) -> Response:
    """Not `render`: these requests come without our cookies, and it would set new ones."""
    return HTMLResponse(templates.get_template(f"lti/{name}.html").render(**context), status)


class _Framed(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def framed(request: Request) -> Response:
            allow_framing(request)
            try:
                return await handle(request)
            except RequestValidationError:
                return _page(
                    "refused", 403, detail=f"This opens only from a platform. {launches.AGAIN}"
                )
            except Refusal as refusal:
                return _page("refused", status_of(refusal), detail=refusal.message)

        return framed


router = APIRouter(prefix="/lti", include_in_schema=False, route_class=_Framed)


async def _login_fields(request: Request) -> dict[str, str]:
    sent = await read_form(request) if request.method == "POST" else request.query_params
    return {name: value for name, value in sent.items() if isinstance(value, str) and value}


@router.api_route("/login", methods=["GET", "POST"])
def login(
    request: Request, db: Db, fields: Annotated[dict[str, str], Depends(_login_fields)]
) -> Response:
    tool, secret = tool_at(request), new_secret()
    state = launches.state_of(secret)
    response = RedirectResponse(launches.authorization_url(db, fields, state, tool.launch), 303)
    has_window = request.headers.get("Sec-Fetch-Dest") == "document" or "own_window" in fields
    if has_window:
        set_cookie(request, response, state_cookie(state), secret, launches.LIFETIME)
    elif not fields.get("target_link_uri", "").startswith(tool.deep_link):
        # Now, since a platform answers each login only once.
        return _page("new_window", query=urlencode({**fields, "own_window": "yes"}))
    return response


@router.post("/launch")
def launch(
    db: Db,
    state: Annotated[str, Form(pattern="^[0-9a-f]{64}$")],
    id_token: Sent = "",
    error: Sent = "",
) -> Response:
    if error:
        raise Forbidden(f"The platform didn’t confirm who you are. {launches.AGAIN}")
    visit = launches.believe(db, id_token, state)
    if visit.launch.deep_linking is None:
        return RedirectResponse(f"/lti/enter/{visit.ticket}", 303)
    return _page("choose", exams=deep_links.exams_to_place(db, visit), ticket=visit.ticket)


@router.post("/choose")
def choose(
    request: Request, db: Db, ticket: Sent, exam: Annotated[Id | None, Form()] = None
) -> Response:
    with writing(db):
        visit = launches.visit_with(db, ticket)
        if (asked := visit.launch.deep_linking) is None:
            raise Forbidden(launches.AGAIN)
        back = platforms.checked_url(asked.deep_link_return_url, visit.platform.issuer)
        token = deep_links.response(db, tool_at(request), visit, exam)
    allow_framing(request, forms_to=f"{back.scheme}://{back.netloc.decode()}")
    return _page("returning", address=asked.deep_link_return_url, token=token)


@router.get("/register/{secret}")
def registration_form(
    db: Db, secret: str, openid_configuration: str = "", registration_token: str = ""
) -> Response:
    registration.admin_behind(db, secret)
    if not openid_configuration:
        raise Forbidden("Paste this address into your platform, where it asks for a tool’s URL.")
    host = platforms.checked_url(openid_configuration, openid_configuration).host
    return _page("register", host=host, offer=openid_configuration, token=registration_token)


@router.post("/register/{secret}")
def register(request: Request, db: Db, secret: str, offer: Sent, token: Sent = "") -> Response:
    platform = registration.register(db, tool_at(request), secret, offer, token)
    return _page("registered", platform=platform)
