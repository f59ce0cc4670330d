"""Exporting and erasing a student's data over REST."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.exams.service import student_for
from app.handback.api.requests import RequestOut
from app.lti.models import Learner
from app.points import from_units
from app.privacy import erasure
from app.privacy.export import Released, StudentData, export
from app.readers.api import SaidOut
from app.releases.api.marks import ScoreOut, TotalOut
from app.students.api import StudentName, StudentRecordOut
from app.web.context import AppSettings, Db
from app.web.fields import Id, Total

router = APIRouter(tags=["privacy"])


class ReleasedOut(BaseModel):
    number: int
    at: datetime
    overall: TotalOut
    marks: list[ScoreOut]

    @classmethod
    def of(cls, released: Released) -> "ReleasedOut":
        return cls(
            number=released.release.number,
            at=released.release.created_at,
            overall=TotalOut.of(released.overall),
            marks=[ScoreOut.of(line) for line in released.answers],
        )


class LmsOut(BaseModel):
    course: str
    user: str = Field(description="The platform's id for the student.")
    name: str
    identifiers: dict[str, str]
    grade: Total | None = Field(description="In the gradebook, when it was last read.")
    sent: Total | None

    @classmethod
    def of(cls, learner: Learner) -> "LmsOut":
        return cls(
            course=learner.activity.lms_course.title,
            user=learner.subject,
            name=learner.name,
            identifiers=learner.identifiers,
            grade=learner.found,
            sent=learner.ours if learner.wanted is None else learner.wanted,
        )


class StudentExport(StudentRecordOut):
    exam_name: str
    course_name: str
    identifiers: dict[str, str] = Field(description="Other ids that came in the uploaded file.")
    attributes: dict[str, str]
    auto_points: Total | None
    auto_marks: dict[str, Total | None] = Field(description="Given by the school's own system.")
    outside_points: Total | None
    releases: list[ReleasedOut]
    lms: list[LmsOut]
    reused: list[Id] = Field(description="The responses that other exams have as examples.")
    readings: dict[Id, list[SaidOut]] = Field(description="By response.")
    regrade_requests: list[RequestOut]
    links_expire_at: list[datetime] = Field(description="One for each of their private links.")
    other_attempts: list["StudentExport"]

    @classmethod
    def of_data(cls, data: StudentData) -> "StudentExport":
        exam, student = data.record.exam, data.record.student
        record = StudentRecordOut.of(data.record)
        for mark in record.marks:
            for answer in filter(None, [mark.response, *mark.replaced]):
                for grade in answer.history:
                    grade.by = data.alias_of(grade.by)
        return cls(
            **dict(record),
            exam_name=exam.name,
            course_name=exam.course.name,
            identifiers=student.identifiers,
            attributes=student.attributes,
            auto_points=student.auto_points,
            auto_marks={
                name: None if units is None else from_units(units)
                for name, units in student.auto_marks.items()
            },
            outside_points=student.outside_points,
            releases=[ReleasedOut.of(one) for one in data.releases],
            reused=data.reused_ids,
            readings={one: [*map(SaidOut.of, said)] for one, said in data.readings.items() if said},
            regrade_requests=[RequestOut.of(case) for case in data.cases],
            links_expire_at=data.link_expiries,
            lms=[LmsOut.of(learner) for learner in data.in_lms],
            other_attempts=[cls.of_data(one) for one in data.other_attempts],
        )


class Namesake(StudentName):
    exam: Id
    in_trash: bool


class ErasureOut(BaseModel):
    responses: int
    examples: int = Field(description="Copies in other exams, also from ones that are gone.")
    releases: int
    ends_freeze: bool
    abandons_audit: bool
    is_only_student: bool
    elsewhere: list[Namesake] = Field(description="The same id in your other exams; not erased.")


@router.get("/students/{student_id}/export")
def export_student(db: Db, caller: TokenHolder, student_id: Id) -> StudentExport:
    """Everything that the exam holds about the student. Graders are numbered, not named."""
    return StudentExport.of_data(export(db, caller, student_id))


@router.get("/students/{student_id}/erasure")
def preview_erasure(db: Db, caller: TokenHolder, student_id: Id) -> ErasureOut:
    """What erasing the student would reach, and where else they may be."""
    exam, student = student_for(db, caller, student_id, Can.HANDLE_DATA)
    elsewhere = [
        Namesake(
            id=one.id, student=one.key, name=one.name, exam=its.id, in_trash=bool(its.deleted_at)
        )
        for its, one in erasure.namesakes(db, caller, student)
    ]
    return ErasureOut(**vars(erasure.consequences(db, exam, student)), elsewhere=elsewhere)


@router.delete("/students/{student_id}", status_code=204)
def erase_student(
    db: Db,
    settings: AppSettings,
    caller: TokenHolder,
    student_id: Id,
    end_freeze: Annotated[bool, Query(description="Agree that audits' bounds end.")] = False,
) -> None:
    """Erase the student from the exam and its releases. This can't be undone.

    While marks are frozen for an audit it gives 409, unless `end_freeze` is true.
    """
    erasure.erase(db, settings, caller, student_id, end_freeze=end_freeze)
