"""What platforms' servers fetch."""

from typing import Any

from fastapi import Request

from app.lti import keys, registration
from app.lti.pages import tool_at
from app.web.context import Db
from app.web.pages import page_router

router = page_router()


@router.get("/lti/jwks")
def public_keys(db: Db) -> dict[str, Any]:
    return {"keys": keys.public_keys(db)}


@router.get("/lti/canvas.json")
def canvas_settings(request: Request) -> dict[str, Any]:
    return registration.for_canvas(tool_at(request))
