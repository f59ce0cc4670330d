"""Readiness and the standard over REST."""

from dataclasses import replace

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.overall import standard_of
from app.exams.service import exam_for
from app.queues.pace import pace_of
from app.readiness import service
from app.readiness.words import ReadyVerdict, verdict_on
from app.scoring.review.readiness import Standard
from app.web.context import Db
from app.web.fields import Id

router = APIRouter(tags=["review"])


class ReadinessOut(ReadyVerdict):
    chance: float | None = Field(description="Of meeting the standard. Ready takes 0.85.")
    grades_needed: int | None = Field(description="An estimate, for `review/next`.")
    minutes_needed: int | None = Field(description="At your own pace.")


class StandardIn(BaseModel):
    """What is left out stays as it is."""

    right: float | None = Field(
        default=None, ge=0.5, le=1, description="Of overall grades, or without bands of marks."
    )
    wrongly_failed: float | None = Field(
        default=None, ge=0, le=1, description="The most, as a share of all students."
    )
    read_fails: bool | None = Field(default=None, description="Nobody fails on an unread answer.")


@router.get("/exams/{exam_id}/readiness")
def get_readiness(db: Db, caller: TokenHolder, exam_id: Id) -> ReadinessOut:
    """Whether the marks are fit to release. 409 while you audit this exam.

    The figures are null until every response has a mark. Without bands, `expected_wrong` counts
    marks.
    """
    exam = exam_for(db, caller, exam_id)
    state = service.readiness_of(db, caller, exam)
    grades = state.grades_needed
    return ReadinessOut(
        **dict(verdict_on(state)),
        chance=state.risk.chance if state.risk else None,
        grades_needed=grades,
        minutes_needed=grades and pace_of(db, caller, exam).minutes_for(grades),
    )


@router.get("/exams/{exam_id}/standard")
def get_standard(db: Db, caller: TokenHolder, exam_id: Id) -> Standard:
    """What the marks must meet to be ready."""
    return standard_of(exam_for(db, caller, exam_id))


@router.put("/exams/{exam_id}/standard")
def set_standard(db: Db, caller: TokenHolder, exam_id: Id, body: StandardIn) -> Standard:
    """Say what the marks must meet to be ready. Checks still hold."""
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.PLAN)
        standard = replace(standard_of(exam), **body.model_dump(exclude_none=True))
        service.set_standard(db, exam, standard)
    return standard
