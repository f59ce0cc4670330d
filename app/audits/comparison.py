"""A finished check's sample: the machine's marks beside the blind grades."""

from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.audits.evidence import frozen_by, judged_at
from app.audits.models import Audit
from app.audits.service import order_of, unit_of
from app.exams.models import Exam
from app.marks.exam_marks import ExamMarks
from app.scoring.arrays import Ints, MarkTable
from app.scoring.audit import bounds


class Compared(NamedTuple):
    marks: ExamMarks
    """As frozen."""
    sample: Ints
    """Rows of their table, like `rows`."""
    rows: Ints
    """Those that the machine had marked, and that have a blind grade."""
    pairs: tuple[tuple[Ints, ...], Ints, Ints, Ints, Ints]
    """For `signoff.agreement`."""


def compared_in(db: Session, exam: Exam, audit: Audit) -> Compared:
    frozen = frozen_by(db, audit.sample.freeze_id)
    table, graded = frozen.table, judged_at(db, exam, frozen, audit.sample.graded_freeze_id)
    sample = bounds.sample_rows(table, unit_of(audit), order_of(audit)[: audit.size])
    rows = sample[np.isin(table.response[sample], graded.response[graded.settled])]
    rows = rows[table.by_machine[rows]]
    human = graded.level[np.searchsorted(graded.response, table.response[rows])]
    points = _units(table, rows, table.level[rows]), _units(table, rows, human)
    pairs = (table.scales, table.prompt[rows], *points, table.student[rows])
    return Compared(frozen.marks, sample, rows, pairs)


def _units(table: MarkTable, rows: Ints, levels: Ints) -> Ints:
    starts = np.cumsum([0, *map(len, table.scales)])
    return np.asarray(np.concatenate(table.scales)[starts[table.prompt[rows]] + levels])
