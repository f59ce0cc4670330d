"""What an exam's student pages show, and until when they take requests."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from app.db import writing
from app.exams.models import Exam
from app.exams.service import lock_exam
from app.handback.models import Terms
from app.record.models import Action
from app.record.service import note_of
from app.tables import now

USUAL_WINDOW = timedelta(days=14)


def terms_of(db: Session, exam: Exam) -> Terms:
    """Until any are stored, those that would hold if the marks were handed back now."""
    return db.get(Terms, exam.id, populate_existing=True) or Terms(
        exam_id=exam.id,
        withdrawn=False,
        show_model_answers=False,
        show_missed_items=True,
        requests_until=(now() + USUAL_WINDOW).replace(hour=23, minute=59, second=0, microsecond=0),
    )


def open_window(db: Session, exam: Exam, terms: Terms) -> None:
    """Unless an owner has chosen, the time for requests runs from the first student's look."""
    if terms not in db:
        with writing(db):
            lock_exam(db, exam.id)
            db.add(terms_of(db, exam))


def set_terms(
    db: Session,
    exam: Exam,
    *,
    withdrawn: bool,
    show_model_answers: bool,
    show_missed_items: bool,
    requests_until: datetime | None,
) -> Terms:
    """Needs `writing` and the exam's lock."""
    db.add(terms := terms_of(db, exam))
    terms.withdrawn, terms.requests_until = withdrawn, requests_until
    terms.show_model_answers, terms.show_missed_items = show_model_answers, show_missed_items
    if db.is_modified(terms):
        said = [
            "pages withdrawn" if withdrawn else "pages open",
            f"model answers {'shown' if show_model_answers else 'hidden'}",
            f"missed items {'shown' if show_missed_items else 'hidden'}",
            f"requests until {requests_until:%Y-%m-%d %H:%M %Z}"
            if requests_until
            else "no requests",
        ]
        note_of(db, exam, Action.HAND_BACK_SET, ", ".join(said))
    return terms
