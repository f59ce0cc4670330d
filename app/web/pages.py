"""Rendering pages and sending the browser on."""

import math
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from app.resources import resource_dir
from app.web.cookies import clear_cookie, read_cookie, set_cookie
from app.web.csrf import SESSION_COOKIE, browser_secret, check_csrf, csrf_token
from app.web.forms import stamp
from app.wording import counted

NOTICE_COOKIE = "markbound_notice"
_WARNS = "!"


def percent(share: float) -> str:
    """Rounded down, so that a page never claims more than was found."""
    return f"{math.floor(share * 100 + 1e-9)}%"


def points(value: Decimal | None) -> str:
    return "–" if value is None else f"{value.normalize():f}"


def moment(time: datetime) -> Markup:
    """static/site.js shows it in the reader's own time zone."""
    return Markup('<time datetime="{}">{}</time>').format(
        time.isoformat(timespec="seconds"), f"{time.day} {time:%b %Y, %H:%M} UTC"
    )


templates = Environment(
    loader=FileSystemLoader(resource_dir("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    # Not `trim_blocks` too: sentences on neighbouring lines would run together.
    lstrip_blocks=True,
)
templates.filters.update(
    counted=counted,
    percent=percent,
    points=points,
    moment=moment,
    stamp=stamp,
    number="{:,}".format,
)


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, dependencies=[Depends(check_csrf)])


def from_htmx(request: Request) -> bool:
    return "HX-Request" in request.headers


def render(request: Request, template: str, /, *, status: int = 200, **context: Any) -> Response:
    notice = "" if from_htmx(request) else unquote(read_cookie(request, NOTICE_COOKIE))
    html = templates.get_template(template).render(
        request=request,
        csrf=csrf_token(request),
        me=getattr(request.state, "caller", None),
        notice=notice.removeprefix(_WARNS),
        notice_warns=notice.startswith(_WARNS),
        **context,
    )
    response = HTMLResponse(html, status)
    if not read_cookie(request, SESSION_COOKIE):
        set_cookie(request, response, SESSION_COOKIE, browser_secret(request))
    if notice:
        clear_cookie(request, response, NOTICE_COOKIE)
    return response


def redirect(request: Request, path: str, notice: str = "", warning: str = "") -> Response:
    """Go to `path`, which shows `notice` once. A `warning` stands out, and stays in view."""
    if warning:
        notice = _WARNS + f"{notice} {warning}".strip()
    response = (
        Response(status_code=204, headers={"HX-Redirect": path})
        if from_htmx(request)
        else RedirectResponse(path, 303)
    )
    if notice:
        set_cookie(request, response, NOTICE_COOKIE, quote(notice))
    return response


def attachment(filename: str) -> dict[str, str]:
    """The header that makes a response a download, whatever its name holds."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"}
