"""Second marks: another person's blind opinion of an answer that was graded by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session, aliased

from app.accounts.access import Caller
from app.exams.carrying import carrier_of
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Ticks
from app.exams.service import prompts_of
from app.marks.hand_marks import HandMarks, hand_marks, kept_grades
from app.marks.models import Grade, Kind, Offer, Scope
from app.marks.roster import NO_PLACE, NO_ROW
from app.scoring.arrays import NO_LEVEL
from app.scoring.metrics import exact_agreement, quadratic_kappa


@dataclass(frozen=True)
class Pair:
    """Two people's levels for one response, on the scale as it is now."""

    prompt: Prompt
    response_id: int
    """Of one that the first grade marked: the same, unless that has been replaced or set apart."""
    second_grade_id: int
    first_user_id: int
    second_user_id: int
    first: int
    second: int
    ticks: tuple[Ticks | None, Ticks | None]


@dataclass(frozen=True)
class Tally:
    answers: int
    exact: float | None
    qwk: float | None


def tally(pairs: Sequence[Pair], levels: Sequence[int]) -> Tally:
    """How well `levels` agree with the pairs' first grades, as shares of each scale's range."""
    shares = {}
    for prompt in {pair.prompt for pair in pairs}:
        points = np.array([float(level.points) for level in prompt.scale])
        shares[prompt] = (points - points[0]) / np.ptp(points)
    first = [shares[pair.prompt][pair.first] for pair in pairs]
    other = [shares[pair.prompt][level] for pair, level in zip(pairs, levels, strict=True)]
    return Tally(len(pairs), exact_agreement(first, other), quadratic_kappa(first, other))


def pairs_of(db: Session, exam: Exam) -> list[Pair]:
    """Each second mark with the grade that stood then, so that settling improves no figure."""
    prompts, first = {prompt.id: prompt for prompt in prompts_of(db, exam)}, aliased(Grade)
    both = kept_grades(exam, Kind.SECOND).add_columns(first).join(first, first.id == Grade.first_id)
    pairs, today = [], {id: carrier_of(prompt) for id, prompt in prompts.items()}
    for second, earlier in db.execute(both.order_by(Grade.id)):
        prompt = prompts[second.prompt_id]
        one, other = (
            today[prompt.id](g.level, g.scale_version, g.ticks, g.adjustment)
            for g in (earlier, second)
        )
        response_id = _still_marked(hand_marks(db, prompt), second.response_id, earlier.scope)
        if NO_LEVEL not in (one.level, other.level) and response_id:
            people = (earlier.user_id, second.user_id)
            levels, ticks = (one.level, other.level), (one.ticks, other.ticks)
            pairs.append(Pair(prompt, response_id, second.id, *people, *levels, ticks))
    return pairs


def _still_marked(hand: HandMarks, response_id: int, scope: Scope) -> int | None:
    row, place = hand.roster.whereabouts.get(response_id, (NO_ROW, NO_PLACE))
    if scope is not Scope.STUDENT and row != NO_ROW and (place == NO_PLACE or hand.apart[place]):
        place = int(next(iter(np.flatnonzero((hand.roster.row == row) & ~hand.apart)), NO_PLACE))
    return None if place == NO_PLACE else int(hand.roster.response[place])


def second_offer(db: Session, caller: Caller, response: Response) -> Offer | None:
    offer = db.get(Offer, (response.id, caller.id), populate_existing=True)
    return offer if offer and offer.kind is Kind.SECOND else None


def unsettled_pairs(db: Session, exam: Exam) -> list[Pair]:
    """Any grade that an owner gives it after the second mark settles it, but not an upload."""

    def is_settled(pair: Pair) -> bool:
        hand = hand_marks(db, pair.prompt)
        grade = hand.grade_at(hand.roster.whereabouts[pair.response_id][1])
        is_owners = grade and grade.by_owner and grade.kind is not Kind.IMPORT
        return bool(grade and is_owners and grade.id > pair.second_grade_id)

    def differs(pair: Pair) -> bool:
        return pair.first != pair.second or len(set(pair.ticks) - {None}) > 1

    return [one for one in pairs_of(db, exam) if differs(one) and not is_settled(one)]
