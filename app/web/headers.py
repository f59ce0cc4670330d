"""Headers that keep pages from being framed, cached or fed from other hosts."""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.addresses import is_https

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
TLS_HEADERS = {**SAFETY_HEADERS, "Strict-Transport-Security": "max-age=31536000"}
_AGAINST_FRAMES = ("X-Frame-Options", "Cross-Origin-")


def allow_framing(request: Request, forms_to: str = "") -> None:
    """Another site may show this reply in a frame or a pop-up. Its forms may go to `forms_to`."""
    request.state.form_origins = f"'self' {forms_to}".strip()


def safety_headers(request: Request) -> dict[str, str]:
    headers = TLS_HEADERS if is_https(request) else SAFETY_HEADERS
    if not hasattr(request.state, "form_origins"):
        return headers
    policy = headers["Content-Security-Policy"].partition("form-action")[0]
    return {
        **{name: value for name, value in headers.items() if not name.startswith(_AGAINST_FRAMES)},
        "Content-Security-Policy": f"{policy}form-action {request.state.form_origins}",
    }


class SafetyHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(safety_headers(Request(scope)))
                # The Back button must not show an auditor the marks, nor the next user anything.
                is_static = scope["path"].startswith("/static/")
                headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
            await send(message)

        await self.app(scope, receive, send_with_headers)
