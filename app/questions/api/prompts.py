"""A prompt's settings, and the reasons for a mark, over REST."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.models import Prompt
from app.exams.service import prompt_for, response_for
from app.grading import scales
from app.grading.api.scales import LevelBody
from app.questions.explaining import reasons_for
from app.readers.api import SaidOut
from app.web.context import Db
from app.web.fields import Id, Points, Prose

router = APIRouter(tags=["prompts"])


class PromptChange(BaseModel):
    """What is left out stays as it is."""

    text: Prose | None = None
    reference: Prose | None = Field(default=None, description="Model answers, one a line.")
    case_sensitive: bool | None = None
    strategy: str | None = Field(default=None, description="How the teaching queue picks.")


class PromptDetail(BaseModel):
    id: Id
    exam: Id
    name: str
    text: str
    reference: str
    case_sensitive: bool
    strategy: str
    encoder: str | None = Field(description="Null where the model works on n-grams alone.")
    levels: list[LevelBody]

    @classmethod
    def of(cls, prompt: Prompt) -> "PromptDetail":
        levels = [LevelBody(**vars(level)) for level in prompt.scale]
        return cls(**{**vars(prompt), "exam": prompt.exam_id, "levels": levels})


class SimilarOut(BaseModel):
    text: str
    points: Points
    similarity: float


class PhraseOut(BaseModel):
    text: str
    effect: float = Field(description="In points; above zero where the phrase raised the mark.")


class TickOut(BaseModel):
    id: Id
    ticked: bool
    chance: float | None = Field(description="That it deserves a tick. Null where a person said.")
    words: list[str] = Field(description="Those of the answer that led the machine to tick it.")


class ReasonsOut(BaseModel):
    points: Points | None
    source: str
    confidence: float | None
    similar: list[SimilarOut]
    phrases: list[PhraseOut]
    key: str | None = Field(description="Why the key gave the mark, or left the answer open.")
    readings: list[SaidOut]
    flags: list[str] = Field(description="The model's reasons for a person to look.")
    items: list[TickOut] = Field(description="One for each of the rubric's.")


@router.get("/prompts/{prompt_id}")
def get_prompt(db: Db, caller: TokenHolder, prompt_id: Id) -> PromptDetail:
    """A prompt's wording, model answers and levels."""
    return PromptDetail.of(prompt_for(db, caller, prompt_id)[1])


@router.patch("/prompts/{prompt_id}")
def change_prompt(db: Db, caller: TokenHolder, prompt_id: Id, body: PromptChange) -> PromptDetail:
    """Change a prompt's wording or settings. What is left out stays as it is."""
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        new = PromptDetail.of(prompt).model_copy(update=body.model_dump(exclude_none=True))
        scales.set_wording(db, exam, prompt, new.text, new.reference, new.case_sensitive)
        scales.set_strategy(prompt, new.strategy)
    return PromptDetail.of(prompt)


@router.get("/responses/{response_id}/explanation")
def explain_mark(db: Db, caller: TokenHolder, response_id: Id) -> ReasonsOut:
    """Why a response has its mark.

    For a mark by the model, it has the graded answers most like this one, and its telling phrases.
    """
    reasons = reasons_for(db, caller, *response_for(db, caller, response_id))
    return ReasonsOut(
        points=reasons.level.points if reasons.level else None,
        source=reasons.source.name.lower(),
        confidence=reasons.confidence,
        similar=[
            SimilarOut(text=one.text, points=one.level.points, similarity=one.similarity)
            for one in reasons.similar
        ],
        phrases=[PhraseOut(text=one.text, effect=one.effect) for one in reasons.phrases],
        key=reasons.key,
        readings=[SaidOut.of(one) for one in reasons.readings],
        flags=sorted(flag.lower() for flag in reasons.flags),
        items=[
            TickOut(id=one.item.id, ticked=one.is_ticked, chance=one.chance, words=list(one.words))
            for one in reasons.ticks
        ],
    )
