"""What the two queues of decisions share. A decision is a regrade that a release will tell."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.permissions import Can
from app.exams.models import Prompt, Response
from app.exams.rubrics import as_ticks
from app.exams.service import exam_for
from app.grading.grades import give_one
from app.grading.verdicts import Verdict, covered_by, require_current
from app.handback.models import RegradeRequest
from app.handback.requests import in_state, requests_for
from app.lazy import cached_property
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Grade, Kind
from app.marks.reading import marks_for, prompt_marks_for
from app.marks.samples import drawn_in, open_sample
from app.marks.sheets import Sheet
from app.queues.queue import Card, Queue
from app.record.models import Action
from app.record.service import note_of
from app.releases.amending import is_on_same_scale
from app.releases.editions import latest_release
from app.releases.models import Decision
from app.scoring.arrays import Flags


def given_now(prompt: Prompt, hand: HandMarks, place: int) -> Decimal | None:
    """By a person or the key, whether released or not."""
    levels = hand.roster.key_level if hand.keyed[place] else hand.level
    return None if hand.left_open[place] else prompt.scale[levels[place]].points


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

    @cached_property
    def _released(self) -> dict[int, Sheet]:
        if (release := latest_release(self.db, self.exam)) is None:
            return {}
        marks = marks_for(self.db, self.caller, self.exam, freeze_id=release.freeze_id)
        return {sheet.prompt_id: sheet for sheet in marks.sheets}

    def is_rescaled(self, prompt: Prompt) -> bool:
        released = self._released.get(prompt.id)
        return released is None or not is_on_same_scale(released, prompt)

    def sheet_in_question(self, prompt: Prompt) -> Sheet:
        """The released one, unless its points and ticks no longer mean the same."""
        if self.is_rescaled(prompt):
            return prompt_marks_for(self.db, self.caller, self.exam, [prompt])[0].sheet
        return self._released[prompt.id]

    def card_for(self, response: Response, hand: HandMarks, place: int) -> Card:
        """On a rubric it starts from the ticks in question, unless a person gave others."""
        card = super().card_for(response, hand, place)
        if card.ticks or response.prompt.rubric is None:
            return card
        sheet = self.sheet_in_question(response.prompt)
        if response.id not in sheet.response or sheet.outcome(response.id) is None:
            return card
        return replace(card, ticks=as_ticks(sheet.ticks[sheet.response == response.id][0]))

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

        An answer without any is set apart, so that the machine's other marks stay as released;
        but not from a person's grade, which late answers and next year's would go on getting.
        """
        hand = hand_marks(self.db, verdict.prompt)
        place = require_current(verdict, hand)
        is_adjustment = verdict.prompt.rubric is not None and verdict.items is None
        is_graded = not hand.unsettled[place] or hand.half_judged[place]
        is_alone = hand.apart[place] or (not is_graded and covered_by(hand, place, self.kind) == 1)
        why = "On a student’s request" if request else "Looked at again after others’ requests"
        verdict = verdict._replace(
            kind=Kind.REGRADE,
            apart=bool(verdict.apart or is_adjustment or is_alone),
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
