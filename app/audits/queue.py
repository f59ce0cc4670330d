"""The queue of a check's sample."""

import numpy as np
from sqlalchemy import Select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.audits.models import Audit
from app.audits.service import audit_for
from app.db import patiently
from app.exams.models import Response
from app.exams.service import lock_exam
from app.grading.freezing import finish_if_graded, join_auditors
from app.marks.hand_marks import HandMarks, twin_ids
from app.marks.models import Grade, Kind, SampleStatus
from app.marks.samples import drawn_in, lacks_verdict, waiting_in
from app.queues.queue import Queue
from app.scoring.arrays import Flags, Ints


class AuditQueue(Queue):
    """The sample, in its random order. Whoever is served from it becomes an auditor."""

    kind = Kind.AUDIT
    audit: Audit

    def __init__(self, db: Session, caller: Caller, audit_id: int) -> None:
        exam, self.audit = audit_for(db, caller, audit_id, Can.GRADE)
        super().__init__(db, caller, exam)

    @property
    def is_open(self) -> bool:
        return self.audit.sample.status is SampleStatus.OPEN

    def waiting(self) -> Ints:
        return waiting_in(self.db, self.exam, self.audit.sample)

    @property
    def takes_grades(self) -> bool:
        """A finished check offers an answer again if its grade is undone."""
        return self.is_open or (self.audit.is_finished and not self.audit.why_ended)

    def kind_for(self, response: Response) -> Kind:
        drawn = np.isin(twin_ids(self.db, response), self.audit.sample.response_ids).any()
        return Kind.AUDIT if drawn and self.takes_grades else Kind.TEACH

    def wants_grade(self, hand: HandMarks) -> Flags:
        return drawn_in(self.audit.sample, hand) & lacks_verdict(hand) & self.takes_grades

    def grades(self) -> Select[Grade]:
        return super().grades().where(Grade.created_at >= self.audit.sample.opened_at)

    def next_id(self, avoid: Ints) -> int | None:
        waiting = self.waiting()
        if self.is_open and len(waiting) == 0:
            patiently(self.db, self._close)
        waiting = waiting[~np.isin(waiting, self.with_twins(avoid))]
        return int(waiting[0]) if self.takes_grades and len(waiting) else None

    def note_offer(self, response_id: int) -> None:
        super().note_offer(response_id)
        if self.is_open:
            join_auditors(self.db, self.audit.sample, self.caller.id)

    def _close(self) -> None:
        """No grade will close a sample whose last responses an upload has replaced."""
        lock_exam(self.db, self.exam.id)
        self.db.refresh(self.audit.sample)
        if self.is_open:
            finish_if_graded(self.db, self.caller, self.exam, self.audit.sample)
