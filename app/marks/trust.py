"""How far to trust an exam's live marks: the machine's chances, corrected by what checks found."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember_slow
from app.exams.models import Exam
from app.exams.overall import standard_of
from app.marks.exam_marks import ExamMarks, fingerprint
from app.marks.models import BlindSample, SampleStatus
from app.marks.other_system import ExternalMarks, external_marks_of, informed_table
from app.marks.pins import pinned_marks
from app.scoring.arrays import NO_LEVEL, Ints, MarkTable, Source
from app.scoring.review.correction import Checked
from app.scoring.review.readiness import Risk, risk_of
from app.scoring.review.scenarios import Case


@dataclass(frozen=True)
class Trust:
    version: tuple[object, ...]
    case: Case
    risk: Risk | None
    """None until every answer has a mark: before that, nothing can be forecast."""

    @property
    def is_large(self) -> bool:
        """Whether rehearsing its review can take seconds."""
        return len(self.case.table.response) > 20_000

    @property
    def nbytes(self) -> int:
        return 4 * self.case.table.probabilities.nbytes


def trust_in(
    db: Session, exam: Exam, marks: ExamMarks, external: ExternalMarks | None = None
) -> Trust:
    """`external` is for a caller that has it already."""
    done = select(BlindSample).filter_by(exam_id=exam.id, status=SampleStatus.DONE)
    samples, standard = list(db.scalars(done.order_by(BlindSample.id))), standard_of(exam)
    version = (fingerprint(exam, marks), standard, *(sample.id for sample in samples))

    def work_out() -> Trust:
        table, other = informed_table(marks, external or external_marks_of(db, exam, marks))
        corrected = _corrected(db, marks, table, samples)
        if corrected is not table:
            # Or a rehearsal would put the other system's uncorrected chances back.
            other = None
        case = Case(corrected, marks.rule, other)
        is_marked = not (table.level == NO_LEVEL).any()
        return Trust(version, case, risk_of(case, standard) if is_marked else None)

    return remember_slow(db, ("trust", exam.ref), version, work_out)


def checked_in(db: Session, sample: BlindSample) -> tuple[ExamMarks, Checked]:
    """A finished sample's frozen marks, and those of the machine's beside the blind grades."""
    frozen = pinned_marks(db, sample.freeze_id)
    table, graded = frozen.table, pinned_marks(db, sample.graded_freeze_id or sample.freeze_id)
    human = _values_for(table.response, graded.table.response, graded.verdict)
    drawn = np.isin(table.response, sample.response_ids) & table.by_machine
    rows = np.flatnonzero(drawn & (human != NO_LEVEL))
    rows = rows[np.unique(table.group[rows], return_index=True)[1]]
    chances, by_key = table.probabilities[rows], table.source[rows] == Source.KEY
    return frozen, Checked(table.prompt[rows], table.level[rows], human[rows], chances, by_key)


class _Evidence(NamedTuple):
    """What one check found on one prompt."""

    size: int
    sample: BlindSample
    frozen: MarkTable
    checked: Checked
    position: int


def _corrected(
    db: Session, marks: ExamMarks, table: MarkTable, samples: list[BlindSample]
) -> MarkTable:
    """A later check of a prompt takes an earlier one's place, unless it is under half as large."""
    deciding: dict[int, _Evidence] = {}
    for sample in samples:
        frozen, checked = checked_in(db, sample)
        for at, size in zip(*np.unique_counts(checked.prompt), strict=True):
            earlier = deciding.get(frozen.prompt_ids[at])
            if earlier is None or 2 * size >= earlier.size:
                deciding[frozen.prompt_ids[at]] = _Evidence(size, sample, frozen.table, checked, at)
    for position, prompt_id in enumerate(marks.prompt_ids):
        if (found := deciding.get(prompt_id)) and found.checked.is_surprising:
            table = _with_evidence(table, marks.table.source, position, found)
    return table


def _with_evidence(table: MarkTable, source: Ints, position: int, found: _Evidence) -> MarkTable:
    """It speaks for each mark that is still as the check found it, even after the freeze.

    A key that the check caught out is doubted too, until it is changed, which ends the freeze.
    """
    frozen, checked, scale = found.frozen, found.checked, table.scales[position]
    if not np.array_equal(frozen.scales[found.position], scale):
        return table
    caught = checked.by_key & (checked.prompt == found.position) & (checked.mark != checked.human)
    doubts_key = caught.any() and found.sample.freeze.ended_at is None
    then = _values_for(table.response, frozen.response, frozen.level)
    rows = table.by_machine | ((source == Source.KEY) & doubts_key)
    rows &= (table.prompt == position) & (table.level == then)
    chances = table.probabilities.copy()
    chances[rows, : len(scale)] = checked.corrected(found.position, chances[rows, : len(scale)])
    return replace(table, probabilities=chances, source=np.where(rows, source, table.source))


def _values_for(wanted: Ints, ids: Ints, levels: Ints) -> Ints:
    _, here, there = np.intersect1d(wanted, ids, assume_unique=True, return_indices=True)
    found = np.full(len(wanted), NO_LEVEL)
    found[here] = levels[there]
    return found
