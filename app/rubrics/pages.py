"""The rubric editor. It is a page of its own, and from htmx a part of any other."""

import re
from typing import Annotated, Any, NamedTuple

import numpy as np
from fastapi import Form, Request, Response
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy.orm import Session

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Invalid
from app.exams.models import Exam, Prompt
from app.exams.overall import bands_left_behind
from app.exams.rubrics import MAX_ITEM_TEXT
from app.exams.service import prompt_for
from app.formats.numbers import parse_points
from app.grading import rubrics
from app.marks.hand_marks import hand_marks
from app.marks.holds import frozen_prompt_ids
from app.readers.consent import server_for
from app.readers.server import named_server
from app.rubrics.consequences import Bare, carry_for, consequences
from app.rubrics.drafting import draft_rubric
from app.scoring.tally import MAX_ITEMS
from app.web.context import AppSettings, Db
from app.web.fields import Id, Prose
from app.web.forms import as_typed, refuse_stale, stamp
from app.web.pages import from_htmx, page_router, points, redirect, render

router = page_router()

Typed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ITEM_TEXT)]
KEEP, REMOVE = "keep", "remove"


class Row(NamedTuple):
    id: str = ""
    text: str = ""
    points: str = "1"
    feedback: str = ""
    fate: str = KEEP
    """Or REMOVE, or the id of the item to merge it into."""


class RubricForm(BaseModel):
    """The table's columns, as typed."""

    seen: str = ""
    id: list[Typed] = Field(default=[], max_length=2 * MAX_ITEMS)
    text: list[Typed] = []
    points: list[Typed] = []
    feedback: list[Prose] = []
    fate: list[Typed] = []
    start_points: Typed = ""
    min_points: Typed = ""
    max_points: Typed = ""
    add: bool = False
    agreed: str = ""
    """Stands for the consequences that the teacher has been shown."""
    bare: Bare = "keep"

    @classmethod
    def of(cls, prompt: Prompt) -> "RubricForm":
        form = cls(seen=stamp(prompt.stored_rubric))
        if (rubric := prompt.rubric) is None:
            return form
        limits = {
            "start_points": rubric.start_points or None,
            "min_points": rubric.min_points,
            "max_points": rubric.max_points,
        }
        typed = {name: points(value) for name, value in limits.items() if value is not None}
        rows = [Row(str(i.id), i.text, points(i.points), i.feedback) for i in rubric.items]
        return form.model_copy(update=typed).with_rows(rows)

    def rows(self) -> list[Row]:
        columns = [getattr(self, name) for name in Row._fields]
        if len(set(map(len, columns))) > 1 or not all(
            re.fullmatch(r"\d{0,18}", id) for id in self.id
        ):
            raise Invalid("The form arrived incomplete. Reload the page and try again.")
        return [Row(*cells) for cells in zip(*columns, strict=True)]

    def filled_rows(self) -> list[Row]:
        return [row for row in self.rows() if row.id or row.text]

    def with_rows(self, rows: list[Row]) -> "RubricForm":
        return self.model_copy(
            update={name: [getattr(row, name) for row in rows] for name in Row._fields}
        )

    def change(self, prompt: Prompt) -> rubrics.Change:
        rows = self.filled_rows()
        kept = [row for row in rows if row.fate == KEEP]
        if {row.fate for row in rows} - {KEEP, REMOVE} - {row.id for row in kept}:
            raise Invalid("An item can be merged only into one that is kept.")
        if not all(row.text and row.points for row in kept):
            raise Invalid("Each item needs its text and its points. To drop one, choose “Remove”.")
        drafts = [
            rubrics.Draft(
                int(row.id) if row.id else None,
                row.text,
                parse_points(row.points),
                as_typed(row.feedback),
                [int(other.id) for other in rows if other.id and other.fate == row.id],
            )
            for row in kept
        ]
        typed = self.model_dump(include={"start_points", "min_points", "max_points"})
        limits = {name: parse_points(value) for name, value in typed.items() if value}
        return rubrics.plan_change(prompt, drafts, **limits)


def _show(
    request: Request, db: Session, exam: Exam, prompt: Prompt, form: RubricForm, **more: Any
) -> Response:
    hand, settings = hand_marks(db, prompt), request.app.state.settings
    values: dict[str, Any] = {
        "fragment": from_htmx(request),
        "exam": exam,
        "prompt": prompt,
        "typed": form,
        "rows": form.rows() or [Row()] * 3,
        "to_judge": int(np.count_nonzero(hand.half_judged)),
        "frozen": prompt.id in frozen_prompt_ids(db, exam),
        "has_reader": named_server(settings) is not None,
        "may_draft": server_for(db, settings, exam) is not None,
        "is_draft": False,
        "asked": None,
        "said": "",
        "warning": "",
    }
    return render(request, "rubrics/editor.html", **values | more)


@router.get("/prompts/{prompt_id}/rubric")
def editor(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
    return _show(request, db, exam, prompt, RubricForm.of(prompt))


@router.post("/prompts/{prompt_id}/rubric")
def save(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, form: Annotated[RubricForm, Form()]
) -> Response:
    """Or with `add`, only show it again with one more row."""
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        if form.add:
            return _show(request, db, exam, prompt, form.with_rows([*form.rows(), Row()]))
        refuse_stale(form.seen, prompt.stored_rubric, "The rubric")
        change = form.change(prompt)
        asked = consequences(db, exam, prompt, change)
        agreed = stamp((asked, change.rubric.cap))
        if asked and form.agreed != agreed:
            return _show(
                request, db, exam, prompt, form, asked=asked, agreed=agreed, new=change.rubric
            )
        carry = carry_for(db, prompt, change.rubric, form.bare if asked else "keep")
        top = prompt.scale[-1].points
        rubrics.set_rubric(db, exam, prompt, change, carry)
    said = f"The rubric was saved. The question is out of {points(change.rubric.cap)}."
    return _show(
        request,
        db,
        exam,
        prompt,
        RubricForm.of(prompt),
        said=said,
        warning=bands_left_behind(exam, prompt, top),
    )


@router.post("/prompts/{prompt_id}/rubric/draft")
def draft(
    request: Request,
    db: Db,
    caller: SignedIn,
    settings: AppSettings,
    prompt_id: Id,
    form: Annotated[RubricForm, Form()],
) -> Response:
    """Adds the language model's items to those that are typed, and saves nothing."""
    exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
    typed, drafted = form.filled_rows(), draft_rubric(db, settings, exam, prompt)
    if drafted.max_points and not (typed or form.max_points):
        form.max_points = points(drafted.max_points)
    rows = [Row("", one.text, points(one.points), one.feedback) for one in drafted.items]
    return _show(request, db, exam, prompt, form.with_rows([*typed, *rows]), is_draft=True)


@router.post("/prompts/{prompt_id}/rubric/remove")
def remove(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    with writing(db):
        rubrics.remove_rubric(db, *prompt_for(db, caller, prompt_id, Can.SET_UP))
    notice = "The question is marked by levels again. Every mark kept its points."
    return redirect(request, f"/prompts/{prompt_id}/settings", notice)
