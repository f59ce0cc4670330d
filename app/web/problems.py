"""Turns refusals into RFC 9457 problem documents for programs, and plain words for people."""

import logging
import math
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from app.errors import (
    Conflict,
    Forbidden,
    Gone,
    Invalid,
    NotFound,
    NotSignedIn,
    Refusal,
    TooOften,
    Unavailable,
)
from app.formats.errors import Ambiguous, FileRefused
from app.web.headers import safety_headers
from app.web.pages import from_htmx, redirect, render

PROBLEM_TYPE = "application/problem+json"
STATUSES = {
    Invalid: 422,
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    Gone: 410,
    TooOften: 429,
    Unavailable: 503,
}

_FIELD_FAULTS = {
    **dict.fromkeys(("missing", "string_too_short"), "Please fill in {field}."),
    **dict.fromkeys(
        ("decimal_parsing", "float_parsing", "finite_number"), "Please type a number for {field}."
    ),
    **dict.fromkeys(("int_parsing", "int_from_float"), "Please type a whole number for {field}."),
    **dict.fromkeys(("literal_error", "enum"), "Please pick one of the choices for {field}."),
    "string_too_long": "There is room for {max_length:,} characters in {field}. Please shorten it.",
    "greater_than": "The number for {field} must be more than {gt}.",
    "greater_than_equal": "The number for {field} must be at least {ge}.",
    "less_than": "The number for {field} is too large.",
    "less_than_equal": "The number for {field} can be at most {le}.",
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    line: int | None = None
    parameter: str | None = None
    choices: list[str] | None = None


class AnsweredBefore(Exception):
    """A repeated call's reply, which was stored before an upgrade gave such replies more fields."""

    def __init__(self, reply: str) -> None:
        self.reply = reply


def is_for_program(request: Request) -> bool:
    return request.url.path.startswith(("/api/", "/metrics"))


def answer(request: Request, status: int, detail: str, **extra: Any) -> Response:
    if is_for_program(request):
        problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, **extra)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return JSONResponse(problem.model_dump(exclude_none=True), status, headers, PROBLEM_TYPE)
    if from_htmx(request):
        # The page shows this in place, so what was typed stays in its form.
        return PlainTextResponse(detail, status)
    if status == 401:
        here = f"{request.url.path}?{request.url.query}".removesuffix("?")
        back_to = here if request.method == "GET" else "/"
        return redirect(request, "/sign-in?" + urlencode({"next": back_to}))
    return render(request, "error.html", status=status, code=status, detail=detail)


def status_of(error: Refusal) -> int:
    return next(code for kind, code in STATUSES.items() if isinstance(error, kind))


def refuse(request: Request, error: Refusal) -> Response:
    response = answer(request, status_of(error), error.message)
    if isinstance(error, TooOften):
        response.headers["Retry-After"] = str(max(1, math.ceil(error.wait_seconds)))
    return response


def _bad_file(request: Request, error: FileRefused) -> Response:
    extra: dict[str, Any] = {"line": error.line}
    if isinstance(error, Ambiguous):
        extra.update(parameter=error.parameter, choices=[c.value for c in error.choices])
    return answer(request, 422, error.message, **extra)


def _bad_field(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    where, *path = first["loc"]
    if where == "path":
        return answer(request, 404, "There is nothing at this address.")
    parameter = ".".join(map(str, path)) or where
    detail = f"{parameter}: {first['msg'].removeprefix('Value error, ')}."
    if not is_for_program(request):
        detail = _in_plain_words(first["type"], first.get("ctx", {}), path) or detail
    return answer(request, 422, detail, parameter=parameter)


def _in_plain_words(kind: str, limits: dict[str, Any], path: list[Any]) -> str | None:
    field = next((part for part in path if isinstance(part, str)), "form").replace("_", " ")
    words = _FIELD_FAULTS.get(kind)
    return words and words.format(field=f"“{field}”", **limits)


def _http_error(request: Request, error: HTTPException) -> Response:
    detail = "There is nothing at this address." if error.status_code == 404 else error.detail
    response = answer(request, error.status_code, detail)
    response.headers.update(error.headers or {})
    return response


def _database_down(request: Request, error: Exception) -> Response:
    log.error("The database can't be used.", exc_info=error)
    detail = "The database is out of reach or full, so that may not have been saved. Try again."
    response = answer(request, 503, detail)
    response.headers["Retry-After"] = "1"
    return response


def _as_before(request: Request, answered: AnsweredBefore) -> Response:
    status = request.scope["route"].status_code or 200
    return Response(answered.reply, status, media_type=JSONResponse.media_type)


def _crash(request: Request, _error: Exception) -> Response:
    response = answer(request, 500, "Something went wrong on the server. Please try again.")
    # This handler runs outside every middleware.
    response.headers.update({**safety_headers(request), "Cache-Control": "no-store"})
    return response


def handle_problems(app: FastAPI) -> None:
    app.exception_handler(Refusal)(refuse)
    app.exception_handler(AnsweredBefore)(_as_before)
    app.exception_handler(FileRefused)(_bad_file)
    app.exception_handler(RequestValidationError)(_bad_field)
    app.exception_handler(HTTPException)(_http_error)
    for outage in (OperationalError, PoolTimeout):
        app.exception_handler(outage)(_database_down)
    app.exception_handler(Exception)(_crash)
