"""Refuses a request's body that is too big, or is unsound JSON, before any route reads it."""

import codecs
from collections.abc import Callable
from contextlib import suppress

from fastapi import Request
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import Invalid, Refusal
from app.formats.limits import MAX_FILE_BYTES, MEGABYTE
from app.web.problems import answer, refuse


class TooBig(HTTPException):
    """An HTTPException, since FastAPI hides any other that arises while it reads a form."""

    def __init__(self, limit: int) -> None:
        super().__init__(413, f"That is too big. The limit is {limit // MEGABYTE:,} MB.")


class BodyLimits:
    def __init__(
        self, app: ASGIApp, megabytes: int, require_uploader: Callable[[Request], object]
    ) -> None:
        self.app = app
        self.usual_limit = megabytes * MEGABYTE
        self.require_uploader = require_uploader

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        request, respond = Request(scope, receive), self.app
        with suppress(ClientDisconnect):
            try:
                receive = await self._checked(request)
            except TooBig as error:
                respond = answer(request, error.status_code, error.detail)
            except Refusal as error:
                respond = refuse(request, error)
            await respond(scope, receive, send)
        return None

    async def _checked(self, request: Request) -> Receive:
        length = request.headers.get("Content-Length", "")
        declared = int(length) if length.isdecimal() else None
        is_upload = _media_type(request) == "multipart/form-data"
        # The extra megabyte is for an upload's other fields.
        limit = MAX_FILE_BYTES + MEGABYTE if is_upload else self.usual_limit
        too_big = TooBig(MAX_FILE_BYTES if is_upload else limit)
        if declared is not None and declared > limit:
            raise too_big
        if is_upload:
            if declared is not None and declared <= self.usual_limit:
                return _capped(request.receive, declared, too_big)
            await run_in_threadpool(self.require_uploader, request)
            return _capped(request.receive, limit, too_big)
        body = await Request(request.scope, _capped(request.receive, limit, too_big)).body()
        if body and is_json(request):
            _check_json(body)
        return _replayed(body, request.receive)


def _media_type(request: Request) -> str:
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def is_json(request: Request) -> bool:
    return _media_type(request).endswith(("/json", "+json"))


def _check_json(body: bytes) -> None:
    """Python's own parser lets NaN and half a surrogate pair through, and nests without limit."""
    try:
        from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from error


def _capped(receive: Receive, limit: int, too_big: TooBig) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise too_big
        return message

    return counting


def _replayed(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replaying() -> Message:
        return unread.pop() if unread else await receive()

    return replaying
