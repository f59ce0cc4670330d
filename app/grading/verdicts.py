"""What someone means a grade to be, and the rules for whether it may be given."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from app.errors import Conflict, Forbidden
from app.exams.models import Prompt
from app.exams.rubrics import Ticks, keeps
from app.marks.models import Kind, Scope
from app.marks.resolution import UNGRADED, Given, Resolution
from app.marks.roster import NO_PLACE, NO_ROW
from app.marks.samples import InOpenCheck
from app.scoring.arrays import NO_LEVEL


class OutOfDate(Conflict):
    """The page that sent a grade no longer shows how things stand."""


class OwnersMark(Forbidden):
    def __init__(self) -> None:
        super().__init__("The course’s owner gave this mark, so only an owner can change it.")


class Verdict(NamedTuple):
    prompt: Prompt
    response_id: int
    points: Decimal | None
    """None for a grade of the kind REJOIN, or where `items` decide them."""
    kind: Kind
    apart: bool | None = None
    """True sets the student apart from their twins, and False brings them back. By default a
    grade is for the text, unless the student is set apart already.
    """
    over: int | None = None
    """The grade that gave the mark when the page was shown, or UNGRADED. None replaces any."""
    scale_version: int | None = None
    machine_visible: bool = False
    reason: str = ""
    items: frozenset[int] | None = None
    """The ids of the rubric items that are ticked."""
    adjustment: Decimal | None = None
    """Points on top of those, for this student alone. None keeps any that they have."""


class Giver(NamedTuple):
    user_id: int
    is_owner: bool


def scope_of(hand: Resolution, place: int, kind: Kind, apart: bool | None = None) -> Scope:
    if kind is Kind.SECOND:
        return Scope.NOBODY
    if apart is None:
        apart = bool(hand.apart[place])
    if kind is Kind.AUDIT and _is_deliberate(hand.grade_at(place)):
        # A check needs its own opinion of the text, and overrules no regrade with it.
        of_text = hand.of_text.get(int(hand.roster.row[place]))
        if not hand.apart[place] or _is_deliberate(of_text):
            return Scope.NOBODY
        apart = False
    return Scope.STUDENT if apart or hand.roster.row[place] == NO_ROW else Scope.TEXT


def _is_deliberate(grade: Given | None) -> bool:
    return bool(grade and grade.level != NO_LEVEL and not (grade.is_blind or grade.is_confirmed))


def covered_by(hand: Resolution, place: int, kind: Kind) -> int:
    """How many responses a grade of this kind would mark."""
    is_shared = scope_of(hand, place, kind) is Scope.TEXT
    return max(1, int(np.count_nonzero(hand.followers(place)))) if is_shared else 1


def require_current(verdict: Verdict, hand: Resolution) -> int:
    """The one rule for stale pages. It gives the response's place."""
    if verdict.scale_version not in (None, verdict.prompt.scale_version):
        raise OutOfDate(
            f"This question’s {'rubric' if verdict.prompt.rubric else 'levels'} changed after this "
            "page was loaded, so your grade wasn’t saved."
        )
    if (place := hand.roster.place_of(verdict.response_id)) is None:
        raise OutOfDate("A later upload replaced this answer, so it no longer takes a grade.")
    if verdict.over == UNGRADED and hand.grade_id[place] != UNGRADED:
        raise OutOfDate("That answer had been graded in the meantime, so its grade was kept.")
    if verdict.over not in (None, hand.grade_id[place]):
        raise OutOfDate(
            "This answer’s grade changed after this page was loaded, so your change wasn’t saved."
        )
    return place


def require_may_replace(
    giver: Giver, kind: Kind, hand: Resolution, standing: Given | None, ticks: Ticks | None
) -> None:
    """Only an owner overrules an owner, but any blind check overrules a confirmed proposal.

    Anyone may judge a new item, and leave the owner's other ticks as they are.
    """
    if giver.is_owner or standing is None or (standing := hand.owners_say(standing)) is None:
        return
    if standing.level != NO_LEVEL:
        is_free = kind is Kind.AUDIT and standing.is_confirmed
    else:
        is_free = kind is Kind.AUDIT or keeps(standing.ticks or "", ticks)
    if not is_free:
        raise OwnersMark


def kind_in_check(verdict: Verdict) -> Kind:
    """For an answer that the open check has drawn, only a blind grade will do."""
    if verdict.kind in (Kind.AUDIT, Kind.SECOND):
        return verdict.kind
    if verdict.machine_visible or verdict.kind not in (Kind.TEACH, Kind.REVIEW):
        raise InOpenCheck
    return Kind.AUDIT


def with_odd_twins_apart(verdicts: Sequence[Verdict], hand: Resolution) -> list[Verdict]:
    """Where one action gives twins different points, the commonest are the text's."""
    rows = [_text_of(verdict, hand) for verdict in verdicts]
    counts = Counter(zip(rows, ((one.points, one.items) for one in verdicts), strict=True))
    commonest = dict(pair for pair, _ in reversed(counts.most_common()))
    return [
        verdict._replace(apart=True)
        if row != NO_ROW and (verdict.points, verdict.items) != commonest[row]
        else verdict
        for row, verdict in zip(rows, verdicts, strict=True)
    ]


def _text_of(verdict: Verdict, hand: Resolution) -> int:
    row, place = hand.roster.whereabouts.get(verdict.response_id, (NO_ROW, NO_PLACE))
    if place == NO_PLACE or (hand.apart[place] if verdict.apart is None else verdict.apart):
        return NO_ROW
    return row
