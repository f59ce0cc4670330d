"""Deleted exams: restoring them, and removing them for good."""

from datetime import datetime, timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, courses_owned_by, require
from app.accounts.permissions import Can
from app.db import writing
from app.errors import NotFound
from app.exams.models import Exam
from app.exams.service import lock_exam
from app.migrate import remove_copies_aside
from app.privacy.copies import delete_for_good
from app.privacy.traces import scrub_files
from app.record.models import Action, Event
from app.record.service import note
from app.tables import now

KEPT_FOR = timedelta(days=30)


def kept_until(exam: Exam) -> datetime:
    assert exam.deleted_at is not None
    return exam.deleted_at + KEPT_FOR


def restorable(db: Session, caller: Caller) -> Select[Exam]:
    owned = [course.id for course in courses_owned_by(db, caller)]
    return select(Exam).where(Exam.course_id.in_(owned), Exam.deleted_at > now() - KEPT_FOR)


def _deleted_exam_for(db: Session, caller: Caller, exam_id: int) -> Exam:
    exam = lock_exam(db, exam_id)
    if exam is None or exam.deleted_at is None or kept_until(exam) <= now():
        raise NotFound("deleted exam")
    require(db, caller, exam.course_id, Can.HANDLE_DATA, "deleted exam")
    return exam


def restore(db: Session, caller: Caller, exam_id: int) -> Exam:
    exam = _deleted_exam_for(db, caller, exam_id)
    exam.deleted_at = None
    note(db, caller, Action.EXAM_RESTORED, exam.name, course_id=exam.course_id, exam_id=exam.id)
    return exam


def purge_now(db: Session, caller: Caller, exam_id: int) -> None:
    """Commits, since the files can only be scrubbed afterwards."""
    with writing(db):
        exam = _deleted_exam_for(db, caller, exam_id)
        note(db, caller, Action.EXAM_PURGED, exam.name, course_id=exam.course_id, exam_id=exam.id)
        delete_for_good(db, exam)
    remove_copies_aside(db.get_bind().engine)
    scrub_files(db)


def purge_expired(db: Session) -> int:
    """Remove the exams whose time is up, each in its own transaction, and say how many."""
    purged = 0
    for exam_id in db.scalars(select(Exam.id).where(Exam.deleted_at <= now() - KEPT_FOR)).all():
        with writing(db):
            # Another server may have been quicker.
            if exam := lock_exam(db, exam_id):
                where = {"course_id": exam.course_id, "exam_id": exam.id}
                db.add(Event(who="Markbound", action=Action.EXAM_PURGED, detail=exam.name, **where))
                delete_for_good(db, exam)
                purged += 1
    if purged:
        scrub_files(db)
    return purged
