"""Deleted exams over REST."""

from datetime import datetime

from fastapi import APIRouter

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.exams.api import ExamBrief, ExamOut
from app.exams.models import Exam
from app.privacy import trash
from app.web.context import Db
from app.web.fields import Id, Listing
from app.web.paging import NewestFirst

router = APIRouter(tags=["privacy"])


class DeletedExam(ExamBrief):
    deleted_at: datetime
    kept_until: datetime


@router.get("/trash")
def list_trash(db: Db, caller: TokenHolder, pages: NewestFirst) -> Listing[DeletedExam]:
    """The deleted exams of the courses that you own."""

    def item(exam: Exam) -> DeletedExam:
        until = trash.kept_until(exam)
        return DeletedExam.brief(exam, deleted_at=exam.deleted_at, kept_until=until)

    return pages.listing(db, trash.restorable(db, caller), Exam.id, item)


@router.post("/trash/{exam_id}/restore")
def restore_exam(db: Db, caller: TokenHolder, once: Once, exam_id: Id) -> ExamOut:
    """Take an exam out of the trash."""
    return once.run(ExamOut, lambda: ExamOut.of(db, trash.restore(db, caller, exam_id)))


@router.delete("/trash/{exam_id}", status_code=204)
def purge_exam(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Remove a deleted exam for good, without waiting."""
    trash.purge_now(db, caller, exam_id)
