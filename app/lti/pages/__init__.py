"""What these pages share."""

from fastapi import Request

from app.lti.registration import Tool
from app.web.addresses import public_link


def tool_at(request: Request) -> Tool:
    return Tool(public_link(request, ""))


def state_cookie(state: str) -> str:
    """Each launch has its own, since several tabs can open at once."""
    return f"markbound_lti_{state[:16]}"
