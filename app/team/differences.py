"""The answers on which two graders differ, until an owner settles them."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import Role, User
from app.errors import Conflict
from app.exams.models import Exam, Response
from app.exams.scales import Level
from app.exams.service import response_for
from app.grading import changes
from app.grading.grades import Verdict, responses_in
from app.grading.hand_marks import hand_marks, is_live
from app.grading.models import Grade, Purpose
from app.grading.second_marks import Pair, pairs_of
from app.scoring.arrays import NO_LEVEL

REASON = "Settled after second marking."


@dataclass(frozen=True)
class Difference:
    response: Response
    first: Level
    first_by: str
    second: Level
    second_by: str
    mark: Level | None
    """The hand-given mark now, which is the first unless a grader has changed it since."""


def unsettled_pairs(db: Session, exam: Exam) -> list[Pair]:
    """Any grade that an owner gives after the second mark settles it."""
    pairs = [pair for pair in pairs_of(db, exam) if pair.first != pair.second]
    marked_twice = select(Grade.response_id).where(
        Grade.prompt_id.in_({pair.prompt.id for pair in pairs}), Grade.purpose == Purpose.SECOND
    )
    owners = select(Grade.response_id, func.max(Grade.id)).where(
        Grade.response_id.in_(marked_twice), Grade.by_owner, is_live()
    )
    latest = dict(db.execute(owners.group_by(Grade.response_id)).all())
    return [pair for pair in pairs if latest.get(pair.response_id, 0) < pair.second_grade_id]


def differences(db: Session, exam: Exam, pairs: Sequence[Pair]) -> list[Difference]:
    ids = list({pair.response_id for pair in pairs})
    responses = {response.id: response for response in responses_in(db, exam, ids)}
    user_ids = {user_id for one in pairs for user_id in (one.first_user_id, one.second_user_id)}
    emails = dict(db.execute(select(User.id, User.email).where(User.id.in_(user_ids))).all())

    def difference(pair: Pair) -> Difference:
        hand, scale = hand_marks(db, pair.prompt), pair.prompt.scale
        place = hand.roster.place_of(pair.response_id)
        level = NO_LEVEL if place is None else hand.level[place]
        return Difference(
            responses[pair.response_id],
            first=scale[pair.first],
            first_by=emails[pair.first_user_id],
            second=scale[pair.second],
            second_by=emails[pair.second_user_id],
            mark=None if level == NO_LEVEL else scale[level],
        )

    return [difference(pair) for pair in pairs]


def settle(
    db: Session,
    caller: Caller,
    response_id: int,
    points: Decimal,
    *,
    seen: int | None = None,
    scale_version: int | None = None,
) -> tuple[Exam, Grade]:
    """Needs `writing`. `seen` is the newest grade that the caller knew of."""
    exam, response = response_for(db, caller, response_id, Role.OWNER)
    if all(pair.response_id != response.id for pair in unsettled_pairs(db, exam)):
        raise Conflict("This answer has no difference left to settle, so nothing was saved.")
    changes.require_outside_check(db, exam, response)
    changes.require_scale(response, scale_version)
    if seen is not None:
        changes.require_no_grade_since(db, response, seen)
    verdict = Verdict(response, points)
    return exam, changes.change_mark(
        db, caller, exam, verdict, Purpose.TEACH, machine_visible=False, reason=REASON
    )
