"""The review budget and its forecast over REST."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Invalid
from app.exams.models import Exam
from app.exams.service import exam_for
from app.planning import planner
from app.planning.planner import StrategyName
from app.queues.budget import budget_of, count_for_share
from app.queues.pace import pace_of
from app.queues.review import strategy_of
from app.scoring.review.planner import Outlook
from app.web.context import Db
from app.web.fields import Id, Total

router = APIRouter(tags=["review"])

MAX_GRADES = 10**8
Share = Annotated[Total, Field(ge=0, le=1)]


class BudgetIn(BaseModel):
    """Give at most one of the first four. An empty body lifts the budget."""

    count: int | None = Field(default=None, ge=0, le=MAX_GRADES, description="Spent ones included.")
    share: Share | None = Field(default=None, description="Of all responses; likewise.")
    minutes: Annotated[Total, Field(ge=0, le=10**6)] | None = Field(
        default=None, description="From now on, at your own pace."
    )
    goal: Share | None = Field(
        default=None, description="The share of students to get the right overall grade."
    )
    strategy: StrategyName | None = Field(default=None, description="Alone, it keeps the budget.")


class BudgetOut(BaseModel):
    total: int | None
    spent: int
    left: int | None
    strategy: str
    seconds_per_grade: float = Field(description="Your own pace, or a guess until it is known.")

    @classmethod
    def of(cls, db: Session, caller: Caller, exam: Exam) -> "BudgetOut":
        budget = budget_of(db, exam)
        return cls(
            **vars(budget),
            strategy=strategy_of(exam),
            seconds_per_grade=round(pace_of(db, caller, exam).seconds, 1),
        )


class ForecastOut(BaseModel):
    """The machine's own estimate of the share of students with the right overall grade."""

    now: Outlook | None = Field(description="With a 90% range. Null until all are marked.")
    budgets: list[int] = Field(description="Numbers of further grades.")
    curves: dict[str, list[float]] = Field(description="By strategy: the share after each budget.")


class SplitOut(BaseModel):
    teaching: dict[str, int] = Field(description="More grades by prompt id, where they would pay.")
    review: int
    audit: int
    expected: float | None = Field(description="The forecast afterwards, once all are marked.")


@router.get("/exams/{exam_id}/review/budget")
def get_budget(db: Db, caller: TokenHolder, exam_id: Id) -> BudgetOut:
    """The review's budget, and how much of it is spent."""
    return BudgetOut.of(db, caller, exam_for(db, caller, exam_id))


@router.put("/exams/{exam_id}/review/budget")
def set_budget(db: Db, caller: TokenHolder, exam_id: Id, body: BudgetIn) -> BudgetOut:
    """Limit the review by a count, a share, minutes or a goal, and choose how it picks."""
    amounts = body.model_dump(exclude={"strategy"}, exclude_none=True)
    if len(amounts) > 1:
        raise Invalid("Give one of count, share, minutes and goal, not several.")
    exam, more = exam_for(db, caller, exam_id, Can.PLAN), None
    strategy = body.strategy or strategy_of(exam)
    if body.minutes is not None:
        more = planner.grades_for(db, caller, exam, body.minutes, "minutes", strategy)
    if body.goal is not None:
        more = planner.grades_for(db, caller, exam, 100 * body.goal, "goal", strategy)
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.PLAN)
        exam.review_strategy = body.strategy or exam.review_strategy
        if more is not None:
            planner.allow_more(db, exam, more)
        elif body.share is not None:
            planner.set_budget(exam, count_for_share(db, exam, body.share))
        elif amounts or body.strategy is None:
            planner.set_budget(exam, body.count)
    return BudgetOut.of(db, caller, exam)


@router.get("/exams/{exam_id}/review/forecast")
def get_forecast(db: Db, caller: TokenHolder, exam_id: Id) -> ForecastOut:
    """What more review is expected to buy. Only an audit proves anything."""
    found = planner.forecast_for(db, caller, exam_for(db, caller, exam_id))
    return ForecastOut(**vars(found)) if found else ForecastOut(now=None, budgets=[], curves={})


@router.get("/exams/{exam_id}/review/split")
def get_split(
    db: Db, caller: TokenHolder, exam_id: Id, grades: Annotated[int, Query(ge=0, le=MAX_GRADES)]
) -> SplitOut:
    """A proposal for sharing that many grades between teaching, review and an audit."""
    exam = exam_for(db, caller, exam_id)
    proposal = planner.propose(db, caller, exam, grades, strategy_of(exam))
    return SplitOut(
        teaching={str(one.prompt.id): more for one, more in proposal.teaching},
        review=proposal.review,
        audit=proposal.audit,
        expected=proposal.expected,
    )
