"""Marking answers from a list that may have gone stale since it was shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import Conflict
from app.exams.models import Exam, Prompt
from app.grading.grades import Verdict, record_grades, responses_in
from app.grading.hand_marks import HandMarks, hand_marks
from app.grading.models import Purpose
from app.points import MAX_LEVELS


@dataclass(frozen=True)
class Seen:
    """A response, and its hand-given mark when a page showed it."""

    response_id: int
    scale_version: int
    level: int

    @classmethod
    def of(cls, prompt: Prompt, hand: HandMarks, place: int) -> "Seen":
        return cls(int(hand.roster.response[place]), prompt.scale_version, int(hand.level[place]))

    def __str__(self) -> str:
        return f"{self.response_id}:{self.scale_version}:{self.level}"


@dataclass(frozen=True)
class Pick:
    seen: Seen
    points: Decimal


@dataclass(frozen=True)
class Outcome:
    grade_id: int | None
    """Undoing this undoes them all."""
    marked: int
    followed: int
    """Twins that were not picked, and whose marks changed too."""
    differing: int
    """Twins that were not picked, and have another mark than the picked one now has."""
    stale: int
    """Left alone, because their marks had changed since they were shown."""
    overruled: int
    """Still at an owner's grade, which a grader's doesn't replace."""


def mark_picks(
    db: Session, caller: Caller, exam: Exam, picks: Sequence[Pick], *, machine_visible: bool
) -> Outcome:
    """One action. Needs `writing`, and an exam looked up within it."""
    responses = responses_in(db, exam, [pick.seen.response_id for pick in picks])
    prompts = {response.prompt_id: response.prompt for response in responses}
    before = {prompt.id: hand_marks(db, prompt) for prompt in prompts.values()}
    verdicts = []
    for pick, response in zip(picks, responses, strict=True):
        if pick.seen.scale_version != response.prompt.scale_version:
            raise Conflict("The scale has changed, so nothing was saved. Reload the page.")
        hand = before[response.prompt_id]
        place = hand.roster.place_of(response.id)
        if place is not None and hand.level[place] == pick.seen.level:
            verdicts.append(Verdict(response, pick.points))
    grades = record_grades(
        db, caller, exam, verdicts, Purpose.TEACH, machine_visible=machine_visible
    )
    marked = followed = differing = 0
    for prompt_id, hand in before.items():
        here = [grade for grade in grades if grade.prompt_id == prompt_id]
        places = np.searchsorted(hand.roster.response, [grade.response_id for grade in here])
        level, group = hand_marks(db, prompts[prompt_id]).level, hand.roster.group
        marked += int(np.count_nonzero(level[places] == [grade.level for grade in here]))
        twins = np.isin(group, group[places])
        twins[places] = False
        kinds = group * (MAX_LEVELS + 1) + level
        followed += int(np.count_nonzero(twins & (level != hand.level)))
        differing += int(np.count_nonzero(twins & ~np.isin(kinds, kinds[places])))
    return Outcome(
        grade_id=grades[0].id if grades else None,
        marked=marked,
        followed=followed,
        differing=differing,
        stale=len(picks) - len(grades),
        overruled=len(grades) - marked,
    )
