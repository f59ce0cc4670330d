"""Exams over REST."""

from datetime import datetime
from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams import service
from app.exams.models import Exam, ExamStatus
from app.web.context import Db
from app.web.fields import Id, Listing, Name, Points
from app.web.paging import NewestFirst

router = APIRouter(tags=["exams"])


class PromptOut(BaseModel):
    id: Id
    name: str
    responses: int
    levels: list[Points]


class ExamChange(BaseModel):
    name: Name


class ExamBrief(BaseModel):
    id: Id
    name: str
    course: Id
    status: ExamStatus
    created_at: datetime

    @classmethod
    def brief(cls, exam: Exam, **more: object) -> Self:
        own = {name: getattr(exam, name) for name in ("id", "name", "status", "created_at")}
        return cls.model_validate({"course": exam.course_id} | own | more)


class ExamOut(ExamBrief):
    progress: float = Field(description="From 0 to 1 while the exam is preparing.")
    problem: str | None = Field(description="Why the exam failed.")
    students: int
    prompts: list[PromptOut]

    @classmethod
    def of(cls, db: Session, exam: Exam) -> "ExamOut":
        counts = service.response_counts(db, exam)
        return cls.brief(
            exam,
            progress=exam.progress,
            problem=exam.status_note if exam.status is ExamStatus.FAILED else None,
            students=service.student_count(db, exam),
            prompts=[
                PromptOut(
                    id=prompt.id,
                    name=prompt.name,
                    responses=counts.get(prompt.id, 0),
                    levels=[level.points for level in prompt.scale],
                )
                for prompt in service.prompts_of(db, exam)
            ],
        )


@router.get("/exams")
def list_exams(
    db: Db, caller: TokenHolder, pages: NewestFirst, course: Id | None = None
) -> Listing[ExamBrief]:
    """Your exams, newest first."""
    exams = service.visible_exams(caller)
    if course is not None:
        exams = exams.where(Exam.course_id == course)
    return pages.listing(db, exams, Exam.id, ExamBrief.brief)


@router.get("/exams/{exam_id}")
def get_exam(db: Db, caller: TokenHolder, exam_id: Id) -> ExamOut:
    """The exam and its prompts. Poll this until `status` is `ready`."""
    return ExamOut.of(db, service.exam_for(db, caller, exam_id, ready=False))


@router.patch("/exams/{exam_id}")
def rename_exam(db: Db, caller: TokenHolder, exam_id: Id, body: ExamChange) -> ExamOut:
    """Rename an exam."""
    with writing(db):
        exam = service.exam_for(db, caller, exam_id, Can.SET_UP, ready=False)
        exam.name = body.name
    return ExamOut.of(db, exam)


@router.delete("/exams/{exam_id}", status_code=204)
def delete_exam(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Move the exam to the trash, from which it can be restored for 30 days."""
    with writing(db):
        service.delete_exam(db, caller, exam_id)
