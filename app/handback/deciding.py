"""What the two queues of decisions share. A decision is a regrade that a release will tell."""

from decimal import Decimal
from functools import cached_property

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.permissions import Can
from app.exams.models import Prompt
from app.exams.service import exam_for
from app.grading.grades import give_one
from app.grading.verdicts import Verdict, covered_by, require_current
from app.handback.models import RegradeRequest
from app.handback.requests import in_state, requests_for
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Grade, Kind
from app.marks.samples import drawn_in, open_sample
from app.queues.queue import Queue
from app.record.models import Action
from app.record.service import note_of
from app.releases.models import Decision
from app.scoring.arrays import Flags


def hand_given(prompt: Prompt, hand: HandMarks, place: int) -> Decimal | None:
    return None if hand.unsettled[place] else prompt.scale[hand.level[place]].points


class DecisionQueue(Queue):
    kind = Kind.REGRADE

    def __init__(self, db: Session, caller: Caller, exam_id: int) -> None:
        super().__init__(db, caller, exam_for(db, caller, exam_id, Can.GRADE))
        self.requests = requests_for(db, caller, self.exam)

    @cached_property
    def asked(self) -> list[int]:
        """The ids of the responses with an open request, the longest waiting first."""
        still_open = self.requests.where(in_state("open")).order_by(RegradeRequest.id)
        return list(self.db.scalars(still_open.with_only_columns(RegradeRequest.response_id)))

    def untold(self, *, on_request: bool) -> Select[Grade]:
        """This queue's grades, as long as no student has been told of them."""
        untold = select(Decision.grade_id).filter_by(exam_id=self.exam.id, release_id=None)
        ours = untold.where(Decision.request_id.is_not(None) == on_request)
        return super().grades().where(Grade.id.in_(ours))

    def may_decide(self, hand: HandMarks) -> Flags:
        """An open check's answers wait for it, and an owner's marks for an owner."""
        free = ~drawn_in(open_sample(self.db, self.exam), hand)
        if not may(self.db, self.caller, self.exam.course_id, Can.OVERRULE):
            free &= ~np.isin(
                hand.grade_id, [one.id for one in hand.grades.values() if one.by_owner]
            )
        return free

    def store(self, verdict: Verdict, request: RegradeRequest | None, reply: str = "") -> Grade:
        """Needs `writing`. Identical answers get the mark too, unless the verdict is `apart`.

        An answer without any is set apart, so that the machine's other marks stay as released.
        """
        hand = hand_marks(self.db, verdict.prompt)
        place = require_current(verdict, hand)
        why = "On a student’s request" if request else "Looked at again after others’ requests"
        verdict = verdict._replace(
            kind=Kind.REGRADE,
            apart=verdict.apart or covered_by(hand, place, self.kind) == 1,
            machine_visible=bool(hand.unsettled[place] or hand.confirmed[place]),
            reason=verdict.reason or why,
        )
        grade = give_one(self.db, self.caller, self.exam, verdict)
        self.db.add(
            Decision(
                grade=grade,
                exam_id=self.exam.id,
                request_id=request.id if request else None,
                reply=reply,
            )
        )
        if request:
            note_of(self.db, self.exam, Action.REQUEST_DECIDED)
        self.db.flush()
        return grade
