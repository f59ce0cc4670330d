"""Finding what the caller may see. Inside `writing`, a look-up also locks the exam."""

from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Select, bindparam, func, select
from sqlalchemy.orm import Session, selectinload

from app.accounts.access import Caller, require, visible_course_ids
from app.accounts.permissions import Can
from app.db import is_writing
from app.errors import Conflict, Invalid, NotFound
from app.exams.merges import wait_for_merge
from app.exams.models import Exam, ExamStatus, LateAnswers, Prompt, Response, Student
from app.record.models import Action
from app.record.service import note
from app.tables import now

Row = TypeVar("Row")
LAST_EXAM = "last_exam"
"""In a session's `info`: the id of the exam that was last looked up."""
# Nearly every request runs these, and building one takes longer than running it.
_EXAM = select(Exam).filter_by(id=bindparam("id")).execution_options(populate_existing=True)
_LOCKED_EXAM = _EXAM.with_for_update(key_share=True)
_PROMPT = select(Prompt).filter_by(id=bindparam("id")).execution_options(populate_existing=True)
_EXAM_OF_PROMPT = select(Prompt.exam_id).filter_by(id=bindparam("id"))


def lock_exam(db: Session, exam_id: int) -> Exam | None:
    """The exam as it is now. Changes to one exam queue here, and so happen one at a time."""
    db.flush()
    return db.scalar(_LOCKED_EXAM if is_writing(db) else _EXAM, {"id": exam_id})


def exam_for(
    db: Session,
    caller: Caller,
    exam_id: int | None,
    need: Can = Can.READ,
    *,
    ready: bool = True,
    thing: str = "exam",
) -> Exam:
    exam = None if exam_id is None else lock_exam(db, exam_id)
    if exam is None or exam.deleted_at:
        raise NotFound(thing)
    db.info[LAST_EXAM] = exam.id
    require(db, caller, exam.course_id, need, thing)
    if ready and exam.late_answers is LateAnswers.STORING:
        wait_for_merge(db, exam.id)
        return exam_for(db, caller, exam_id, need, thing=thing)
    if ready and exam.status is ExamStatus.PREPARING and not exam.late_answers:
        raise Conflict("This exam is still being prepared. Try again shortly.")
    if ready and exam.status is ExamStatus.FAILED:
        raise Conflict(f"This exam could not be prepared. {exam.status_note}")
    return exam


def prompt_for(
    db: Session, caller: Caller, prompt_id: int, need: Can = Can.READ
) -> tuple[Exam, Prompt]:
    exam_id = db.scalar(_EXAM_OF_PROMPT, {"id": prompt_id})
    exam = exam_for(db, caller, exam_id, need, thing="question")
    return exam, db.execute(_PROMPT, {"id": prompt_id}).scalar_one()


def response_for(
    db: Session, caller: Caller, response_id: int, need: Can = Can.READ
) -> tuple[Exam, Response]:
    exam_id = db.scalar(select(Prompt.exam_id).join(Response).where(Response.id == response_id))
    exam = exam_for(db, caller, exam_id, need, thing="answer")
    return exam, _still_there(db.get(Response, response_id, populate_existing=True), "answer")


def student_for(
    db: Session, caller: Caller, student_id: int, need: Can = Can.READ
) -> tuple[Exam, Student]:
    exam_id = db.scalar(select(Student.exam_id).where(Student.id == student_id))
    exam = exam_for(db, caller, exam_id, need, thing="student")
    return exam, _still_there(db.get(Student, student_id, populate_existing=True), "student")


def _still_there(row: Row | None, thing: str) -> Row:
    """A student can be erased while a change waits for the exam's lock."""
    if row is None:
        raise NotFound(thing)
    return row


def visible_exams(caller: Caller) -> Select[Exam]:
    mine = Exam.course_id.in_(visible_course_ids(caller))
    return select(Exam).where(mine, Exam.deleted_at.is_(None))


def exams_of(db: Session, caller: Caller) -> list[Exam]:
    return list(db.scalars(visible_exams(caller).order_by(Exam.id.desc())))


def prompts_of(db: Session, exam: Exam) -> list[Prompt]:
    query = select(Prompt).where(Prompt.exam_id == exam.id).order_by(Prompt.id)
    return list(db.scalars(query.execution_options(populate_existing=True)))


def student_count(db: Session, exam: Exam) -> int:
    people = select(func.count()).where(Student.exam_id == exam.id, Student.attempt == 1)
    return db.execute(people).scalar_one()


def attempts_of(db: Session, student: Student) -> list[Student]:
    """Each of the student's rows, the given one included."""
    same = select(Student).filter_by(exam_id=student.exam_id, key=student.key)
    return list(db.scalars(same.order_by(Student.attempt)))


def response_counts(db: Session, exam: Exam) -> dict[int, int]:
    """By prompt id."""
    counts = (
        select(Response.prompt_id, func.count())
        .join(Prompt)
        .where(Prompt.exam_id == exam.id, Response.replaced_at.is_(None))
        .group_by(Response.prompt_id)
    )
    return dict(db.execute(counts).all())


def delete_exam(db: Session, caller: Caller, exam_id: int) -> None:
    """Move it to the trash, from which an owner can restore it for a while."""
    exam = exam_for(db, caller, exam_id, Can.HANDLE_DATA, ready=False)
    exam.deleted_at = now()
    note(db, caller, Action.EXAM_DELETED, exam.name, course_id=exam.course_id, exam_id=exam.id)


def responses_in(db: Session, exam: Exam, ids: Sequence[int]) -> list[Response]:
    """The exam's responses with these ids, in their order."""
    if len(set(ids)) < len(ids):
        raise Invalid("The same answer was named twice.")
    query = select(Response).join(Prompt).where(Prompt.exam_id == exam.id, Response.id.in_(ids))
    query = query.options(selectinload(Response.prompt)).execution_options(populate_existing=True)
    found = {response.id: response for response in db.scalars(query)}
    if len(found) < len(ids):
        raise NotFound("answer")
    return [found[response_id] for response_id in ids]
