"""Going back through the grades that one has given in a queue, and changing them."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Select, func

from app.errors import NotFound
from app.exams.models import Response
from app.exams.scales import Level
from app.grading.changes import (
    OutOfDate,
    change_mark,
    newest_grade_id,
    require_no_grade_since,
    twin_ids,
)
from app.grading.grades import Verdict, undo
from app.grading.hand_marks import hand_marks
from app.grading.models import Grade
from app.grading.queues import Card, Queue
from app.scoring.arrays import NO_LEVEL


@dataclass(frozen=True)
class EarlierGrade:
    grade: Grade
    card: Card
    level: Level | None
    """The mark now, which a later grade or a new scale may have changed."""
    steps_back: int
    before_id: int | None
    after_id: int | None
    newest_grade_id: int


def _own(queue: Queue, grade_id: int) -> Select[Grade]:
    return queue.own_grades().where(Grade.id == grade_id)


def earlier_grade(queue: Queue, grade_id: int) -> EarlierGrade | None:
    """None once it has been undone, as on a page left open."""
    db, own = queue.db, queue.own_grades()
    newest = newest_grade_id(db, queue.exam)
    if (grade := db.scalar(_own(queue, grade_id))) is None:
        return None
    response = db.get_one(Response, grade.response_id)
    hand = hand_marks(db, response.prompt)
    place = hand.roster.place_of(response.id)
    level = NO_LEVEL if place is None else hand.level[place]
    before = own.where(Grade.id < grade.id).with_only_columns(func.max(Grade.id))
    after = own.where(Grade.id > grade.id).with_only_columns(func.min(Grade.id), func.count())
    after_id, later_count = db.execute(after).one()
    return EarlierGrade(
        grade=grade,
        card=Card(response, 1 if grade.apart else len(twin_ids(db, response))),
        level=None if level == NO_LEVEL else response.prompt.scale[level],
        steps_back=later_count + 1,
        before_id=db.scalar(before),
        after_id=after_id,
        newest_grade_id=newest,
    )


def change_grade(
    queue: Queue,
    response: Response,
    grade_id: int,
    points: Decimal,
    *,
    seen: int,
    apart: bool,
    machine_visible: bool,
) -> Grade:
    """Needs `writing`. `apart` changes this response alone, and leaves the grade to its twins."""
    db = queue.db
    if (earlier := db.scalar(_own(queue, grade_id))) is None:
        raise OutOfDate("That grade had been undone or changed already, so this wasn’t saved.")
    if earlier.response_id != response.id:
        raise NotFound("grade")
    require_no_grade_since(db, response, seen)
    if earlier.apart or not apart:
        # Otherwise one answer would spend the review budget twice.
        undo(db, queue.caller, queue.exam, earlier.id)
    return change_mark(
        db,
        queue.caller,
        queue.exam,
        Verdict(response, points, apart or earlier.apart),
        queue.grade_purpose,
        machine_visible=machine_visible or earlier.machine_visible,
    )
