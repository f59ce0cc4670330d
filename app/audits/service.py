"""Starting and abandoning audits."""

from typing import cast

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.arrays import pack, unpack
from app.audits.evidence import frozen_by, judged_at
from app.audits.models import Audit
from app.errors import Conflict, Invalid
from app.exams.models import Exam
from app.exams.service import exam_for, prompts_of
from app.grading.freezing import end_sample, finish_if_graded, hold, join_auditors, thaw
from app.marks.models import BlindSample, SampleStatus
from app.marks.samples import open_sample
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import Flags, Ints, MarkTable
from app.scoring.attempts import pooled
from app.scoring.audit import bounds
from app.scoring.audit.bounds import Unit

MAX_SIZE = 10**7


def unforeseeable() -> np.random.Generator:
    """Not from the exam's seed: a bound holds only if nobody could know the sample."""
    return np.random.default_rng()


def audits_of(db: Session, exam: Exam) -> list[Audit]:
    query = select(Audit).where(Audit.exam_id == exam.id).order_by(Audit.number)
    return list(db.scalars(query.execution_options(populate_existing=True)))


def audit_for(
    db: Session, caller: Caller, audit_id: int, need: Can = Can.READ
) -> tuple[Exam, Audit]:
    exam_id = db.scalar(select(Audit.exam_id).where(Audit.id == audit_id))
    exam = exam_for(db, caller, exam_id, need, thing="check")
    return exam, db.get_one(Audit, audit_id, populate_existing=True)


def unit_of(audit: Audit) -> Unit:
    return cast(Unit, audit.unit)


def order_of(audit: Audit) -> Ints:
    return unpack(audit.order)["order"]


def series(audits: list[Audit], freeze_id: int, unit: str, prompt_id: int | None) -> list[Audit]:
    """The audits that share one random order, each continuing the one before."""
    wanted = (freeze_id, unit, prompt_id)
    return [one for one in audits if (one.sample.freeze_id, one.unit, one.prompt_id) == wanted]


def unfinished(frozen: MarkTable, later: MarkTable, unit: Unit, sampled: Ints) -> Flags:
    """Which of `sampled` still lack a blind grade in `later`."""
    rows = bounds.sample_rows(frozen, unit, sampled)
    waiting = rows[np.isin(frozen.response[rows], later.response[~later.settled])]
    owners = frozen.response if unit == "response" else pooled(frozen).student
    return np.isin(sampled, owners[waiting])


def next_number(db: Session, exam: Exam) -> int:
    """Samples are counted, since an audit of one prompt would be deleted with that prompt."""
    return 1 + db.execute(select(func.count()).where(BlindSample.exam_id == exam.id)).scalar_one()


def position_of(prompt_ids: list[int], unit: Unit, prompt_id: int | None) -> int | None:
    """Where the one prompt to audit, if any, is in the mark table."""
    if prompt_id is None:
        return None
    if unit == "student":
        raise Invalid("A check of students covers the whole exam, not one question.")
    if prompt_id not in prompt_ids:
        raise Invalid("That question is not in this exam.")
    return prompt_ids.index(prompt_id)


def start_audit(
    db: Session, caller: Caller, exam_id: int, size: int, unit: Unit, prompt_id: int | None = None
) -> Audit:
    """Freeze the marks, and draw `size` more than earlier audits of this freeze have checked."""
    exam = exam_for(db, caller, exam_id, Can.RUN_CHECKS)
    if open_sample(db, exam):
        raise Conflict("A check is already open. Finish it, or abandon it, first.")
    position = position_of([one.id for one in prompts_of(db, exam)], unit, prompt_id)
    freeze = hold(db, exam, prompt_id)
    frozen = frozen_by(db, freeze.id)
    if earlier := series(audits_of(db, exam), freeze.id, unit, prompt_id):
        order = order_of(earlier[-1])
    else:
        order = bounds.audit_order(frozen.table, unit, unforeseeable(), position)
    checked = checked_before(earlier, frozen.table, judged_at(db, exam, frozen, None))
    if len(order) == 0:
        raise Conflict("The machine has given no marks here, so there is nothing to check.")
    if any(one.size == len(order) and one.is_finished for one in earlier):
        raise Conflict("Every one of the machine’s marks has been checked already.")
    sampled = order[: checked + size]
    rows = bounds.sample_rows(frozen.table, unit, sampled)
    sample = BlindSample(
        exam_id=exam.id, freeze_id=freeze.id, response_ids=frozen.table.response[rows].tolist()
    )
    audit = Audit(
        exam_id=exam.id,
        number=next_number(db, exam),
        sample=sample,
        unit=unit,
        prompt_id=prompt_id,
        population=len(order),
        size=len(sampled),
        order=pack(order=order),
    )
    db.add(audit)
    db.flush()
    join_auditors(db, sample, caller.id)
    drawn = f"{audit.size:,} {'students' if unit == 'student' else 'answers'}"
    note_of(db, exam, Action.CHECK_STARTED, f"check {audit.number}, of {drawn}")
    finish_if_graded(db, caller, exam, sample)
    return audit


def checked_before(earlier: list[Audit], frozen: MarkTable, current: MarkTable) -> int:
    """What an abandoned audit graded counts too, or one could stop just short of a known miss."""
    if not earlier:
        return 0
    done = [one.size for one in earlier if one.is_finished]
    drawn = order_of(earlier[-1])[: max(one.size for one in earlier)]
    waiting = np.flatnonzero(unfinished(frozen, current, unit_of(earlier[-1]), drawn))
    return max([*done, int(waiting[0]) if len(waiting) else len(drawn)])


def abandon(db: Session, caller: Caller, audit_id: int) -> tuple[Exam, Audit]:
    exam, audit = audit_for(db, caller, audit_id, Can.RUN_CHECKS)
    if audit.sample.status is SampleStatus.DONE:
        raise Conflict("This check is finished, and its result stays on record.")
    if audit.sample.status is SampleStatus.OPEN:
        end_sample(db, exam, audit.sample, SampleStatus.ABANDONED)
        note_of(db, exam, Action.CHECK_ABANDONED, f"check {audit.number}")
    return exam, audit


def retrain(db: Session, caller: Caller, exam_id: int) -> None:
    exam = exam_for(db, caller, exam_id, Can.RUN_CHECKS)
    thaw(db, exam, f"{caller.email} let the machine mark again.")
