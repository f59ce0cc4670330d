"""Who may see marks at the moment. `reading` asks here before it serves any."""

from typing import Literal

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import upsert, writing
from app.errors import Conflict
from app.exams.models import Exam
from app.marks.models import (
    CLAIM_LIFETIME,
    Auditor,
    BlindSample,
    FreshSecondMark,
    Kind,
    Offer,
    SampleStatus,
    Viewing,
)
from app.tables import now

Way = Literal["viewed", "exported"]


class Blindfolded(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "The marks are hidden from you until your check is finished, so that they can’t sway "
            "your grades. Finish the check, or abandon it."
        )


def audited_by(db: Session, caller: Caller) -> list[int]:
    """The ids of the exams in whose open audit the caller is an auditor."""
    theirs = select(BlindSample.exam_id).join(Auditor).where(Auditor.user_id == caller.id)
    return list(db.scalars(theirs.where(BlindSample.status == SampleStatus.OPEN)))


def is_blind(db: Session, caller: Caller, exam: Exam) -> bool:
    """Whether the caller is an auditor of an open audit, and so may see no mark and no result."""
    return exam.id in audited_by(db, caller)


def is_second_marking(db: Session, caller: Caller, exam: Exam) -> bool:
    holding = exists().where(
        Offer.exam_id == exam.id,
        Offer.user_id == caller.id,
        Offer.kind == Kind.SECOND,
        Offer.offered_at > now() - CLAIM_LIFETIME,
    )
    return bool(db.scalar(select(holding)))


def refuse_auditor(db: Session, caller: Caller, exam: Exam) -> None:
    """For what names no mark, but tells how often the machine is right."""
    if is_blind(db, caller, exam):
        raise Blindfolded


def seal_second_marks(db: Session, caller: Caller, exam: Exam) -> None:
    """Once someone could have seen a first mark, no other try at its second would be blind."""
    theirs = (FreshSecondMark.exam_id == exam.id) & (FreshSecondMark.user_id == caller.id)
    if db.scalar(select(exists().where(theirs))):
        with writing(db):
            db.execute(delete(FreshSecondMark).where(theirs))


def reveal_hand_marks(db: Session, caller: Caller, exam: Exam) -> None:
    """Call before showing the marks that other people gave."""
    if is_second_marking(db, caller, exam):
        raise Conflict(
            "The marks are hidden from you while you have an answer open for second marking. "
            "Mark it, or choose “Stop for now” on the exam’s team page."
        )
    seal_second_marks(db, caller, exam)


def reveal(db: Session, caller: Caller, exam: Exam, way: Way = "viewed") -> None:
    """Comes before anything that tells a machine mark. Audit reports mention it."""
    refuse_auditor(db, caller, exam)
    reveal_hand_marks(db, caller, exam)
    if db.get(Viewing, (exam.id, caller.id, way)) is None:
        with writing(db):
            viewing = upsert(db, Viewing).values(exam_id=exam.id, user_id=caller.id, way=way)
            db.execute(viewing.on_conflict_do_nothing())
