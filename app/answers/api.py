"""Reusing an earlier exam over REST."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.answers import reuse
from app.answers.matching import match
from app.db import writing
from app.errors import Invalid
from app.exams.service import prompt_for, prompts_of
from app.grading.api.scales import CarriedLevel
from app.points import MAX_LEVELS
from app.web.context import Db
from app.web.fields import Id

router = APIRouter(tags=["exams"])


class PromptPair(BaseModel):
    prompt: Id
    source: Id = Field(description="The earlier exam's prompt.")


class PromptPairIn(PromptPair):
    carry: list[CarriedLevel] = Field(
        default=[],
        max_length=MAX_LEVELS,
        description="What its marks become. It is needed if it has some, on other points.",
    )


class CopyIn(BaseModel):
    source: Id = Field(description="The earlier exam.")
    prompts: list[PromptPairIn] | None = Field(
        default=None, max_length=1000, description="By default, matched by wording or name."
    )
    overall: bool | None = Field(
        default=None,
        description="Copy the bands and weights too. By default, unless `prompts` is given.",
    )


class CopyOut(BaseModel):
    prompts: list[PromptPair]
    examples: int = Field(description="Graded answers that came along.")
    marked: int = Field(description="Responses that are marked as their twins.")


@router.post("/exams/{exam_id}/copy")
def copy_into(db: Db, caller: TokenHolder, once: Once, exam_id: Id, body: CopyIn) -> CopyOut:
    """Give this exam an earlier one's scales, wording and graded answers. It ends any bound.

    Without `prompts`, they are matched by wording, or by name where one has none. It gives 409 if
    marks would be stranded on another scale, until `carry` says what each becomes.
    """

    def copy() -> CopyOut:
        exam, source = reuse.both_exams(db, caller, exam_id, body.source)
        if body.prompts is None:
            matched = match(prompts_of(db, exam), prompts_of(db, source))
            pairs = {prompt_id: earlier.id for prompt_id, earlier in matched.items()}
        else:
            pairs = {pair.prompt: pair.source for pair in body.prompts}
            if len(pairs) < len(body.prompts):
                raise Invalid("A prompt can reuse only one earlier prompt.")
        with_rule = body.prompts is None if body.overall is None else body.overall
        carries = {p.prompt: {c.old: c.new for c in p.carry} for p in body.prompts or []}
        reused = reuse.reuse(db, exam, source, pairs, carries, with_rule=with_rule)
        done = [PromptPair(prompt=new, source=old) for new, old in sorted(pairs.items())]
        return CopyOut(prompts=done, examples=reused.examples, marked=reused.marked)

    return once.run(CopyOut, copy)


@router.delete("/prompts/{prompt_id}/examples", status_code=204)
def remove_examples(db: Db, caller: TokenHolder, prompt_id: Id) -> None:
    """Remove the graded answers that came from an earlier exam. It ends any bound."""
    with writing(db):
        reuse.forget(db, *prompt_for(db, caller, prompt_id, Can.SET_UP))
