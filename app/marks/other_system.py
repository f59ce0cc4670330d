"""An exam's marks by another system, taken together, and the random batch that tests them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Exam
from app.exams.service import prompts_of
from app.marks.exam_marks import ExamMarks
from app.marks.external_marks import Evidence, evidence_of
from app.marks.hand_marks import hand_marks
from app.scoring.arrays import NO_LEVEL, Flags, Ints, MarkTable, Source
from app.scoring.review.external import NO_STUDENT, Calibration, History, OtherSystem, calibrate
from app.scoring.review.reward import waiting_times

LARGEST_BATCH = 120
BATCH_SHARE_OF_MARKS = 0.1
BATCH_SHARE_OF_BUDGET = 0.25


@dataclass(frozen=True)
class _Fitted:
    calibration: Calibration

    @property
    def nbytes(self) -> int:
        return self.calibration.rows.nbytes


@dataclass(frozen=True)
class ExternalMarks:
    exam: Exam
    marks: ExamMarks
    evidence: list[Evidence]
    """One a prompt."""
    predicted: Ints
    """For each row of the mark table, like `human`."""
    human: Ints

    @property
    def pairs(self) -> int:
        return sum(one.pairs for one in self.evidence)

    @property
    def batch_left(self) -> int:
        """How many more random grades the review should start with."""
        size = min(LARGEST_BATCH, BATCH_SHARE_OF_MARKS * np.sum(self.predicted != NO_LEVEL))
        if self.exam.review_budget is not None:
            size = min(size, BATCH_SHARE_OF_BUDGET * self.exam.review_budget)
        return max(0, math.floor(size) - self.pairs)

    def next_in_batch(self, available: Flags) -> int | None:
        """Whole students in a fixed random order, to learn how a student's errors go together."""
        table = self.marks.table
        rows = np.flatnonzero(available & (table.source == Source.EXTERNAL))
        if not self.batch_left or len(rows) == 0:
            return None
        turns = waiting_times(self.marks.cohort.ids[table.student[rows]], self.exam.seed + 1)
        return int(rows[turns.argmin()])

    def system(self) -> OtherSystem:
        scales = self.marks.table.scales
        parts = [self.predicted, self.human, *(np.array([len(scale)]) for scale in scales)]
        parts += [
            a for e in self.evidence for a in (e.past_student, e.past_predicted, e.past_human)
        ]
        version = (self.exam.seed, hash(np.concatenate(parts).astype(np.int32).tobytes()))
        fitted = remember(
            ("calibration", self.exam.ref),
            version,
            lambda: _Fitted(calibrate(self._history(), scales)),
        )
        return OtherSystem(self.predicted, fitted.calibration)

    def _history(self) -> History:
        table, rows = self.marks.table, self.predicted != NO_LEVEL
        parts = [(table.student[rows], table.prompt[rows], self.predicted[rows], self.human[rows])]
        for position, one in enumerate(self.evidence):
            named = one.past_student != NO_STUDENT
            student = np.where(named, one.past_student + table.students, NO_STUDENT)
            prompt = np.full(len(student), position)
            parts.append((student, prompt, one.past_predicted, one.past_human))
        return History(*map(np.concatenate, zip(*parts, strict=True)))


def external_marks_of(db: Session, exam: Exam, marks: ExamMarks) -> ExternalMarks | None:
    """None unless some of the live `marks` are another system's."""
    if not any((sheet.source == Source.EXTERNAL).any() for sheet in marks.sheets):
        return None
    prompts, table = {prompt.id: prompt for prompt in prompts_of(db, exam)}, marks.table
    predicted, human = np.full((2, len(table.response)), NO_LEVEL)
    evidence = []
    for position, sheet in enumerate(marks.sheets):
        hand = hand_marks(db, prompts[sheet.prompt_id])
        if not np.array_equal(hand.roster.response, sheet.response):
            # An upload came in between. The sheets' own probabilities will do this once.
            return None
        evidence.append(evidence_of(db, prompts[sheet.prompt_id], hand))
        rows = table.prompt == position
        predicted[rows], human[rows] = evidence[-1].predicted, evidence[-1].human
    return ExternalMarks(exam, marks, evidence, predicted, human)


def informed_table(
    marks: ExamMarks, external: ExternalMarks | None
) -> tuple[MarkTable, OtherSystem | None]:
    """The marks as review sees them. A key's need none, and the chances of another system's draw
    on each student's other marks and grades.
    """
    system = external.system() if external else None
    table = system.update(marks.table) if system else marks.table
    source = np.where(table.source == Source.KEY, Source.RULE.value, table.source)
    return replace(table, source=source), system
