"""An exam's students as arrays: their other points, their attempts, and what they lack."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Exam, Prompt, Response, Student
from app.formats.records import NOT_QUESTIONS
from app.points import to_units
from app.scoring.arrays import Ints


class Part(IntFlag):
    """What a total is made of. The numbers are stored, so they never change."""

    AUTO = 1
    ELSEWHERE = 2
    ANSWERS = 4


@dataclass(frozen=True)
class Cohort:
    """A student's position here is their position in a mark table. So is a further attempt's."""

    ids: Ints
    first: Ints
    """The id of the same student's first attempt."""
    outside: Ints
    """Points from elsewhere, auto-marked questions included, in units."""
    others: Ints
    """The `Part`s besides answers in which the student has points, or lacks them."""
    gaps: Ints
    """The `Part`s in which the student lacks something that others have."""
    waived: Ints
    """Those of `gaps` that the teacher has said to count as 0."""

    @property
    def parts(self) -> Part:
        """Anyone's `others`."""
        return Part(int(np.bitwise_or.reduce(self.others, initial=0)))

    @property
    def nbytes(self) -> int:
        return 6 * self.ids.nbytes


def question_counts(db: Session, exam: Exam) -> dict[int, int]:
    """By student id: how many questions are accounted for, here or by the LMS.

    A random question's versions leave the count alone, and a missing row lowers it.
    """
    present = select(Response.student_id, func.count()).join(Prompt)
    present = present.where(Prompt.exam_id == exam.id, Response.replaced_at.is_(None))
    answers = dict(db.execute(present.group_by(Response.student_id)).all())
    students = select(Student.id, Student.auto_marks, Student.spared).filter_by(exam_id=exam.id)
    return {
        student_id: answers.get(student_id, 0) + len(marks.keys() - NOT_QUESTIONS) + spared
        for student_id, marks, spared in db.execute(students)
    }


def cohort_of(db: Session, exam: Exam) -> Cohort:
    return remember(("cohort", exam.ref), exam.cohort_version, lambda: _load(db, exam))


def _load(db: Session, exam: Exam) -> Cohort:
    own = (Student.auto_points, Student.outside_points, Student.auto_marks, Student.waived)
    query = select(Student.id, Student.key, *own).filter_by(exam_id=exam.id)
    students, counts = db.execute(query.order_by(Student.id)).all(), question_counts(db, exam)
    most = max(counts.values(), default=0)
    elsewhere = Part.ELSEWHERE.value * any(one.outside_points is not None for one in students)
    auto, answers = Part.AUTO.value, Part.ANSWERS.value
    first: dict[str, int] = {}
    rows = []
    for student_id, key, auto_points, outside_points, marks, waived in students:
        gaps = auto * (None in marks.values()) | elsewhere * (outside_points is None)
        others = gaps | elsewhere | auto * any(marks.values())
        gaps |= answers * (counts.get(student_id, most) < most)
        points = to_units((auto_points or 0) + (outside_points or 0))
        lead = first.setdefault(key, student_id)
        rows.append((student_id, lead, points, others, gaps, gaps & waived))
    return Cohort(*np.array(rows, np.int64).reshape(-1, 6).T.copy())
