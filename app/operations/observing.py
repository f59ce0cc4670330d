"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import time
import uuid

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.operations.logs import request_id
from app.web.addresses import API_PREFIX

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
UNLOGGED = ("/healthz", "/livez", "/readyz", "/workz")

log = logging.getLogger("app.requests")
request_seconds = Histogram(
    "markbound_request_seconds", "Time taken to answer a request.", ["method", "route", "status"]
)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given = Headers(scope=scope).get("X-Request-ID", "")
        own_id = given if re.fullmatch(r"[\w-]{8,64}", given, re.ASCII) else uuid.uuid4().hex
        request_id.set(own_id)
        status, started = 500, time.perf_counter()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = own_id
            await send(message)

        try:
            return await self.app(scope, receive, send_with_id)
        finally:
            _report(scope, status, time.perf_counter() - started)


def _report(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern, never the address, which can hold a one-time link or a search.
    route = getattr(scope.get("route"), "path", "other")
    if scope["path"].startswith(API_PREFIX) and "route" in scope:
        route = API_PREFIX + route
    method = scope["method"] if scope["method"] in METHODS else "other"
    request_seconds.labels(method, route, status).observe(seconds)
    if route not in UNLOGGED or status != 200:
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000)}
        log.info("request", extra=fields)
