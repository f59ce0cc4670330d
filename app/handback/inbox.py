"""The queue of students' requests: a question at a time, and like answers together."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Select, select

from app.exams.models import Prompt, Response
from app.exams.service import prompts_of
from app.grading.grades import undo
from app.grading.verdicts import OutOfDate, Verdict, covered_by, require_current
from app.handback.deciding import DecisionQueue, given_now
from app.handback.models import RegradeRequest
from app.handback.replies import save_reply
from app.handback.requests import Case, cases_of
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.learner import pool_of
from app.marks.models import Grade
from app.marks.roster import NO_ROW
from app.queues.queue import Card
from app.scoring.arrays import NO_LEVEL, Flags, Ints


@dataclass(frozen=True, kw_only=True)
class RequestCard(Card):
    case: Case
    earlier_cases: list[Case]
    standing: Decimal | None
    """What a person or the key gives the answer, or else its mark in the latest release."""
    is_rescaled: bool


class Inbox(DecisionQueue):
    def grades(self) -> Select[Grade]:
        return self.untold(on_request=True)

    def wants_grade(self, hand: HandMarks) -> Flags:
        return np.isin(hand.roster.response, self.asked) & self.may_decide(hand)

    def next_id(self, avoid: Ints) -> int | None:
        for prompt in prompts_of(self.db, self.exam):
            hand = hand_marks(self.db, prompt)
            places = np.flatnonzero(self.wants_grade(hand) & ~hand.roster.twins_of(avoid))
            if len(places):
                return self._most_like_the_last(prompt, hand, places)
        return None

    def _most_like_the_last(self, prompt: Prompt, hand: HandMarks, places: Ints) -> int:
        ids, rows, last = hand.roster.response[places], hand.roster.row[places], self.last_grade()
        row = hand.roster.whereabouts.get(last.response_id, [NO_ROW])[0] if last else NO_ROW
        if row == NO_ROW or (rows == NO_ROW).all():
            waiting = set(ids.tolist())
            return next(one for one in self.asked if one in waiting)
        likeness = pool_of(self.db, prompt, hand).similarity(rows[rows != NO_ROW], np.array([row]))
        return int(ids[rows != NO_ROW][likeness[:, 0].argmax()])

    def _cases(self, response_id: int) -> list[Case]:
        about = select(RegradeRequest).filter_by(response_id=response_id)
        return cases_of(self.db, self.db.scalars(about.order_by(RegradeRequest.id)).all())

    def card_for(self, response: Response, hand: HandMarks, place: int) -> RequestCard:
        *earlier, case = self._cases(response.id)
        prompt, standing = response.prompt, given_now(response.prompt, hand, place)
        return RequestCard(
            **vars(super().card_for(response, hand, place)),
            case=case,
            earlier_cases=earlier,
            standing=self._highest(prompt, [response.id]) if standing is None else standing,
            is_rescaled=self.is_rescaled(prompt),
        )

    def _highest(self, prompt: Prompt, ids: ArrayLike) -> Decimal | None:
        sheet = self.sheet_in_question(prompt)
        return sheet.points(sheet.level[np.isin(sheet.response, ids)].max(initial=NO_LEVEL))

    def _lowers_a_twin(self, verdict: Verdict, place: int) -> bool:
        prompt, points = verdict.prompt, verdict.points
        if prompt.rubric and verdict.items is not None:
            points = prompt.rubric.total(prompt.rubric.ticks_of(verdict.items))
        hand = hand_marks(self.db, prompt)
        if covered_by(hand, place, self.kind) == 1:
            return False
        released = self._highest(prompt, hand.roster.response[hand.followers(place)])
        theirs = [one for one in (released, given_now(prompt, hand, place)) if one is not None]
        return points is not None and any(points < one for one in theirs)

    def decide(self, verdict: Verdict, reply: str, *, keep_reply: bool = False) -> Grade:
        """Needs `writing`. One student's request never lowers another's mark."""
        db, prompt, cases = self.db, verdict.prompt, self._cases(verdict.response_id)
        if not cases or cases[-1].state == "answered":
            raise OutOfDate("No request about that answer is waiting, so nothing was saved.")
        request, before = cases[-1].request, cases[-1].decision
        place = require_current(verdict, hand_marks(db, prompt))
        if before:
            # A change of mind also takes back what the first decision gave to identical answers.
            undo(db, self.caller, self.exam, before.grade_id)
            verdict = verdict._replace(over=None)
        if self._lowers_a_twin(verdict, place):
            verdict = verdict._replace(apart=True)
        reply = "\n".join(reply.splitlines()).strip()
        if keep_reply:
            save_reply(db, self.exam, reply)
        return self.store(verdict, request, reply)
