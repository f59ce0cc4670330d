"""The marks as a check must see them: confirmed ones are the machine's, and only blind grades tell.

Nothing here is for showing. `findings` and `report` turn it into what an audit proves.
"""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.exams.models import Exam
from app.lazy import cached_property
from app.marks.exam_marks import ExamMarks
from app.marks.machine.live import live_marks
from app.marks.pins import pinned_marks
from app.scoring.arrays import NO_LEVEL, Flags, MarkTable, Source


@dataclass(frozen=True)
class Frozen:
    marks: ExamMarks

    @cached_property
    def table(self) -> MarkTable:
        return _as_machine(self.marks.table, self.marks.confirmed)

    def carried(self, later: ExamMarks) -> MarkTable:
        """Later marks. Confirming one that was hand-given at the freeze takes nothing from it."""
        table, then = later.table, self.table
        _, here, there = np.intersect1d(table.response, then.response, return_indices=True)
        was_settled = np.zeros(len(table.response), bool)
        was_settled[here] = then.settled[there] & (then.level[there] == table.level[here])
        return _as_machine(table, later.confirmed & ~was_settled)

    def judged(self, later: ExamMarks) -> MarkTable:
        """Later marks, where each that was open at the freeze is settled by a blind grade alone."""
        table = self.carried(later)
        was_open = np.isin(table.response, self.table.response[~self.table.settled])
        is_judged = was_open & (later.verdict != NO_LEVEL)
        source = np.where(was_open & table.settled, Source.MODEL.value, table.source)
        return replace(
            table,
            level=np.where(is_judged, later.verdict, table.level),
            source=np.where(is_judged, Source.HUMAN.value, source),
        )


def _as_machine(table: MarkTable, rows: Flags) -> MarkTable:
    return replace(table, source=np.where(rows, Source.MODEL.value, table.source))


def frozen_by(db: Session, freeze_id: int) -> Frozen:
    return Frozen(pinned_marks(db, freeze_id))


def judged_at(db: Session, exam: Exam, frozen: Frozen, freeze_id: int | None) -> MarkTable:
    """As a pin has them, or with None as they stand."""
    return frozen.judged(live_marks(db, exam) if freeze_id is None else pinned_marks(db, freeze_id))
