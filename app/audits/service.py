"""Starting, grading and abandoning audits."""

from typing import cast

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import Role
from app.arrays import pack, unpack
from app.audits.models import Audit
from app.db import writing
from app.errors import Conflict, Invalid
from app.exams.models import Exam
from app.exams.service import exam_for, lock_exam
from app.grading.exam_marks import ExamMarks, live_marks
from app.grading.freezes import hold, pin, pinned_marks, thaw
from app.grading.grades import finish_if_graded
from app.grading.models import BlindSample, FreezeKind, Grade, Purpose, SampleStatus
from app.grading.queues import Queue
from app.grading.samples import join_auditors, open_sample, waiting_in
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import Flags, Ints, MarkTable
from app.scoring.audit import bounds
from app.scoring.audit.bounds import Unit
from app.tables import now

MAX_SIZE = 10**7


def audits_of(db: Session, exam: Exam) -> list[Audit]:
    query = select(Audit).where(Audit.exam_id == exam.id).order_by(Audit.number)
    return list(db.scalars(query.execution_options(populate_existing=True)))


def audit_for(
    db: Session, caller: Caller, audit_id: int, need: Role = Role.VIEWER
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
    """Which of `sampled` still lack a hand-given mark in `later`."""
    rows = bounds.sample_rows(frozen, unit, sampled)
    waiting = rows[np.isin(frozen.response[rows], later.response[~later.settled])]
    owners = frozen.response if unit == "response" else frozen.student
    return np.isin(sampled, owners[waiting])


def next_number(db: Session, exam: Exam) -> int:
    """Samples are counted, since an audit of one prompt would be deleted with that prompt."""
    return 1 + db.execute(select(func.count()).where(BlindSample.exam_id == exam.id)).scalar_one()


def position_of(marks: ExamMarks, unit: Unit, prompt_id: int | None) -> int | None:
    """Where the one prompt to audit, if any, is in the mark table."""
    if prompt_id is None:
        return None
    if unit == "student":
        raise Invalid("A check of students covers the whole exam, not one question.")
    if prompt_id not in marks.prompt_ids:
        raise Invalid("That question is not in this exam, or came after its marks were frozen.")
    return marks.prompt_ids.index(prompt_id)


def start_audit(
    db: Session, caller: Caller, exam_id: int, size: int, unit: Unit, prompt_id: int | None = None
) -> Audit:
    """Freeze the marks, and draw `size` more than earlier audits of this freeze have checked."""
    exam = exam_for(db, caller, exam_id, Role.OWNER)
    if open_sample(db, exam):
        raise Conflict("A check is already open. Finish it, or abandon it, first.")
    freeze = hold(db, exam)
    frozen = pinned_marks(db, freeze.id)
    position = position_of(frozen, unit, prompt_id)
    if earlier := series(audits_of(db, exam), freeze.id, unit, prompt_id):
        order = order_of(earlier[-1])
    else:
        order = bounds.audit_order(frozen.table, unit, np.random.default_rng(), position)
    checked = checked_before(earlier, frozen.table, live_marks(db, exam).table)
    if len(order) == 0:
        raise Conflict("The machine has given no marks here, so there is nothing to check.")
    if any(one.size == len(order) and one.sample.status is SampleStatus.DONE for one in earlier):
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
    done = [one.size for one in earlier if one.sample.status is SampleStatus.DONE]
    drawn = order_of(earlier[-1])[: max(one.size for one in earlier)]
    waiting = np.flatnonzero(unfinished(frozen, current, unit_of(earlier[-1]), drawn))
    return max([*done, int(waiting[0]) if len(waiting) else len(drawn)])


def abandon(db: Session, caller: Caller, audit_id: int) -> tuple[Exam, Audit]:
    exam, audit = audit_for(db, caller, audit_id, Role.OWNER)
    if audit.sample.status is SampleStatus.DONE:
        raise Conflict("This check is finished, and its result stays on record.")
    if audit.sample.status is SampleStatus.OPEN:
        audit.sample.graded_freeze_id = pin(db, exam, FreezeKind.RECORD).id
        audit.sample.status, audit.sample.closed_at = SampleStatus.ABANDONED, now()
        note_of(db, exam, Action.CHECK_ABANDONED, f"check {audit.number}")
    return exam, audit


def retrain(db: Session, caller: Caller, exam_id: int) -> None:
    exam = exam_for(db, caller, exam_id, Role.OWNER)
    thaw(db, exam, f"{caller.email} let the machine mark again.")


class AuditQueue(Queue):
    """The sample, in its random order. Whoever is served from it becomes an auditor."""

    purpose = Purpose.AUDIT
    audit: Audit

    def __init__(self, db: Session, caller: Caller, audit_id: int) -> None:
        exam, self.audit = audit_for(db, caller, audit_id, Role.GRADER)
        super().__init__(db, caller, exam)

    @property
    def is_open(self) -> bool:
        return self.audit.sample.status is SampleStatus.OPEN

    def waiting(self) -> Ints:
        return waiting_in(self.db, self.exam, self.audit.sample)

    def grades(self) -> Select[Grade]:
        return super().grades().where(Grade.created_at >= self.audit.sample.opened_at)

    def next_id(self, avoid: Ints) -> int | None:
        waiting = self.waiting()
        if self.is_open and len(waiting) == 0:
            self._close()
        waiting = waiting[~np.isin(waiting, self.with_twins(avoid))]
        return int(waiting[0]) if self.is_open and len(waiting) else None

    def note_offer(self, response_id: int) -> None:
        super().note_offer(response_id)
        if self.is_open:
            join_auditors(self.db, self.audit.sample, self.caller.id)

    def _close(self) -> None:
        """No grade will close a sample whose last responses an upload has replaced."""
        with writing(self.db):
            lock_exam(self.db, self.exam.id)
            self.db.refresh(self.audit.sample)
            if self.is_open:
                finish_if_graded(self.db, self.caller, self.exam, self.audit.sample)
