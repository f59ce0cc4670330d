"""Grades that disagree with those of near-identical answers."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.answers.models import KeptPair
from app.answers.picks import Seen
from app.caching import remember
from app.db import upsert
from app.exams.models import Exam, Prompt, Response
from app.exams.scales import Level
from app.exams.service import prompts_of, responses_in
from app.marks.blindness import reveal_hand_marks
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.resolution import UNGRADED
from app.marks.roster import NO_ROW
from app.scoring.arrays import Ints
from app.scoring.text.highlights import Piece, differences
from app.scoring.text.near_copies import disagreeing_copies


@dataclass(frozen=True)
class Side:
    seen: Seen
    pieces: list[Piece]
    level: Level
    items: list[int] | None
    """The ids of the rubric items that it has ticked."""
    students: int
    """Who wrote this and have this mark."""


@dataclass(frozen=True)
class Slip:
    prompt: Prompt
    hand: HandMarks
    places: tuple[int, int]

    @property
    def sides(self) -> list[Side]:
        """The higher mark first."""
        high, low = sorted(self.places, key=lambda place: -self.hand.level[place])
        return [self._side(high, low), self._side(low, high)]

    def _side(self, place: int, other_place: int) -> Side:
        roster = self.hand.roster
        text, other = (roster.texts[roster.row[one]].strip() for one in (place, other_place))
        rubric, grade = self.prompt.rubric, self.hand.grade_at(place)
        return Side(
            items=rubric.ids_of(grade.ticks) if rubric and grade and grade.ticks else None,
            seen=Seen.of(self.prompt, self.hand, place),
            pieces=differences(text, other, case_sensitive=self.prompt.case_sensitive),
            level=self.prompt.scale[self.hand.level[place]],
            students=int(np.count_nonzero(self.hand.followers(place))),
        )


def slips_of(db: Session, caller: Caller, exam: Exam) -> list[Slip]:
    """The pairs in which the caller gave a grade. No machine mark has a part in them."""
    reveal_hand_marks(db, caller, exam)
    kept_here = select(KeptPair.first_id, KeptPair.second_id).join(
        Response, Response.id == KeptPair.first_id
    )
    kept = set(map(tuple, db.execute(kept_here.join(Prompt).where(Prompt.exam_id == exam.id))))
    slips = []
    for prompt in prompts_of(db, exam):
        hand = hand_marks(db, prompt)
        pairs = _pairs(prompt, hand)
        mine = [one.id for one in hand.grades.values() if one.user_id == caller.id]
        pairs = pairs[np.isin(hand.grade_id[pairs], mine).any(axis=1)]
        for places, ids in zip(pairs.tolist(), hand.roster.response[pairs].tolist(), strict=True):
            if tuple(ids) not in kept:
                slips.append(Slip(prompt, hand, tuple(places)))
    return slips


def _pairs(prompt: Prompt, hand: HandMarks) -> Ints:
    def find() -> Ints:
        # A grade that was given apart is meant to differ.
        roster = hand.roster
        graded = np.flatnonzero((hand.grade_id != UNGRADED) & ~hand.apart & (roster.row != NO_ROW))
        places = np.sort(graded[np.unique(roster.row[graded], return_index=True)[1]])
        copies = disagreeing_copies(
            [roster.texts[row] for row in roster.row[places]],
            hand.level[places],
            case_sensitive=prompt.case_sensitive,
        )
        return places[np.array([pair[:2] for pair in copies], np.int64).reshape(-1, 2)]

    return remember(("slips", prompt.ref), hand.version, find)


def list_again(db: Session, exam: Exam, response_ids: tuple[int, int]) -> None:
    """Undo `keep_both`. Needs `writing`."""
    first, second = sorted(response.id for response in responses_in(db, exam, response_ids))
    db.execute(delete(KeptPair).filter_by(first_id=first, second_id=second))


def keep_both(db: Session, exam: Exam, response_ids: tuple[int, int]) -> None:
    """Stop listing a pair. Needs `writing`."""
    first, second = sorted(response.id for response in responses_in(db, exam, response_ids))
    pair = upsert(db, KeptPair).values(first_id=first, second_id=second)
    db.execute(pair.on_conflict_do_nothing())
