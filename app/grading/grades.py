"""Giving and undoing grades. Both need `writing`, and an exam looked up within it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session, selectinload

from app.accounts.access import Caller, role_in
from app.accounts.models import Role
from app.errors import Conflict, Forbidden, Invalid, NotFound
from app.exams.models import Exam, Prompt, Response
from app.exams.scales import level_of
from app.exams.service import exam_for, prompts_of
from app.grading.assignments import require_assigned
from app.grading.hand_marks import HandMarks, hand_marks, is_kept
from app.grading.models import BlindSample, Grade, Offer, Purpose, SampleStatus
from app.grading.samples import close_if_graded, join_auditors, open_sample
from app.record.models import Action
from app.record.service import note
from app.scoring.arrays import Source
from app.tables import now, random_stamp


class AlreadyGraded(Conflict):
    def __init__(self) -> None:
        super().__init__("That answer had been graded in the meantime, so its grade was kept.")


@dataclass(frozen=True)
class Verdict:
    response: Response
    points: Decimal
    apart: bool | None = None
    """Whether twins are left alone. By default they are if they follow another one's grade."""


def responses_in(db: Session, exam: Exam, ids: Sequence[int]) -> list[Response]:
    """The exam's responses with these ids, in their order."""
    if len(set(ids)) < len(ids):
        raise Invalid("The same answer was named twice.")
    query = select(Response).join(Prompt).where(Prompt.exam_id == exam.id, Response.id.in_(ids))
    query = query.options(selectinload(Response.prompt)).execution_options(populate_existing=True)
    found = {response.id: response for response in db.scalars(query)}
    if len(found) < len(ids):
        raise NotFound("answer")
    return [found[response_id] for response_id in ids]


def record_grades(
    db: Session,
    caller: Caller,
    exam: Exam,
    verdicts: Sequence[Verdict],
    purpose: Purpose | None = None,
    *,
    only_ungraded: bool = False,
    machine_visible: bool = False,
    reason: str = "",
) -> list[Grade]:
    """One action. Without a purpose, each grade is for the queue that served its response."""
    touched = {verdict.response.prompt_id for verdict in verdicts}
    prompts = {one: db.get_one(Prompt, one, populate_existing=True) for one in touched}
    if any(prompt.exam_id != exam.id for prompt in prompts.values()):
        raise NotFound("answer")
    require_assigned(db, caller, exam, list(prompts.values()))
    hands = {prompt_id: hand_marks(db, prompts[prompt_id]) for prompt_id in touched}
    by_owner = role_in(db, caller, exam.course_id) is Role.OWNER
    sample = open_sample(db, exam)
    sampled = {prompt_id: sampled_groups(hands[prompt_id], sample) for prompt_id in touched}
    offers = _take_offers(db, caller, [verdict.response.id for verdict in verdicts])
    action, grades = random_stamp(), []
    for verdict in verdicts:
        prompt, hand = prompts[verdict.response.prompt_id], hands[verdict.response.prompt_id]
        place = hand.roster.place_of(verdict.response.id)
        if place is None:
            raise Conflict("A later upload replaced this answer, so it no longer takes a grade.")
        if only_ungraded and not hand.unsettled[place]:
            raise AlreadyGraded
        is_audit = int(hand.roster.group[place]) in sampled[prompt.id]
        if is_audit and machine_visible:
            raise Conflict("An answer here is in the open check, and must be graded blind there.")
        level, offer = level_of(prompt.scale, verdict.points), offers.get(verdict.response.id)
        # This exam's first grade for a text replaces an earlier exam's, for all who wrote it.
        is_twin = hand.source[place] == Source.TWIN and not hand.inherited[place]
        apart = is_twin or hand.apart[place] if verdict.apart is None else verdict.apart
        # A queue's card for an answer that waits apart says that it covers no twin.
        waits_apart = hand.apart[place] and hand.unsettled[place]
        grades.append(
            Grade(
                prompt_id=prompt.id,
                response_id=verdict.response.id,
                user_id=caller.id,
                action=action,
                purpose=Purpose.AUDIT if is_audit else purpose or _purpose_of(offer),
                level=level,
                points=prompt.scale[level].points,
                scale_version=prompt.scale_version,
                by_owner=by_owner,
                apart=bool(apart or waits_apart),
                machine_visible=machine_visible,
                seconds=(now() - offer.offered_at).total_seconds() if offer else None,
                reason=reason,
            )
        )
    db.add_all(grades)
    for prompt_id in touched:
        prompts[prompt_id].touch()
    db.flush()
    if sample and any(grade.purpose is Purpose.AUDIT for grade in grades):
        join_auditors(db, sample, caller.id)
        finish_if_graded(db, caller, exam, sample)
    return grades


def finish_if_graded(db: Session, caller: Caller, exam: Exam, sample: BlindSample) -> None:
    close_if_graded(db, exam, sample)
    if sample.status is SampleStatus.DONE:
        note(db, caller, Action.CHECK_FINISHED, course_id=exam.course_id, exam_id=exam.id)


def sampled_groups(hand: HandMarks, sample: BlindSample | None) -> set[int]:
    """The groups of twins that only a blind grade may settle."""
    if sample is None:
        return set()
    return set(hand.roster.group[np.isin(hand.roster.response, sample.response_ids)].tolist())


def _take_offers(db: Session, caller: Caller, response_ids: list[int]) -> dict[int, Offer]:
    taken = delete(Offer).where(Offer.user_id == caller.id, Offer.response_id.in_(response_ids))
    return {offer.response_id: offer for offer in db.scalars(taken.returning(Offer))}


def _purpose_of(offer: Offer | None) -> Purpose:
    # An offer can outlive its audit, and only the open sample's grades are audit grades.
    return Purpose.REVIEW if offer and offer.purpose is Purpose.REVIEW else Purpose.TEACH


def live_grades(exam: Exam, purpose: Purpose) -> Select[Grade]:
    prompts = select(Prompt.id).where(Prompt.exam_id == exam.id)
    return select(Grade).where(Grade.prompt_id.in_(prompts), Grade.purpose == purpose, is_kept())


def count_grades(db: Session, exam: Exam, purpose: Purpose) -> int:
    counted = live_grades(exam, purpose).with_only_columns(func.count(Grade.id))
    return db.execute(counted).scalar_one()


def exam_of_grade(db: Session, caller: Caller, grade_id: int) -> Exam:
    exam_id = db.scalar(select(Prompt.exam_id).join(Grade).where(Grade.id == grade_id))
    return exam_for(db, caller, exam_id, Role.GRADER, thing="grade")


def undo(db: Session, caller: Caller, exam: Exam, grade_id: int) -> Grade:
    """Take back one of the caller's own grades, with the others of its action. Safe to repeat."""
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    target = db.get(Grade, grade_id)
    if target is None or target.prompt_id not in prompts or target.level is None:
        raise NotFound("grade")
    if target.user_id != caller.id:
        raise Forbidden("Only the person who gave a grade can undo it. Give a new grade instead.")
    same_action = select(Grade).where(
        Grade.prompt_id.in_(prompts), Grade.action == target.action, is_kept()
    )
    action, undone = random_stamp(), db.scalars(same_action).all()
    require_assigned(db, caller, exam, [prompts[grade.prompt_id] for grade in undone])
    for grade in undone:
        prompts[grade.prompt_id].touch()
        db.add(
            Grade(
                prompt_id=grade.prompt_id,
                response_id=grade.response_id,
                user_id=caller.id,
                action=action,
                purpose=grade.purpose,
                scale_version=prompts[grade.prompt_id].scale_version,
                undoes_id=grade.id,
            )
        )
    return target
