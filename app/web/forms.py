"""Reading forms, which can be long, and can come from a page that has gone stale."""

import hashlib
from typing import Any

from fastapi import Request
from starlette.datastructures import FormData

from app.errors import Conflict
from app.formats.limits import MAX_QUESTIONS

FORM_LIMITS: Any = {"max_fields": 25 * MAX_QUESTIONS, "max_files": 10}


async def read_form(request: Request) -> FormData:
    form: FormData = await request.form(**FORM_LIMITS)
    return form


def stamp(thing: object) -> str:
    """For a form's hidden `seen` field: it stands for what the form is about to replace."""
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:16]


def refuse_stale(seen: str | None, thing: object, name: str) -> None:
    if seen is not None and seen != stamp(thing):
        raise Conflict(
            f"{name} was changed elsewhere, so nothing was saved. "
            "Reload the page: what you typed is kept."
        )


def as_typed(text: str) -> str:
    """A browser sends every line break as CR LF."""
    return text.replace("\r\n", "\n").strip()
