"""Puts the web application together."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.accounts.auth import TokenHolder, require_caller
from app.db import connect, session_factory
from app.domains import domain_modules
from app.jobs import Jobs, QueuedJobs
from app.operations.observing import Observed
from app.overview.pages.refusals import keep_tabs_on_refusals
from app.resources import resource_dir
from app.settings import Settings
from app.web.addresses import API_PREFIX
from app.web.bodies import BodyLimits
from app.web.forms import FORM_LIMITS
from app.web.gate import Gate
from app.web.headers import SafetyHeaders
from app.web.pacing import Paced
from app.web.pages import templates
from app.web.parameters import refuse_unknown
from app.web.problems import PROBLEM_TYPE, Problem, handle_problems
from app.web.rates import RequestRate
from app.web.reference import DocumentedApp

REFUSAL = {
    "description": "Why the call was refused.",
    "content": {PROBLEM_TYPE: {"schema": Problem.model_json_schema()}},
}

public = APIRouter(include_in_schema=False)


@public.get("/openapi.json")
def api_reference(request: Request) -> Response:
    """FastAPI's own route would keep every other request waiting while it is first made."""
    return JSONResponse(request.app.openapi())


@public.get("/docs")
def api_docs() -> Response:
    return HTMLResponse(templates.get_template("api_docs.html").render())


async def _known_parameters(request: Request, _caller: TokenHolder) -> None:
    await refuse_unknown(request)


def create_app(settings: Settings | None = None, jobs: Jobs | None = None) -> FastAPI:
    settings = settings or Settings()
    app = DocumentedApp(
        title="Markbound",
        version=version("markbound"),
        openapi_url=None,
        docs_url=None,
        redoc_url=None,
        form_limits=FORM_LIMITS,
        # Its traces and logs would quote addresses and errors, which can hold answers.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.settings = settings
    app.state.engine = connect(settings.database)
    app.state.sessions = session_factory(app.state.engine)
    app.state.jobs = jobs or QueuedJobs(settings)
    app.state.account_rate = RequestRate(settings.account_requests_per_minute, "account")
    # A request meets these from last to first.
    app.add_middleware(BodyLimits, settings.max_body_megabytes, require_uploader=require_caller)
    app.add_middleware(Paced)
    app.add_middleware(Gate, settings)
    app.add_middleware(SafetyHeaders)
    proxies = ["127.0.0.1", "::1", *map(str, settings.trusted_proxies)]
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=proxies)
    app.add_middleware(Observed)
    handle_problems(app)
    keep_tabs_on_refusals(app)
    app.mount("/static", StaticFiles(directory=resource_dir("static")))
    app.include_router(public)
    # The API's routes are behind one prefix, so that neither kind of request tries the other's.
    api = APIRouter(
        dependencies=[Depends(_known_parameters)],
        responses={"4XX": REFUSAL, 503: REFUSAL},
    )
    _include(api, "api")
    # Given here, the prefix also spares FastAPI from building every route to look for empty paths.
    app.include_router(api, prefix=API_PREFIX)
    _include(app.router, "pages")
    return app


def _include(parent: APIRouter, part: Literal["api", "pages"]) -> None:
    for module in domain_modules(part):
        if router := getattr(module, "router", None):
            parent.include_router(router)
