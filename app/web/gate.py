"""Turns away requests for a host that isn't ours, and from an address that asks too often."""

import re
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.errors import TooOften
from app.settings import Settings
from app.web.addresses import as_ip, client_address
from app.web.problems import answer, refuse
from app.web.rates import RequestRate

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", re.ASCII)
# No public DNS record can have such a name.
_PRIVATE_NAME = re.compile(r"[^.]+|.+\.(local|internal|home\.arpa)")
UNKNOWN_HOST = (
    "This server doesn’t answer to that name. Its admin can set MARKBOUND_PUBLIC_URL to the "
    "address that people use, or add the name to MARKBOUND_TRUSTED_HOSTS."
)


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.rate = RequestRate(settings.address_requests_per_minute, "address")
        public_host = urlsplit(settings.public_url or "").hostname or "localhost"
        self.hosts = ["localhost", "*.localhost", public_host, *settings.trusted_hosts]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path in ("/healthz", "/readyz", "/livez", "/workz") or path.startswith("/static/"):
            return None
        if not self._is_our_host(request):
            return answer(request, 400, UNKNOWN_HOST)
        try:
            self.rate.count(client_address(request))
        except TooOften as error:
            return refuse(request, error)
        return None

    def _is_our_host(self, request: Request) -> bool:
        """DNS rebinding needs a name that a stranger controls, so any IP address will do."""
        match = _HOST.fullmatch(request.headers.get("Host", "").lower())
        if match is None:
            return False
        host = match[1] or match[2]
        if as_ip(host) or any(fnmatchcase(host, pattern) for pattern in self.hosts):
            return True
        reached_at = as_ip((request.scope.get("server") or [""])[0])
        on_loopback = reached_at is not None and reached_at.is_loopback
        return not on_loopback and _PRIVATE_NAME.fullmatch(host) is not None
