"""From the ticks of verdicts on rubrics to their points. It needs `writing` and the exam's lock."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from app.errors import Invalid
from app.exams.rubrics import NO_POINTS, Rubric
from app.grading.rubrics import add_levels
from app.grading.verdicts import Verdict, require_current, scope_of
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Grade, Kind, Scope
from app.marks.resolution import Given
from app.points import from_units, to_units


def with_points(db: Session, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """A total that only an adjustment reaches becomes a level of its question."""
    rubrics = {prompt: prompt.rubric for prompt in {verdict.prompt for verdict in verdicts}}
    scored = [_scored(db, verdict, rubrics[verdict.prompt]) for verdict in verdicts]
    for prompt in (prompt for prompt, rubric in rubrics.items() if rubric):
        version = prompt.scale_version
        add_levels(
            db, prompt, {v.points for v in scored if v.prompt is prompt and v.points is not None}
        )
        scored = [
            one._replace(scale_version=prompt.scale_version)
            if one.prompt is prompt and one.scale_version == version
            else one
            for one in scored
        ]
    return scored


def _scored(db: Session, verdict: Verdict, rubric: Rubric | None) -> Verdict:
    if verdict.kind is Kind.REJOIN:
        return verdict
    prompt = verdict.prompt
    if verdict.scale_version not in (None, prompt.scale_version):
        # Before its items are taken for another rubric's.
        require_current(verdict, hand_marks(db, prompt))
    if rubric is None:
        if verdict.points is None or verdict.items is not None or verdict.adjustment:
            raise Invalid(f"“{prompt.name}” has no rubric, so its grades are given as points.")
        return verdict
    hand = hand_marks(db, prompt)
    place = hand.roster.place_of(verdict.response_id)
    if verdict.items is None:
        return _from_points(verdict, rubric, None if place is None else hand.grade_at(place))
    if verdict.points is not None:
        raise Invalid("Give either the items or the points, since the one follows from the other.")
    if verdict.adjustment:
        if verdict.kind in (Kind.AUDIT, Kind.SECOND) or verdict.apart is False:
            raise Invalid("An adjustment is for one student, so it can’t be part of this grade.")
        if not verdict.reason.strip():
            raise Invalid("Say why this student’s points are adjusted. It is kept in the history.")
        verdict = verdict._replace(apart=True)
    elif (
        verdict.adjustment is None and place is not None and _keeps_adjustment(verdict, hand, place)
    ):
        earlier = db.get_one(Grade, int(hand.ticked_by[place]))
        reason = verdict.reason or earlier.reason
        verdict = verdict._replace(adjustment=earlier.adjustment, reason=reason)
    assert verdict.items is not None
    ticks = rubric.ticks_of(verdict.items)
    return verdict._replace(points=rubric.total(ticks, verdict.adjustment or NO_POINTS))


def _keeps_adjustment(verdict: Verdict, hand: HandMarks, place: int) -> bool:
    is_own = scope_of(hand, place, verdict.kind, verdict.apart) is Scope.STUDENT
    return is_own and bool(hand.adjustment[place])


def _from_points(verdict: Verdict, rubric: Rubric, standing: Given | None) -> Verdict:
    """A regrade to other points adjusts the ticks that stand, or else gives points alone."""
    if verdict.points is None or verdict.kind is not Kind.REGRADE or not verdict.reason:
        raise Invalid(
            f"“{verdict.prompt.name}” is marked by a rubric, so tick its items "
            "instead of giving points."
        )
    points = from_units(to_units(verdict.points))
    if not rubric.floor <= points <= rubric.cap:
        raise Invalid(f"This question’s marks go from {rubric.floor} to {rubric.cap} points.")
    if standing is None or standing.ticks is None:
        return verdict._replace(points=points)
    items, adjustment = (
        frozenset(rubric.ids_of(standing.ticks)),
        points - rubric.total(standing.ticks),
    )
    return verdict._replace(points=points, items=items, adjustment=adjustment)
