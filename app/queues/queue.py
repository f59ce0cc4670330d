"""Queues: which response a person should grade next."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from sqlalchemy import Select, bindparam, func, select, update
from sqlalchemy.orm import Session, joinedload

from app.accounts.access import Caller
from app.db import patiently, upsert
from app.errors import Conflict
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Ticks, as_ticks
from app.exams.service import lock_exam, prompts_of
from app.grading.assignments import closed_prompt_ids
from app.grading.verdicts import covered_by
from app.lazy import cached_property
from app.marks.hand_marks import HandMarks, hand_marks, kept_grades
from app.marks.models import CLAIM_LIFETIME, Grade, Kind, Offer
from app.marks.resolution import Given
from app.marks.samples import drawn_in, open_sample
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.tables import now

_CLAIMS = select(Offer.response_id).where(
    Offer.exam_id == bindparam("exam"),
    Offer.user_id != bindparam("user"),
    Offer.offered_at > bindparam("since"),
    ~Offer.skipped,
)


@dataclass(frozen=True)
class Card:
    """What a grader sees. It holds no machine mark, so that none can sway them."""

    response: Response
    covers: int
    """How many responses a grade would mark, twins included."""
    over: int
    """The grade that gives it its mark, or UNGRADED."""
    _: KW_ONLY
    ticks: Ticks | None = None
    """Those that a person has given it, where the card may show them."""
    adjusted: Grade | None = None
    proposed: bool = False
    """Whether those ticks were only confirmed, and so may be the machine's."""


