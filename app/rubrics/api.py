"""Rubrics over REST."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Conflict
from app.exams.rubrics import MAX_ITEM_TEXT, Rubric
from app.exams.service import prompt_for
from app.grading import rubrics
from app.grading.api.scales import CarriedLevel
from app.points import MAX_LEVELS
from app.rubrics.consequences import Bare, carry_for, consequences
from app.rubrics.drafting import draft_rubric
from app.scoring.tally import MAX_ITEMS
from app.web.context import AppSettings, Db
from app.web.fields import Id, Points, Prose

router = APIRouter(tags=["prompts"])

ItemText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ITEM_TEXT)
]


class ItemBody(BaseModel):
    text: ItemText
    points: Points = Field(description="Below zero for a deduction.")
    feedback: Prose = Field(default="", description="For the students whom it costs points.")


class ItemIn(ItemBody):
    id: Id | None = Field(
        default=None, description="Without one it is new, unless an item that is left has its text."
    )
    merges: list[Id] = Field(
        default=[],
        max_length=MAX_ITEMS,
        description="Items that become part of it. It is ticked wherever one of them was.",
    )


class ItemOut(ItemBody):
    id: Id


class Limits(BaseModel):
    start_points: Points | None = Field(
        default=None,
        description="With nothing ticked. By default 0, or full marks if no item adds points.",
    )
    min_points: Points | None = Field(default=None, description="By default 0.")
    max_points: Points | None = Field(default=None, description="By default the most possible.")


class RubricIn(Limits):
    items: list[ItemIn] = Field(min_length=1, max_length=MAX_ITEMS)
    carry: list[CarriedLevel] = Field(
        default=[],
        max_length=MAX_LEVELS,
        description="What marks that are points alone become.",
    )
    points_alone: Bare | None = Field(
        default=None,
        description="For those that `carry` doesn't name: they `keep` their points, `scale` with "
        "the total, or are marked `again`.",
    )


class RubricOut(Limits):
    items: list[ItemOut] = Field(description="Empty for a prompt that is marked by levels.")

    @classmethod
    def of(cls, rubric: Rubric | None) -> "RubricOut":
        return cls.model_validate(asdict(rubric) if rubric else {"items": []})


class DraftOut(BaseModel):
    items: list[ItemBody]
    max_points: Points | None


@router.get("/prompts/{prompt_id}/rubric")
def get_rubric(db: Db, caller: TokenHolder, prompt_id: Id) -> RubricOut:
    """A prompt's rubric. It has no items where the prompt is marked by levels."""
    return RubricOut.of(prompt_for(db, caller, prompt_id)[1].rubric)


@router.put("/prompts/{prompt_id}/rubric")
def set_rubric(db: Db, caller: TokenHolder, prompt_id: Id, body: RubricIn) -> RubricOut:
    """Replace the rubric, and rescore. Anything but new feedback ends its freeze, and its bound.

    An item that is left out is removed. It gives 409 if marks that are points alone would be
    stranded, or if the rubric's total changes under them, until `points_alone` or `carry` says what
    they become.
    """
    drafts = [rubrics.Draft(**dict(item)) for item in body.items]
    limits = {name: getattr(body, name) for name in Limits.model_fields}
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        change = rubrics.plan_change(prompt, drafts, **limits)
        is_unsaid = prompt.rubric and not (body.carry or body.points_alone)
        if is_unsaid and (out_of := consequences(db, exam, prompt, change).bare_out_of):
            raise Conflict(
                f"Some marks are points alone, given out of {out_of}, and the rubric would go from "
                f"{change.rubric.floor} to {change.rubric.cap}. Send `points_alone` or `carry`."
            )
        carry = carry_for(db, prompt, change.rubric, body.points_alone or "keep")
        named = {one.old: one.new for one in body.carry}
        rubrics.set_rubric(db, exam, prompt, change, {**carry, **named})
    return RubricOut.of(change.rubric)


@router.delete("/prompts/{prompt_id}/rubric", status_code=204)
def remove_rubric(db: Db, caller: TokenHolder, prompt_id: Id) -> None:
    """Go back to levels. Every mark keeps its points. It ends the prompt's freeze.

    It gives 409 while an item is not yet judged.
    """
    with writing(db):
        rubrics.remove_rubric(db, *prompt_for(db, caller, prompt_id, Can.SET_UP))


@router.post("/prompts/{prompt_id}/rubric/preview")
def draft(db: Db, caller: TokenHolder, settings: AppSettings, prompt_id: Id) -> DraftOut:
    """Have the language model draft a rubric from some answers. Nothing is stored."""
    drafted = draft_rubric(db, settings, *prompt_for(db, caller, prompt_id, Can.SET_UP))
    items = [ItemBody(**one._asdict()) for one in drafted.items]
    return DraftOut(items=items, max_points=drafted.max_points)
