"""Going back through the grades that one has given in a queue."""

from dataclasses import dataclass

from sqlalchemy import func

from app.exams.models import Response
from app.exams.scales import Level
from app.marks.hand_marks import hand_marks
from app.marks.models import Grade
from app.queues.queue import Card, Queue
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


def earlier_grade(queue: Queue, grade_id: int) -> EarlierGrade | None:
    """None once it has been undone or its answer replaced, as on a page left open."""
    db, own = queue.db, queue.own_grades()
    if (grade := db.scalar(own.where(Grade.id == grade_id))) is None:
        return None
    response = db.get_one(Response, grade.response_id)
    hand = hand_marks(db, response.prompt)
    if (place := hand.roster.place_of(response.id)) is None:
        return None
    level = hand.level[place]
    before = own.where(Grade.id < grade.id).with_only_columns(func.max(Grade.id))
    after = own.where(Grade.id > grade.id).with_only_columns(func.min(Grade.id), func.count())
    after_id, later_count = db.execute(after).one()
    return EarlierGrade(
        grade=grade,
        card=queue.card_for(response, hand, place),
        level=None if level == NO_LEVEL else response.prompt.scale[level],
        steps_back=later_count + 1,
        before_id=db.scalar(before),
        after_id=after_id,
    )