class Queue(ABC):
    kind: ClassVar[Kind]

    def __init__(self, db: Session, caller: Caller, exam: Exam) -> None:
        self.db, self.caller, self.exam = db, caller, exam

    @abstractmethod
    def next_id(self, avoid: Ints) -> int | None:
        """The next response that is neither in `avoid` nor a twin of one that is.

        It stays the same until a grade changes something.
        """

    def grades(self) -> Select[Grade]:
        """The live grades that were given in this queue."""
        return kept_grades(self.exam, self.kind)

    def own_grades(self) -> Select[Grade]:
        """The caller's latest for each answer, of those given singly and not as a screenful."""
        mine = self.grades().where(Grade.user_id == self.caller.id)
        alone = mine.with_only_columns(func.min(Grade.id)).group_by(Grade.action)
        singly = mine.where(Grade.id.in_(alone.having(func.count() == 1).correlate(None)))
        latest = singly.with_only_columns(func.max(Grade.id)).group_by(Grade.response_id)
        return select(Grade).where(Grade.id.in_(latest.correlate(None)))

    def last_grade(self) -> Grade | None:
        return self.db.scalar(self.own_grades().order_by(Grade.id.desc()).limit(1))

    @property
    def is_blind(self) -> bool:
        """A blind queue allows no skipping, and no look at the machine's mark."""
        return self.kind in (Kind.AUDIT, Kind.SECOND)

    def kind_for(self, response: Response) -> Kind:
        return self.kind

    def card_for(self, response: Response, hand: HandMarks, place: int) -> Card:
        covers = covered_by(hand, place, self.kind_for(response))
        card = Card(response, covers, int(hand.grade_id[place]))
        if (hand.ticks[place] == NO_LEVEL).all():
            return card
        is_blind = self.is_blind or drawn_in(open_sample(self.db, self.exam), hand)[place]
        # Blind marking shows ticks only to one who goes back to their own grade.
        if is_blind and not self._gave(hand.grade_at(place)):
            return card
        adjusted = (
            self.db.get(Grade, int(hand.ticked_by[place])) if hand.adjustment[place] else None
        )
        ticks, proposed = as_ticks(hand.ticks[place]), hand.has_proposed_ticks(response.id)
        return replace(card, ticks=ticks, adjusted=adjusted, proposed=proposed)

    def _gave(self, grade: Given | None) -> bool:
        return grade is not None and (grade.user_id, grade.kind) == (self.caller.id, self.kind)

    def wants_grade(self, hand: HandMarks) -> Flags:
        """Which of a prompt's responses this queue may serve."""
        return hand.unsettled

    def with_twins(self, ids: Ints) -> Ints:
        if len(ids) == 0:
            return ids
        rosters = [hand_marks(self.db, prompt).roster for prompt in prompts_of(self.db, self.exam)]
        return np.concatenate([one.response[one.twins_of(ids)] for one in rosters])

    def has_offered(self, response_id: int) -> bool:
        return self.db.scalar(self._offers().where(Offer.response_id == response_id)) is not None

    def has_told_mark(self, response_id: int) -> bool:
        """After a review grade the page tells the machine's mark, so a second try isn't blind."""
        earlier = select(Grade.id).where(
            Grade.response_id == response_id,
            Grade.user_id == self.caller.id,
            Grade.kind == Kind.REVIEW,
        )
        return self.kind is Kind.REVIEW and self.db.scalar(earlier.limit(1)) is not None

    def is_held_by_others(self) -> bool:
        """Whether a queue with nothing to serve would have something but for other graders."""
        return bool(self._claimed_by_others()) and self.next_id(self._out_of_bounds()) is not None

    def serve(self, response_id: int | None = None) -> Card | None:
        """The given response if it is still free and ungraded, or else the next one."""
        if response_id is not None and (card := self._claim(response_id)):
            return card
        # Someone else may take the pick before it is claimed, or it may have a grade already.
        refused: list[int] = []
        while (response_id := self._pick(refused)) is not None:
            if card := self._claim(response_id):
                return card
            refused.append(response_id)
        return None

    def skip(self, response_id: int) -> None:
        """Put a served response off until nothing else is left. Needs `writing`."""
        if self.is_blind:
            raise Conflict("Blind marking has no skipping: it needs every answer that was drawn.")
        self.db.execute(
            update(Offer)
            .where(Offer.response_id == response_id, Offer.user_id == self.caller.id)
            .values(skipped=True, offered_at=now())
        )

    def _offers(self) -> Select[int]:
        return select(Offer.response_id).where(
            Offer.exam_id == self.exam.id,
            Offer.user_id == self.caller.id,
            Offer.kind == self.kind,
        )

    def _pick(self, refused: list[int]) -> int | None:
        claimed, closed = [*self._claimed_by_others(), *refused], self._out_of_bounds()
        put_off = self._offers().where(Offer.skipped).order_by(Offer.offered_at)
        skipped = self.db.scalars(put_off).all()
        # With nothing else left the skipped ones come round again, the longest waiting first.
        allowed = 0
        while True:
            avoid = np.array([*claimed, *skipped[allowed:]], np.int64)
            pick = self.next_id(np.concatenate([avoid, closed]))
            if pick is not None or allowed >= len(skipped):
                return pick
            allowed = 2 * allowed or 1

    @cached_property
    def _closed(self) -> set[int]:
        """The ids of the questions that are assigned to other people."""
        return closed_prompt_ids(self.db, self.caller, self.exam, second=self.kind is Kind.SECOND)

    def _out_of_bounds(self) -> Ints:
        """The responses to those questions."""
        hands = [hand_marks(self.db, self.db.get_one(Prompt, one)) for one in self._closed]
        return np.concatenate([np.zeros(0, np.int64), *(hand.roster.response for hand in hands)])

    def _claimed_by_others(self) -> list[int]:
        asked = {"exam": self.exam.id, "user": self.caller.id, "since": now() - CLAIM_LIFETIME}
        return list(self.db.scalars(_CLAIMS, asked))

    def _claim(self, response_id: int) -> Card | None:
        def claim() -> tuple[Response, HandMarks, int] | None:
            lock_exam(self.db, self.exam.id)
            card_rows = [joinedload(Response.prompt), joinedload(Response.student)]
            response = self.db.get_one(
                Response, response_id, options=card_rows, populate_existing=True
            )
            if response.prompt_id in self._closed:
                return None
            hand = hand_marks(self.db, response.prompt)
            place = hand.roster.place_of(response_id)
            claimed = np.array(self._claimed_by_others(), np.int64)
            taken = hand.roster.twins_of(claimed)
            if place is None or taken[place] or not self.wants_grade(hand)[place]:
                return None
            self.note_offer(response_id)
            return response, hand, place

        claimed = patiently(self.db, claim)
        return self.card_for(*claimed) if claimed else None

    def note_offer(self, response_id: int) -> None:
        offer = {"kind": self.kind, "offered_at": now(), "skipped": False}
        self.db.execute(
            upsert(self.db, Offer)
            .values(response_id=response_id, user_id=self.caller.id, exam_id=self.exam.id, **offer)
            .on_conflict_do_update(index_elements=["response_id", "user_id"], set_=offer)
        )
