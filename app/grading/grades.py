"""Giving and undoing grades, as a person does. Both need `writing` and the exam's lock."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.permissions import Can
from app.errors import Conflict, Forbidden, NotFound
from app.exams.models import Exam, Prompt, Response
from app.exams.service import exam_for, prompts_of
from app.grading import ledger
from app.grading.assignments import require_assigned
from app.grading.freezing import finish_if_graded, join_auditors
from app.grading.ticking import with_points
from app.grading.verdicts import Giver, OutOfDate, Verdict, require_current
from app.marks.hand_marks import grades_in, hand_marks, is_kept, twin_ids
from app.marks.models import CLAIM_LIFETIME, FreshSecondMark, Grade, Kind, Offer
from app.marks.samples import open_sample
from app.marks.second_marks import pairs_of, second_offer
from app.tables import now


def give(
    db: Session, caller: Caller, exam: Exam, verdicts: Sequence[Verdict], *, partly: bool = False
) -> ledger.Written:
    prompts = {verdict.prompt for verdict in verdicts}
    db.flush()
    for prompt in prompts:
        db.refresh(prompt)
    second = all(verdict.kind is Kind.SECOND for verdict in verdicts)
    require_assigned(db, caller, exam, prompts, second=second)
    verdicts = with_points(db, verdicts)
    ids = [verdict.response_id for verdict in verdicts]
    taken = delete(Offer).where(Offer.user_id == caller.id, Offer.response_id.in_(ids))
    details: dict[int, ledger.Row] = {
        offer.response_id: {"seconds": (now() - offer.offered_at).total_seconds()}
        for offer in db.scalars(taken.returning(Offer))
    }
    for verdict in verdicts:
        if verdict.kind is Kind.SECOND:
            details[verdict.response_id]["first_id"] = verdict.over
    giver = Giver(caller.id, may(db, caller, exam.course_id, Can.OVERRULE))
    rows, written = ledger.draft(db, exam, giver, verdicts, partly=partly, details=details)
    ledger.append(db, rows)
    if written.is_audit and (sample := open_sample(db, exam)):
        join_auditors(db, sample, caller.id)
        finish_if_graded(db, caller, exam, sample)
    return written


def give_one(db: Session, caller: Caller, exam: Exam, verdict: Verdict) -> Grade:
    return give(db, caller, exam, [verdict]).grades(db)[0]


def give_second_mark(db: Session, caller: Caller, exam: Exam, verdict: Verdict) -> Grade:
    """Only what the queue drew takes one, or the sample wouldn't be random."""
    hand, response = hand_marks(db, verdict.prompt), db.get_one(Response, verdict.response_id)
    first = hand.grade_at(require_current(verdict._replace(over=None), hand))
    offer = second_offer(db, caller, response)
    if offer is None or first is None:
        raise OutOfDate("That answer is no longer waiting for your second mark.")
    # Marks are hidden only while the claim lasts, so a later one may not be blind.
    if offer.offered_at <= now() - CLAIM_LIFETIME:
        raise OutOfDate(
            "Your turn to give that answer a second mark ran out, so nothing was saved."
        )
    if first.user_id == caller.id:
        raise Conflict("A second mark must come from someone other than the first marker.")
    marked = [pair.response_id for pair in pairs_of(db, exam)]
    if np.isin(marked, twin_ids(db, response)).any():
        raise OutOfDate("Someone else gave that answer its second mark in the meantime.")
    grade = give_one(db, caller, exam, verdict._replace(kind=Kind.SECOND, over=first.id))
    db.add(FreshSecondMark(grade_id=grade.id, exam_id=exam.id, user_id=caller.id))
    return grade


def exam_of_grade(db: Session, caller: Caller, grade_id: int) -> Exam:
    exam_id = db.scalar(select(Prompt.exam_id).join(Grade).where(Grade.id == grade_id))
    return exam_for(db, caller, exam_id, Can.GRADE, thing="grade")


class Moved(NamedTuple):
    response_id: int
    prompt: Prompt
    points: Decimal | None
    """Its hand-given mark now."""


class Undone(NamedTuple):
    grade: Grade
    moved: list[Moved]


def undo(db: Session, caller: Caller, exam: Exam, grade_id: int) -> Undone:
    """Take back one of the caller's own grades, with the others of its action. Safe to repeat."""
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    target = db.get(Grade, grade_id)
    if target is None or target.prompt_id not in prompts or target.undoes_id:
        raise NotFound("grade")
    if target.user_id != caller.id:
        raise Forbidden("Only the person who gave a grade can undo it. Give a new grade instead.")
    same_action = select(Grade).where(grades_in(exam), Grade.action == target.action, is_kept())
    grades = db.scalars(same_action.order_by(Grade.id)).all()
    if grades and target.kind is Kind.SECOND and db.get(FreshSecondMark, target.id) is None:
        raise Conflict("You have seen the marks since you gave that second mark, so it stands.")
    touched = dict.fromkeys(prompts[grade.prompt_id] for grade in grades)
    require_assigned(db, caller, exam, touched, second=target.kind is Kind.SECOND)
    before = [hand_marks(db, prompt) for prompt in touched]
    ledger.take_back(db, caller.id, grades)
    moved = []
    for prompt, hand in zip(touched, before, strict=True):
        after, points = hand_marks(db, prompt), [one.points for one in prompt.scale]
        level, is_reticked = after.level, (after.ticks != hand.ticks).any(axis=1)
        moved += [
            Moved(int(hand.roster.response[at]), prompt, [*points, None][level[at]])
            for at in np.flatnonzero((level != hand.level) | is_reticked)
        ]
    return Undone(target, moved)
