"""Marking answers from a list that may have gone stale since it was shown."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import Conflict, Refusal
from app.exams.models import Exam, Prompt
from app.exams.service import responses_in
from app.grading import grades
from app.grading.verdicts import Verdict
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Kind
from app.marks.resolution import UNGRADED
from app.marks.roster import NO_PLACE, NO_ROW
from app.points import MAX_LEVELS


class Seen(NamedTuple):
    """A response as a page showed it."""

    response_id: int
    scale_version: int
    over: int
    """The grade that gave its mark, or UNGRADED."""
    proposed: bool
    """Whether a mark was in view that was not a person's own."""

    @classmethod
    def of(cls, prompt: Prompt, hand: HandMarks, place: int, *, proposed: bool = False) -> "Seen":
        response_id, over = int(hand.roster.response[place]), int(hand.grade_id[place])
        return cls(response_id, prompt.scale_version, over, proposed or bool(hand.confirmed[place]))

    def __str__(self) -> str:
        return f"{self.response_id}:{self.scale_version}:{self.over}:{self.proposed:d}"

    @property
    def kind(self) -> Kind:
        if self.proposed:
            return Kind.CONFIRM
        return Kind.TEACH if self.over == UNGRADED else Kind.REGRADE


class Pick(NamedTuple):
    seen: Seen
    mark: Decimal | frozenset[int]
    """Points, or the ids of the rubric items to tick."""
    apart: bool = False


@dataclass(frozen=True)
class Outcome:
    grade_id: int | None
    """Undoing this undoes them all."""
    marked: int
    followed: int
    """Twins that were not picked, and have the mark too."""
    differing: int
    """Twins that were not picked, and have another mark than the picked one now has."""
    refusals: Counter[type[Refusal]]
    """How many picks were not saved, by the reason."""


def mark_picks(db: Session, caller: Caller, exam: Exam, picks: Sequence[Pick]) -> Outcome:
    """One action. Needs `writing`, and an exam looked up within it."""
    responses = responses_in(db, exam, [pick.seen.response_id for pick in picks])
    by_prompt = defaultdict(list)
    for pick, response in zip(picks, responses, strict=True):
        if pick.seen.scale_version != response.prompt.scale_version:
            raise Conflict("The scale has changed, so nothing was saved. Reload the page.")
        by_prompt[response.prompt].append(pick)
    speaking: dict[int, Verdict] = {}
    for prompt, some in by_prompt.items():
        speaking |= _verdicts(prompt, hand_marks(db, prompt), some)
    written = grades.give(db, caller, exam, list(dict.fromkeys(speaking.values())), partly=True)

    why = {verdict.response_id: type(refusal) for verdict, refusal in written.refused}
    saved = [
        response_id for response_id, verdict in speaking.items() if verdict.response_id not in why
    ]
    followed = differing = 0
    for prompt in by_prompt:
        hand = hand_marks(db, prompt)
        picked = np.isin(hand.roster.response, saved)
        twins = hand.roster.twins_of(saved) & ~np.isin(hand.roster.response, list(speaking))
        kinds = hand.roster.group * (MAX_LEVELS + 1) + hand.level
        follows = np.isin(hand.roster.group, hand.roster.group[picked & ~hand.apart]) & ~hand.apart
        followed += int(np.count_nonzero(twins & follows))
        differing += int(np.count_nonzero(twins & ~np.isin(kinds, kinds[picked])))
    given = written.grades(db)
    refusals = Counter(why[one.response_id] for one in speaking.values() if one.response_id in why)
    return Outcome(given[0].id if given else None, len(saved), followed, differing, refusals)


def _verdicts(prompt: Prompt, hand: HandMarks, picks: Sequence[Pick]) -> dict[int, Verdict]:
    """By response id. Twins that are picked together share one, and those set apart come back."""
    own: list[Verdict] = []
    shared: dict[tuple[int, Decimal | None, frozenset[int] | None], Verdict] = {}
    found = {}
    for seen, mark, apart in picks:
        points, items = (mark, None) if isinstance(mark, Decimal) else (None, mark)
        verdict = Verdict(prompt, seen.response_id, points, seen.kind, apart or None, seen.over)
        found[seen.response_id] = verdict = verdict._replace(
            machine_visible=seen.proposed, items=items
        )
        row, place = hand.roster.whereabouts[seen.response_id]
        if not apart and row != NO_ROW and place != NO_PLACE:
            if hand.apart[place]:
                own.append(verdict)
            else:
                found[seen.response_id] = shared.setdefault((row, points, items), verdict)
    for verdict in own:
        row, place = hand.roster.whereabouts[verdict.response_id]
        if (row, verdict.points, verdict.items) in shared and not hand.adjustment[place]:
            found[verdict.response_id] = verdict._replace(apart=False)
    return found
