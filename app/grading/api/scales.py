"""Scales over REST."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.scales import Level, make_scale
from app.exams.service import prompt_for
from app.grading import scales
from app.points import MAX_LEVELS
from app.web.context import Db
from app.web.fields import Id, Points, Prose

router = APIRouter(tags=["prompts"])


class LevelBody(BaseModel):
    points: Points
    name: Annotated[str, StringConstraints(max_length=200)] | None = None
    description: Prose = ""
    feedback: Prose = ""


class ScaleOut(BaseModel):
    levels: list[LevelBody] = Field(min_length=2, max_length=MAX_LEVELS)


class CarriedLevel(BaseModel):
    old: Points
    new: Points | None = Field(description="Null puts those answers back in the queue.")


class ScaleIn(ScaleOut):
    carry: list[CarriedLevel] = Field(
        default=[],
        max_length=MAX_LEVELS,
        description="What existing marks become. Those not named here keep their points.",
    )


@router.put("/prompts/{prompt_id}/scale")
def set_scale(db: Db, caller: TokenHolder, prompt_id: Id, body: ScaleIn) -> ScaleOut:
    """Replace the prompt's levels. Other points end the exam's freeze, and its bound.

    A change that would strand marks gives 409, until `carry` says what each becomes.
    """
    scale = make_scale(
        Level(one.points, one.name or "", one.description, one.feedback) for one in body.levels
    )
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        scales.set_scale(db, exam, prompt, scale, {one.old: one.new for one in body.carry})
    return ScaleOut(levels=[LevelBody(**vars(level)) for level in scale])
