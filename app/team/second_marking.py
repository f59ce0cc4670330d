"""Drawing hand-graded answers for a second mark, and serving them."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.exams.models import Exam, Prompt
from app.exams.service import exam_for, prompts_of
from app.grading.assignments import closed_prompt_ids
from app.marks.hand_marks import HandMarks, hand_marks, kept_grades
from app.marks.models import Grade, Kind, Offer
from app.marks.resolution import UNGRADED
from app.marks.roster import NO_ROW
from app.marks.second_marks import pairs_of
from app.queues.queue import Queue
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import Flags, Ints, Source
from app.team.models import SecondMarking


@dataclass(frozen=True)
class Draw:
    done: int
    waiting: int
    mine: Ints
    """The ids of the waiting responses that the caller may mark, in the order to serve them."""


def setting_of(db: Session, exam: Exam) -> SecondMarking:
    stored = db.get(SecondMarking, exam.id, populate_existing=True)
    return stored or SecondMarking(exam_id=exam.id, percent=0, whole_checks=False)


def set_second_marking(db: Session, exam: Exam, percent: int, whole_checks: bool) -> None:
    """Needs `writing`. Second marks that have been given stay."""
    setting = setting_of(db, exam)
    if (setting.percent, setting.whole_checks) != (percent, whole_checks):
        setting.percent, setting.whole_checks = percent, whole_checks
        db.add(setting)
        checks = ", and every answer in a check" if whole_checks else ""
        note_of(db, exam, Action.SECOND_MARKING_SET, f"{percent}% of hand-graded answers{checks}")


def stop_for_now(db: Session, caller: Caller, exam: Exam) -> None:
    """Needs `writing`. Hands back the open answer, so that the caller may see marks again."""
    db.execute(delete(Offer).filter_by(exam_id=exam.id, user_id=caller.id, kind=Kind.SECOND))


def draw_for(db: Session, caller: Caller, exam: Exam) -> Draw:
    setting, prompts = setting_of(db, exam), prompts_of(db, exam)
    done = np.array([pair.response_id for pair in pairs_of(db, exam)], np.int64)
    mine, waiting = [np.zeros(0, np.int64)], 0
    if setting.percent or setting.whole_checks:
        audited = kept_grades(exam, Kind.AUDIT).with_only_columns(Grade.response_id)
        checked = np.array(db.scalars(audited).all() if setting.whole_checks else [], np.int64)
        # Undone grades count too: their giver knows what they thought.
        given = select(Grade.response_id).where(
            Grade.prompt_id.in_([prompt.id for prompt in prompts]),
            Grade.user_id == caller.id,
            Grade.kind != Kind.SECOND,
        )
        own = db.scalars(given).all()
        closed = closed_prompt_ids(db, caller, exam, second=True)
        for prompt in prompts:
            hand = hand_marks(db, prompt)
            roster, places = hand.roster, _drawn(prompt, hand, setting.percent, checked, done)
            waiting += len(places)
            if prompt.id not in closed:
                rows = [roster.whereabouts[one][0] for one in own if one in roster.whereabouts]
                is_own = roster.twins_of(own) | (np.isin(roster.row, rows) & (roster.row != NO_ROW))
                mine.append(roster.response[places[~is_own[places]]])
    return Draw(len(done), waiting, np.concatenate(mine))


def _drawn(prompt: Prompt, hand: HandMarks, percent: int, checked: Ints, done: Ints) -> Ints:
    """The places that wait: one for each group of twins, topped up at random as grades arrive."""
    roster = hand.roster
    order = np.argsort(np.random.default_rng(prompt.seed).random(len(roster.response)))
    graded = order[((hand.grade_id != UNGRADED) & ~hand.apart & ~roster.blank)[order]]
    graded = graded[np.argsort(hand.source[graded] != Source.HUMAN, kind="stable")]
    # A check's own grade speaks for its twins, since the report compares on those answers.
    graded = graded[np.argsort(~np.isin(roster.response[graded], checked), kind="stable")]
    graded = graded[np.sort(np.unique(roster.group[graded], return_index=True)[1])]
    is_done = roster.twins_of(done)[graded]
    is_checked = np.isin(roster.response[graded], checked)
    share = math.ceil(percent * np.count_nonzero(~is_checked) / 100)
    lacking = max(0, share - int(np.count_nonzero(is_done & ~is_checked)))
    return np.concatenate([graded[is_checked & ~is_done], graded[~is_checked & ~is_done][:lacking]])


class SecondQueue(Queue):
    """Answers that someone else graded, without their mark or their notes."""

    kind = Kind.SECOND

    def __init__(self, db: Session, caller: Caller, exam_id: int) -> None:
        super().__init__(db, caller, exam_for(db, caller, exam_id, Can.GRADE))

    def draw(self) -> Draw:
        return draw_for(self.db, self.caller, self.exam)

    def wants_grade(self, hand: HandMarks) -> Flags:
        return np.isin(hand.roster.response, self.draw().mine)

    def next_id(self, avoid: Ints) -> int | None:
        mine = self.draw().mine
        free = mine[~np.isin(mine, self.with_twins(avoid))]
        return int(free[0]) if len(free) else None
