"""Who may see marks at the moment. `reading` asks here before it serves any."""

from typing import Literal, NamedTuple

from sqlalchemy import BigInteger, bindparam, delete, exists, select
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


_USER, _EXAM = bindparam("user", type_=BigInteger), bindparam("exam", type_=BigInteger)
_AUDITED = select(BlindSample.exam_id).join(Auditor).where(Auditor.user_id == _USER)
_AUDITED = _AUDITED.where(BlindSample.status == SampleStatus.OPEN)
_FRESH = (FreshSecondMark.exam_id == _EXAM) & (FreshSecondMark.user_id == _USER)
_VIEW = select(
    _AUDITED.where(BlindSample.exam_id == _EXAM).exists(),
    exists().where(
        Offer.exam_id == _EXAM,
        Offer.user_id == _USER,
        Offer.kind == Kind.SECOND,
        Offer.offered_at > bindparam("since", callable_=lambda: now() - CLAIM_LIFETIME),
    ),
    exists().where(_FRESH),
    exists().where(
        Viewing.exam_id == _EXAM, Viewing.user_id == _USER, Viewing.way == bindparam("way")
    ),
)


class _View(NamedTuple):
    """How someone stands to an exam's marks. Most requests ask, so it is one query."""

    is_blind: bool
    is_second_marking: bool
    has_fresh_second_marks: bool
    is_noted: bool

    @classmethod
    def of(cls, db: Session, caller: Caller, exam: Exam, way: Way = "viewed") -> "_View":
        found = db.execute(_VIEW, {"user": caller.id, "exam": exam.id, "way": way}).one()
        return cls(*map(bool, found))


def audited_by(db: Session, caller: Caller) -> list[int]:
    """The ids of the exams in whose open audit the caller is an auditor."""
    return list(db.scalars(_AUDITED, {"user": caller.id}))


def is_blind(db: Session, caller: Caller, exam: Exam) -> bool:
    """Whether the caller is an auditor of an open audit, and so may see no mark and no result."""
    return _View.of(db, caller, exam).is_blind


def is_second_marking(db: Session, caller: Caller, exam: Exam) -> bool:
    return _View.of(db, caller, exam).is_second_marking


def refuse_auditor(db: Session, caller: Caller, exam: Exam) -> None:
    """For what names no mark, but tells how often the machine is right."""
    if is_blind(db, caller, exam):
        raise Blindfolded


def seal_second_marks(db: Session, caller: Caller, exam: Exam) -> None:
    """Once someone could have seen a first mark, no other try at its second would be blind."""
    if _View.of(db, caller, exam).has_fresh_second_marks:
        with writing(db):
            db.execute(delete(FreshSecondMark).where(_FRESH), {"user": caller.id, "exam": exam.id})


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
    view = _View.of(db, caller, exam, way)
    if view.is_blind:
        raise Blindfolded
    if view.is_second_marking or view.has_fresh_second_marks:
        reveal_hand_marks(db, caller, exam)
    if not view.is_noted:
        with writing(db):
            viewing = upsert(db, Viewing).values(exam_id=exam.id, user_id=caller.id, way=way)
            db.execute(viewing.on_conflict_do_nothing())
