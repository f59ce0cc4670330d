"""The review queue over REST."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.errors import Conflict
from app.exams.service import response_for
from app.queues.api.teach import NEXT_CARD, CardOut, next_card
from app.queues.pick_reasons import tell_reason
from app.queues.review import ReviewQueue
from app.web.context import Db
from app.web.fields import Id, Points

router = APIRouter(tags=["review"])


class ReasonOut(BaseModel):
    """As things stood when the response was picked."""

    strategy: str = Field(description="A review strategy, `teaching` or `random-batch`.")
    machine_points: Points | None
    chance_wrong: float
    grade: str | None = Field(description="The student's overall grade.")
    other_grade: str | None = Field(description="The likeliest other one.")
    alone: bool = Field(description="Whether this response alone could bring that about.")


@router.get("/exams/{exam_id}/review/next", **NEXT_CARD)
def next_to_review(db: Db, caller: TokenHolder, exam_id: Id) -> CardOut | Response:
    """The response that brings the exam nearest to ready.

    It goes on serving once the exam is ready, and gives 204 when the budget is spent.
    """
    return next_card(ReviewQueue(db, caller, exam_id))


@router.get("/responses/{response_id}/review-reason")
def review_reason(db: Db, caller: TokenHolder, response_id: Id) -> ReasonOut:
    """Why the review picked this response. It gives 409 until the response is graded."""
    exam, response = response_for(db, caller, response_id, Can.GRADE)
    if (reason := tell_reason(db, caller, exam, response)) is None:
        raise Conflict("The review queue has not picked this response.")
    return ReasonOut(**vars(reason))
