"""Why the review queue picked a response. It is told only once the grade is given."""

from decimal import Decimal

from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.calibration.models import Pick
from app.db import upsert
from app.errors import Conflict
from app.exams.models import Exam, Response
from app.marks.blindness import reveal
from app.marks.exam_marks import ExamMarks
from app.marks.hand_marks import hand_marks
from app.points import from_units
from app.scoring.arrays import MarkTable
from app.scoring.grid import NO_GRADE
from app.scoring.overall import complete
from app.scoring.review.reward import why

RANDOM_BATCH = "random-batch"
TEACHING = "teaching"


class PickReason(BaseModel):
    """As things stood at the pick. Grades are band names, or totals without bands."""

    strategy: str
    machine_points: Decimal | None
    chance_wrong: float
    grade: str | None
    other_grade: str | None
    """The likeliest other one, if any was plausible."""
    alone: bool
    """Whether this response could bring that about without another correction."""
    suspect: bool = False


def reason_for(marks: ExamMarks, table: MarkTable, row: int, strategy: str) -> PickReason:
    reason, names = why(table, marks.rule, row), marks.overall_rule.band_names

    def named(grade: int | None) -> str | None:
        if grade is None or not complete(table)[reason.student]:
            return None
        if not names:
            return f"{from_units(grade):f} points"
        return "no grade" if grade == NO_GRADE else names[grade]

    return PickReason(
        strategy=strategy,
        machine_points=marks.points(row),
        chance_wrong=reason.chance_mark_wrong,
        grade=named(reason.grade),
        other_grade=named(reason.other_grade),
        alone=reason.alone,
        suspect=bool(marks.suspect[row]),
    )


def keep_reason(db: Session, response: Response, reason: PickReason) -> None:
    values = {
        "in_random_batch": reason.strategy == RANDOM_BATCH,
        "reason": reason.model_dump(mode="json"),
    }
    db.execute(
        upsert(db, Pick)
        .values(response_id=response.id, prompt_id=response.prompt_id, **values)
        .on_conflict_do_update(index_elements=["response_id"], set_=values)
    )


def tell_reason(db: Session, caller: Caller, exam: Exam, response: Response) -> PickReason | None:
    """None if the review queue never picked the response."""
    if (pick := db.get(Pick, response.id)) is None:
        return None
    hand = hand_marks(db, response.prompt)
    place = hand.roster.place_of(response.id)
    if place is not None and hand.unsettled[place]:
        raise Conflict("The reason is told once the answer is graded, so that it can’t sway you.")
    reveal(db, caller, exam)
    return PickReason.model_validate(pick.reason)
