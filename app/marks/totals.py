"""Each student's marks, total and overall grade."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db import ROWS_PER_QUERY
from app.exams.cohort import Part
from app.exams.models import Student
from app.marks.exam_marks import ExamMarks, MissingPoints
from app.points import from_units
from app.scoring.arrays import Source
from app.scoring.grid import NO_GRADE

Gap = Literal["marks", "auto-marked points", "answers", "points from elsewhere"]
_GAPS: dict[Part, Gap] = {
    Part.AUTO: "auto-marked points",
    Part.ANSWERS: "answers",
    Part.ELSEWHERE: "points from elsewhere",
}


@dataclass(frozen=True)
class Mark:
    response_id: int
    points: Decimal | None
    source: Source
    confirmed: bool
    apart: bool


@dataclass(frozen=True)
class StudentResult:
    student: Student
    marks: list[Mark | None]
    """One a prompt; None where the question was not asked."""
    total: Decimal | None
    """None, like `band`, while it is withheld for what is `missing`."""
    band: str | None
    missing: Gap | None


def student_results(
    db: Session,
    marks: ExamMarks,
    positions: Sequence[int],
    missing_points: MissingPoints = "withhold",
) -> Iterator[StudentResult]:
    """The students at the given positions of the cohort."""
    table, names = marks.table, marks.overall_rule.band_names
    is_marked, totals, bands = marks.results
    has_total = marks.has_total(missing_points)
    by_student, starts = marks.by_student
    for start in range(0, len(positions), ROWS_PER_QUERY):
        chunk = list(positions[start : start + ROWS_PER_QUERY])
        ids = marks.cohort.ids[chunk].tolist()
        students = {one.id: one for one in db.scalars(select(Student).where(Student.id.in_(ids)))}
        for position, student_id in zip(chunk, ids, strict=True):
            if student_id not in students:
                continue  # Deleted since these marks were pinned.
            own: list[Mark | None] = [None] * len(marks.sheets)
            for row in by_student[starts[position] : starts[position + 1]]:
                own[table.prompt[row]] = Mark(
                    int(table.response[row]),
                    marks.points(row),
                    Source(table.source[row]),
                    bool(marks.confirmed[row]),
                    bool(marks.apart[row]),
                )
            gaps = int(marks.gaps[position])
            lacks = (
                next((name for part, name in _GAPS.items() if gaps & part), None) if gaps else None
            )
            has_band = has_total[position] and bands[position] != NO_GRADE
            yield StudentResult(
                students[student_id],
                own,
                total=from_units(totals[position]) if has_total[position] else None,
                band=names[bands[position]] if has_band else None,
                missing=lacks if is_marked[position] else "marks",
            )
