"""Editing a question's wording, scale and queue."""

from decimal import Decimal
from typing import Annotated

import numpy as np
from fastapi import Form, Request, Response
from pydantic import BaseModel, Field, StringConstraints

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Invalid
from app.exams.overall import bands_left_behind
from app.exams.scales import Level, Scale, make_scale
from app.exams.service import prompt_for
from app.formats.numbers import parse_points
from app.grading import scales
from app.marks.hand_marks import hand_marks
from app.marks.holds import frozen_prompt_ids
from app.points import MAX_LEVELS
from app.scoring.arrays import NO_LEVEL, Ints
from app.scoring.learner.selection import STRATEGIES
from app.web.context import Db
from app.web.fields import Id, Prose
from app.web.forms import as_typed, refuse_stale, stamp
from app.web.pages import from_htmx, page_router, redirect, render
from app.wording import counted

router = page_router()

AGAIN = "again"
Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class ScaleForm(BaseModel):
    """The table's columns. The first rows are the present levels; one without points is gone."""

    scale_version: int
    seen: str | None = None
    points: list[Short] = Field(max_length=2 * MAX_LEVELS)
    name: list[Short]
    description: list[Prose]
    feedback: list[Prose]
    old: list[Short] = []
    new: list[Short] = []
    """The answer to "what becomes of the marks at each `old` level?"."""

    def rows(self) -> list[Level | None]:
        columns = (self.points, self.name, self.description, self.feedback)
        if len(set(map(len, columns))) > 1 or len(self.old) != len(self.new):
            raise Invalid("The form arrived incomplete. Reload the page and try again.")
        return [
            Level(parse_points(points), name, as_typed(description), as_typed(feedback))
            if points
            else None
            for points, name, description, feedback in zip(*columns, strict=True)
        ]

    def carry(self) -> dict[Decimal, Decimal | None]:
        return {
            parse_points(old): None if new == AGAIN else parse_points(new)
            for old, new in zip(self.old, self.new, strict=True)
        }


def _meaning(scale: Scale) -> list[tuple[Decimal, str, str]]:
    return [(level.points, as_typed(level.name), as_typed(level.description)) for level in scale]


@router.get("/prompts/{prompt_id}/settings")
def settings(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
    return render(
        request, "questions/settings.html", exam=exam, prompt=prompt, strategies=list(STRATEGIES)
    )


@router.post("/prompts/{prompt_id}/settings")
def set_wording(
    request: Request,
    db: Db,
    caller: SignedIn,
    prompt_id: Id,
    strategy: Annotated[str, Form()],
    text: Annotated[Prose, Form()] = "",
    reference: Annotated[Prose, Form()] = "",
    case_sensitive: Annotated[bool, Form()] = False,
    was_case_sensitive: Annotated[bool | None, Form()] = None,
    seen: Annotated[str | None, Form()] = None,
) -> Response:
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        refuse_stale(seen, (prompt.text, prompt.reference), "The question")
        if case_sensitive == was_case_sensitive:
            case_sensitive = prompt.case_sensitive  # A key may have changed it since.
        before = hand_marks(db, prompt).level if case_sensitive != prompt.case_sensitive else None
        scales.set_wording(db, exam, prompt, as_typed(text), as_typed(reference), case_sensitive)
        scales.set_strategy(prompt, strategy)
    warning = "" if before is None else _marks_moved(before, hand_marks(db, prompt).level)
    return redirect(request, f"/prompts/{prompt.id}/settings", "The question was saved.", warning)


def _marks_moved(before: Ints, after: Ints) -> str:
    """What a change in whether capitals matter did to the marks given by hand."""
    if len(before) != len(after) or not (moved := int(np.count_nonzero(before != after))):
        return ""
    if lost := int(np.count_nonzero((before != after) & (after == NO_LEVEL))):
        return (
            f"{counted(lost, 'answer')} lost the mark that came from the same words in other "
            "capitals, and must be graded again. Untick the box to bring those marks back."
        )
    return f"{counted(moved, 'answer')} took the mark of the same words in other capitals."


@router.post("/prompts/{prompt_id}/scale")
def set_scale(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, form: Annotated[ScaleForm, Form()]
) -> Response:
    rows, carry = form.rows(), form.carry()
    scale = make_scale(filter(None, rows))
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        refuse_stale(stamp(form.scale_version), prompt.scale_version, "The scale")
        refuse_stale(form.seen, prompt.scale, "The scale")
        in_use = scales.points_in_use(db, prompt)
        if _meaning(scale) != _meaning(prompt.scale) and set(in_use) - carry.keys():
            return render(
                request,
                "questions/_carry.html",
                prompt=prompt,
                rows=rows,
                scale=scale,
                in_use=in_use,
                frozen=prompt.id in frozen_prompt_ids(db, exam),
            )
        top = prompt.scale[-1].points
        scales.set_scale(db, exam, prompt, scale, carry)
    warning = bands_left_behind(exam, prompt, top)
    if from_htmx(request):
        return render(request, "questions/_scale.html", prompt=prompt, warning=warning)
    return redirect(request, f"/prompts/{prompt.id}/settings", "The scale was saved.", warning)


@router.post("/prompts/{prompt_id}/encoder/remove")
def remove_encoder(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    with writing(db):
        _, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        prompt.encoder = None
        prompt.touch(pool=True)
    return redirect(request, f"/prompts/{prompt.id}", "The machine goes by wording alone here.")
