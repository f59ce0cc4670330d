"""Refuses a parameter that a REST call doesn't take, since a misspelt one would be ignored."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, NoReturn

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from app.web.bodies import is_json
from app.web.forms import read_form


class _NoBody(BaseModel):
    pass


@dataclass(frozen=True)
class _Takes:
    query: Collection[str]
    form: Collection[str] | None
    """None where the body must be JSON, which FastAPI says itself."""
    json: TypeAdapter[Any]

    @classmethod
    def of(cls, route: APIRoute) -> "_Takes":
        fields = get_flat_params(route.dependant)
        query = [one.alias for one in fields if isinstance(one.field_info, params.Query)]
        if route.body_field is None:
            return cls(query, (), TypeAdapter(_NoBody))
        body = route.body_field.field_info
        kind: Any = body.annotation
        if isinstance(body, params.Form):
            return cls(query, list(kind.model_fields), TypeAdapter(Any))
        one_of = Field(discriminator=body.discriminator)
        return cls(query, None, TypeAdapter(Annotated[kind, one_of]))


_by_endpoint: dict[Callable[..., Any], _Takes] = {}


async def refuse_unknown(request: Request) -> None:
    """In the query, in a form, and at any depth of a JSON body."""
    route: APIRoute = request.scope["route"]
    if (takes := _by_endpoint.get(route.endpoint)) is None:
        takes = _by_endpoint[route.endpoint] = _Takes.of(route)
    _require_among("query", request.query_params, takes.query)
    if request.method in ("GET", "HEAD"):
        return
    if is_json(request):
        if await request.body():
            _require_no_other_keys(takes.json, await request.json())
    elif takes.form is not None:
        _require_among("body", await read_form(request), takes.form)


def _require_among(where: str, sent: Iterable[str], known: Collection[str]) -> None:
    for name in sent:
        if name not in known:
            _refuse(where, name)


def _require_no_other_keys(kind: TypeAdapter[Any], body: object) -> None:
    try:
        kind.validate_python(body, extra="forbid")
    except ValidationError as error:
        for fault in error.errors(include_input=False):
            if fault["type"] == "extra_forbidden":
                _refuse("body", *fault["loc"])


def _refuse(*place: str | int) -> NoReturn:
    words = f"This call takes no such parameter in its {place[0]}. See /docs for those that it does"
    raise RequestValidationError([{"type": "extra_forbidden", "loc": place, "msg": words}])
