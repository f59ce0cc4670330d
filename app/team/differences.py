"""The answers on which two graders differ, until an owner settles them."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import User
from app.accounts.permissions import Can
from app.errors import Conflict
from app.exams.models import Exam, Response
from app.exams.rubrics import Ticks
from app.exams.scales import Level
from app.exams.service import response_for, responses_in
from app.grading.grades import give_one
from app.grading.verdicts import Verdict, covered_by
from app.marks.hand_marks import hand_marks
from app.marks.models import Grade, Kind
from app.marks.resolution import UNGRADED, Given
from app.marks.second_marks import Pair, unsettled_pairs


@dataclass(frozen=True)
class Difference:
    response: Response
    first: Level
    first_by: str
    second: Level
    second_by: str
    mark: Level | None
    """The hand-given mark now, which is the first unless a grader has changed it since."""
    over: int
    covers: int
    first_ticks: Ticks | None
    second_ticks: Ticks | None


def _standing(db: Session, pair: Pair) -> tuple[int, Given | None]:
    """How many answers have the disputed mark, and the grade that gives it now."""
    hand = hand_marks(db, pair.prompt)
    place = hand.roster.whereabouts[pair.response_id][1]
    return covered_by(hand, place, Kind.SETTLE), hand.grade_at(place)


def differences(db: Session, exam: Exam, pairs: Sequence[Pair]) -> list[Difference]:
    ids = list({pair.response_id for pair in pairs})
    responses = {response.id: response for response in responses_in(db, exam, ids)}
    user_ids = {user_id for one in pairs for user_id in (one.first_user_id, one.second_user_id)}
    emails = dict(db.execute(select(User.id, User.email).where(User.id.in_(user_ids))).all())

    def difference(pair: Pair) -> Difference:
        (covers, grade), scale = _standing(db, pair), pair.prompt.scale
        return Difference(
            responses[pair.response_id],
            first=scale[pair.first],
            first_by=emails[pair.first_user_id],
            second=scale[pair.second],
            second_by=emails[pair.second_user_id],
            mark=scale[grade.level] if grade else None,
            over=grade.id if grade else UNGRADED,
            covers=covers,
            first_ticks=pair.ticks[0],
            second_ticks=pair.ticks[1],
        )

    return [difference(pair) for pair in pairs]


def settle(
    db: Session,
    caller: Caller,
    response_id: int,
    points: Decimal | None,
    items: frozenset[int] | None = None,
    *,
    over: int | None = None,
    scale_version: int | None = None,
) -> tuple[Exam, Grade]:
    """Needs `writing`. The mark goes to everyone whom the first grade marked."""
    exam, response = response_for(db, caller, response_id, Can.LEAD_TEAM)
    disputed = [pair.response_id for pair in unsettled_pairs(db, exam)]
    if response.id not in disputed:
        raise Conflict("This answer has no difference left to settle, so nothing was saved.")
    verdict = Verdict(response.prompt, response.id, points, Kind.SETTLE, None, over, scale_version)
    return exam, give_one(db, caller, exam, verdict._replace(items=items))
