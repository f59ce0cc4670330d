"""Setting one student's mark apart, with a reason, and bringing it back. Both need `writing`."""

from decimal import Decimal

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.errors import Invalid
from app.exams.service import response_for
from app.grading.grades import give_one
from app.grading.verdicts import Verdict, require_current
from app.marks.hand_marks import hand_marks, hand_marks_as_of
from app.marks.models import Grade, Kind
from app.marks.resolution import UNGRADED


def regrade(
    db: Session,
    caller: Caller,
    response_id: int,
    points: Decimal | None,
    reason: str,
    *,
    over: int | None = None,
    scale_version: int | None = None,
    items: frozenset[int] | None = None,
    adjustment: Decimal | None = None,
) -> Grade:
    """Neither twins nor the model follow it."""
    exam, response = response_for(db, caller, response_id, Can.GRADE)
    if not reason.strip():
        raise Invalid("Say why the mark is being changed. The reason is kept in its history.")
    hand = hand_marks(db, response.prompt)
    verdict = Verdict(response.prompt, response.id, points, Kind.REGRADE, True, over, scale_version)
    place = require_current(verdict, hand)
    by_machine = hand.unsettled[place] or hand.confirmed[place]
    verdict = verdict._replace(items=items, adjustment=adjustment)
    verdict = verdict._replace(machine_visible=bool(by_machine), reason=reason.strip())
    return give_one(db, caller, exam, verdict)


def rejoin(db: Session, caller: Caller, response_id: int, over: int | None = None) -> Grade:
    """The student gets the mark of everyone else who wrote the same."""
    exam, response = response_for(db, caller, response_id, Can.GRADE)
    verdict = Verdict(response.prompt, response.id, None, Kind.REJOIN, over=over)
    return give_one(db, caller, exam, verdict)


def grade_as_of(db: Session, caller: Caller, response_id: int, seen: int) -> int:
    """The grade that gave the response its mark when `seen` was the newest."""
    hand = hand_marks_as_of(db, response_for(db, caller, response_id, Can.GRADE)[1].prompt, seen)
    place = hand.roster.place_of(response_id)
    return UNGRADED if place is None else int(hand.grade_id[place])
