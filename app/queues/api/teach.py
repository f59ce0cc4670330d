"""The teaching queue over REST, and the card that every queue serves."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.exams.rubrics import UNJUDGED
from app.queues.queue import Queue
from app.queues.teach import TeachQueue
from app.web.context import Db
from app.web.fields import Id

router = APIRouter(tags=["grading"])


class CardOut(BaseModel):
    id: Id
    prompt: str = Field(description="The prompt's name.")
    prompt_id: Id
    student: str
    text: str | None
    covers: int = Field(description="How many responses one grade marks, twins included.")
    items: list[Id] = Field(description="The rubric items that an earlier grade ticked.")
    unjudged: list[Id] = Field(description="Those that the rubric has gained since that grade.")


NEXT_CARD: dict[str, Any] = {
    "response_model": CardOut,
    "responses": {204: {"description": "Nothing is left."}},
}


def next_card(queue: Queue) -> CardOut | Response:
    if (card := queue.serve()) is None:
        return Response(status_code=204)
    response, rubric = card.response, card.response.prompt.rubric
    # A grade over REST counts as blind, so nothing that may be the machine's is shown.
    ticks = None if card.proposed else card.ticks
    return CardOut(
        id=response.id,
        prompt=response.prompt.name,
        prompt_id=response.prompt_id,
        student=response.student.key,
        text=response.text,
        covers=card.covers,
        items=rubric.ids_of(ticks) if rubric else [],
        unjudged=rubric.ids_of(ticks, UNJUDGED) if rubric else [],
    )


@router.get("/prompts/{prompt_id}/next", **NEXT_CARD)
def next_to_teach(db: Db, caller: TokenHolder, prompt_id: Id) -> CardOut | Response:
    """The response that would teach the prompt's model most."""
    return next_card(TeachQueue(db, caller, prompt_id))
