"""An exam's saved replies. Changes need `writing` and the exam's lock."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import Invalid
from app.exams.models import Exam
from app.handback.models import SavedReply

MOST_SAVED = 100


def saved_replies(db: Session, exam: Exam) -> list[SavedReply]:
    return list(db.scalars(select(SavedReply).filter_by(exam_id=exam.id).order_by(SavedReply.id)))


def save_reply(db: Session, exam: Exam, text: str) -> None:
    kept = [reply.text for reply in saved_replies(db, exam)]
    if not text or text in kept:
        return
    if len(kept) >= MOST_SAVED:
        raise Invalid(f"An exam keeps at most {MOST_SAVED} saved replies. Remove one.")
    db.add(SavedReply(exam_id=exam.id, text=text))


def remove_reply(db: Session, exam: Exam, reply_id: int) -> None:
    db.execute(delete(SavedReply).filter_by(exam_id=exam.id, id=reply_id))
