"""A student's record, and regrades, over REST."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.exams.models import Student
from app.exams.service import exam_for
from app.grading.api.grades import MarkIn
from app.marks.models import Grade, Kind, Scope
from app.students.record import Answer, Entry, StudentRecord, record_of
from app.students.regrades import grade_as_of, regrade, rejoin
from app.web.context import Db
from app.web.fields import Id, Listing, Points, Prose, Total

router = APIRouter(tags=["students"])


class HistoryItem(BaseModel):
    id: Id
    by: str
    at: datetime
    purpose: Kind
    points: Points | None = Field(
        description="Null for an undo, or for a return to the twins' mark."
    )
    adjustment: Points | None
    undoes: Id | None
    apart: bool
    machine_visible: bool
    reason: str

    @classmethod
    def of(cls, grade: Grade) -> "HistoryItem":
        return cls(
            id=grade.id,
            by=grade.user.email,
            at=grade.created_at,
            purpose=grade.kind,
            points=grade.points,
            adjustment=grade.adjustment,
            undoes=grade.undoes_id,
            apart=grade.scope is Scope.STUDENT,
            machine_visible=grade.machine_visible,
            reason=grade.reason,
        )


class StudentAnswer(BaseModel):
    id: Id
    text: str | None
    comment: str | None
    flag: str | None
    replaced_at: datetime | None
    history: list[HistoryItem]

    @classmethod
    def of(cls, answer: Answer) -> "StudentAnswer":
        response = answer.response
        return cls(
            id=response.id,
            text=response.text,
            comment=response.comment,
            flag=response.flag,
            replaced_at=response.replaced_at,
            history=[HistoryItem.of(grade) for grade in answer.history],
        )


class StudentMark(BaseModel):
    prompt: str = Field(description="The prompt's name.")
    prompt_id: Id
    points: Points | None
    source: str
    items: list[Id] | None = Field(description="The rubric items ticked. Null for points alone.")
    feedback: str = Field(description="The level's text, or which items were met and missed.")
    response: StudentAnswer | None = Field(description="Null where the prompt was not asked.")
    replaced: list[StudentAnswer] = Field(description="Responses that a later upload replaced.")

    @classmethod
    def of(cls, entry: Entry) -> "StudentMark":
        return cls(
            prompt=entry.prompt.name,
            prompt_id=entry.prompt.id,
            points=entry.level.points if entry.level else None,
            source=entry.source.name.lower(),
            items=entry.outcome.ids if entry.outcome else None,
            feedback=entry.feedback,
            response=StudentAnswer.of(entry.answer) if entry.answer else None,
            replaced=[StudentAnswer.of(answer) for answer in entry.replaced],
        )


class StudentName(BaseModel):
    id: Id
    student: str = Field(description="The school's own id.")
    name: str


class StudentRecordOut(StudentName):
    exam: Id
    attempts: list[Id] = Field(description="The ids of all the student's attempts, this one too.")
    total: Total | None = Field(description="This attempt's. Null while anything is missing.")
    band: str | None
    marks: list[StudentMark]

    @classmethod
    def of(cls, record: StudentRecord) -> "StudentRecordOut":
        return cls(
            id=record.student.id,
            student=record.student.key,
            name=record.student.name,
            exam=record.exam.id,
            attempts=[one.id for one in record.attempts],
            total=record.total,
            band=record.band,
            marks=[StudentMark.of(entry) for entry in record.entries],
        )


class RegradeIn(MarkIn):
    """On a rubric, `points` alone adjust the ticks that a person gave, or else stand alone."""

    adjustment: Points | None = Field(default=None, description="On top of the `items`.")
    reason: Prose
    seen: Id | None = Field(
        default=None,
        description="The newest grade that you know of. 409 if the mark's grade has changed since.",
    )


@router.get("/exams/{exam_id}/students/lookup")
def find_student(db: Db, caller: TokenHolder, exam_id: Id, student: Prose) -> Listing[StudentName]:
    """The exam's student who has this id at the school: an item for each attempt, or none."""
    exam = exam_for(db, caller, exam_id)
    found = db.scalars(select(Student).where(Student.exam_id == exam.id, Student.key == student))
    return Listing(items=[StudentName(id=one.id, student=one.key, name=one.name) for one in found])


@router.get("/students/{student_id}")
def get_student(db: Db, caller: TokenHolder, student_id: Id) -> StudentRecordOut:
    """A student's responses, marks and overall grade, with every grade ever given to them."""
    return StudentRecordOut.of(record_of(db, caller, student_id))


@router.post("/responses/{response_id}/regrades", status_code=201)
def add_regrade(
    db: Db, caller: TokenHolder, once: Once, response_id: Id, body: RegradeIn
) -> HistoryItem:
    """Change this student's mark, and no one else's."""

    def record() -> HistoryItem:
        over = None if body.seen is None else grade_as_of(db, caller, response_id, body.seen)
        mark = {name: value for name, value in body if name != "seen"}
        return HistoryItem.of(regrade(db, caller, response_id, over=over, **mark))

    return once.run(HistoryItem, record)


@router.post("/responses/{response_id}/rejoin", status_code=201)
def rejoin_twins(db: Db, caller: TokenHolder, once: Once, response_id: Id) -> HistoryItem:
    """Give a student who was set apart the mark of everyone else who wrote the same."""
    return once.run(HistoryItem, lambda: HistoryItem.of(rejoin(db, caller, response_id)))
