"""Starting and ending freezes and their blind samples. All need `writing` and the exam's lock."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import upsert
from app.exams.models import Exam
from app.exams.overall import OverallRule, rule_of
from app.exams.service import prompts_of
from app.grading.imports import apply_held_grades
from app.marks.exam_marks import fingerprint
from app.marks.holds import hold_of, holds
from app.marks.machine.live import live_marks
from app.marks.models import Auditor, BlindSample, Freeze, FreezeKind, SampleStatus
from app.marks.pins import pin
from app.marks.samples import open_sample, waiting_in
from app.record.models import Action
from app.record.service import note, note_of
from app.tables import now

LISTING_LIFETIME = timedelta(hours=6)
LISTINGS_KEPT = 50


def hold(db: Session, exam: Exam, prompt_id: int | None) -> Freeze:
    """Freeze one prompt's machine marks, or with None the whole exam's, unless they are already."""
    return hold_of(db, exam, prompt_id) or pin(db, exam, FreezeKind.HOLD, prompt_id)


def thaw(db: Session, exam: Exam, reason: str, prompt_ids: Collection[int] | None = None) -> None:
    """Let these prompts' models, or all, mark again. That ends each check that covers one."""
    ending = db.scalars(holds(exam.id, prompt_ids)).all()
    if not ending:
        return
    for freeze in ending:
        freeze.ended_at, freeze.end_reason = now(), reason
    freed = {freeze.only_prompt_id for freeze in ending}
    for prompt in prompts_of(db, exam):
        if freed & {None, prompt.id}:
            prompt.touch()
    if (sample := open_sample(db, exam)) and sample.freeze in ending:
        _close(db, exam, sample, SampleStatus.ABANDONED)
        note_of(db, exam, Action.CHECK_ABANDONED, reason)
    note_of(db, exam, Action.RETRAINED, reason)


def join_auditors(db: Session, sample: BlindSample, user_id: int) -> None:
    db.execute(
        upsert(db, Auditor).values(sample_id=sample.id, user_id=user_id).on_conflict_do_nothing()
    )


def finish_if_graded(db: Session, caller: Caller, exam: Exam, sample: BlindSample) -> None:
    if len(waiting_in(db, exam, sample)) == 0:
        end_sample(db, exam, sample, SampleStatus.DONE)
        note(db, caller, Action.CHECK_FINISHED, course_id=exam.course_id, exam_id=exam.id)


def end_sample(db: Session, exam: Exam, sample: BlindSample, status: SampleStatus) -> None:
    """Pin the marks with its last grade, so that no later change can alter its result."""
    sample.graded_freeze_id = pin(db, exam, FreezeKind.RECORD).id
    _close(db, exam, sample, status)


def _close(db: Session, exam: Exam, sample: BlindSample, status: SampleStatus) -> None:
    sample.status, sample.closed_at = status, now()
    apply_held_grades(db, exam)


def set_rule(db: Session, exam: Exam, rule: OverallRule) -> None:
    """What was proved under one rule says nothing of another, so a change ends the freeze."""
    if rule != rule_of(exam):
        thaw(db, exam, "The rule for overall grades changed.")
        exam.rule = rule.model_dump(mode="json")
        note_of(db, exam, Action.RULE_CHANGED, _in_words(db, exam, rule))


def _in_words(db: Session, exam: Exam, rule: OverallRule) -> str:
    bands = [f"{band.name} from {band.min_points.normalize():f}" for band in rule.bands]
    weights = [
        f"“{prompt.name}” counts {rule.weights[prompt.id].normalize():f} times"
        for prompt in prompts_of(db, exam)
        if prompt.id in rule.weights
    ]
    grades = "by look-up table" if rule.table else ", ".join(bands) or "no bands"
    return "; ".join([grades, *weights])


def pin_for_release(db: Session, exam: Exam) -> Freeze:
    return pin(db, exam, FreezeKind.RECORD)


def pin_for_listing(db: Session, exam: Exam) -> Freeze:
    listings = select(Freeze).where(Freeze.exam_id == exam.id, Freeze.kind == FreezeKind.LISTING)
    same = listings.where(Freeze.fingerprint == fingerprint(exam, live_marks(db, exam)))
    freeze = db.scalar(same) or pin(db, exam, FreezeKind.LISTING)
    freeze.created_at = now()
    recent = listings.where(Freeze.created_at > now() - LISTING_LIFETIME)
    kept = recent.order_by(Freeze.created_at.desc()).limit(LISTINGS_KEPT)
    ids = listings.with_only_columns(Freeze.id)
    db.execute(
        delete(Freeze).where(
            Freeze.id.in_(ids), Freeze.id.not_in(kept.with_only_columns(Freeze.id))
        )
    )
    return freeze
