"""Keeps a REST client, which names no page, from replacing someone else's grade unawares."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.models import User
from app.accounts.permissions import Can
from app.errors import Conflict
from app.exams.models import Exam
from app.grading.assignments import require_assigned
from app.grading.verdicts import Giver, OwnersMark, Verdict, require_current, require_may_replace
from app.marks.hand_marks import hand_marks
from app.marks.models import Kind, Offer
from app.marks.resolution import UNGRADED
from app.marks.samples import drawn_in, lacks_verdict, open_sample


def with_consent(
    db: Session, caller: Caller, exam: Exam, verdicts: Sequence[Verdict]
) -> list[Verdict]:
    """The verdicts, each `over` the grade that stands, if the caller may replace them all.

    Without naming a grade, people replace their own, and owners anyone's, unless a queue served
    them the response. It needs `writing`.
    """
    prompts = {verdict.prompt for verdict in verdicts}
    hands, sample = {prompt: hand_marks(db, prompt) for prompt in prompts}, open_sample(db, exam)
    for_check = {one: drawn_in(sample, hand) & lacks_verdict(hand) for one, hand in hands.items()}
    offers = select(Offer.response_id, Offer.kind).filter_by(user_id=caller.id, exam_id=exam.id)
    served = dict(db.execute(offers).all())
    refuse_outsider = cache(lambda: require_assigned(db, caller, exam, prompts))
    giver = cache(lambda: Giver(caller.id, may(db, caller, exam.course_id, Can.OVERRULE)))

    def agreed(verdict: Verdict) -> Verdict:
        hand, response_id = hands[verdict.prompt], verdict.response_id
        place = require_current(verdict._replace(over=None), hand)
        standing = hand.grade_at(place)
        if verdict.kind is Kind.TEACH and served.get(response_id) is Kind.REVIEW:
            verdict = verdict._replace(kind=Kind.REVIEW)
        if standing is None or verdict.over == UNGRADED or for_check[verdict.prompt][place]:
            return verdict
        refuse_outsider()
        try:
            require_may_replace(giver(), verdict.kind, hand, standing, standing.ticks)
        except OwnersMark as refusal:
            raise Conflict(f"Nothing was saved for response {response_id}. {refusal}") from refusal
        is_free = standing.user_id == caller.id or (giver().is_owner and response_id not in served)
        if verdict.over != standing.id and (verdict.over or not is_free):
            raise Conflict(
                f"Nothing was saved: response {response_id} now has a grade from "
                f"{db.get_one(User, standing.user_id).email}. "
                f'To replace it, send "replaces": "{standing.id}".'
            )
        return verdict._replace(over=standing.id)

    return [agreed(verdict) for verdict in verdicts]
