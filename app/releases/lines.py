"""An edition as lines, one an answer or one a student, for every listing and export."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db import ROWS_PER_QUERY
from app.exams.cohort import Part
from app.exams.models import Response, Student
from app.exams.rubrics import Outcome
from app.marks.exam_marks import MissingPoints
from app.marks.totals import Gap, Mark, student_results
from app.points import from_units
from app.releases.editions import Edition
from app.scoring import overall
from app.scoring.arrays import SETTLED, Ints, Source

Checked = Literal["by hand", "by audit", "confirmed", "no"]


@dataclass(frozen=True)
class AnswerLine:
    id: int
    student_id: int
    student: str
    student_name: str
    attempt: int
    prompt: str
    prompt_id: int
    text: str | None
    points: Decimal | None
    source: Source
    confidence: float | None
    checked: Checked
    confirmed: bool
    apart: bool
    feedback: str
    """The level's, or which of the rubric's items were met and missed."""
    outcome: Outcome | None
    comment: str


@dataclass(frozen=True)
class StudentLine:
    student: Student
    marks: list[Mark | None]
    """One a prompt; None where the question was not asked."""
    written: Decimal | None
    """The weighted points for the questions marked here."""
    other: Decimal
    """Auto-marked, and from elsewhere."""
    total: Decimal | None
    band: str | None
    missing: Gap | None
    checked: Checked
    feedback: str


def answer_lines(db: Session, edition: Edition, rows: Ints) -> Iterator[AnswerLine]:
    """The given rows of the mark table, in the given order."""
    marks, table = edition.marks, edition.marks.table
    for start in range(0, len(rows), ROWS_PER_QUERY):
        chunk = rows[start : start + ROWS_PER_QUERY]
        ids = table.response[chunk]
        student = (Student.id, Student.key, Student.name, Student.attempt)
        query = select(Response.id, *student, Response.text).join(Student)
        query = query.where(Response.id.in_(ids.tolist()))
        found = {details[0]: details for details in db.execute(query)}
        columns = [
            one[chunk]
            for one in (
                table.prompt,
                table.level,
                table.source,
                marks.confidence,
                marks.confirmed,
                marks.apart,
            )
        ]
        for response_id, prompt, position, source, confidence, confirmed, apart, is_audited in zip(
            *(column.tolist() for column in (ids, *columns, np.isin(ids, edition.audited))),
            strict=True,
        ):
            if response_id not in found:
                continue  # Deleted since these marks were pinned.
            _, student_id, key, name, attempt, text = found[response_id]
            sheet = marks.sheets[prompt]
            yield AnswerLine(
                id=response_id,
                student_id=student_id,
                student=key,
                student_name=name,
                attempt=attempt,
                prompt=edition.prompts[prompt].name,
                prompt_id=sheet.prompt_id,
                text=text,
                points=sheet.points(position),
                source=Source(source),
                confidence=None if math.isnan(confidence) else round(confidence, 4),
                checked=_checked(source in SETTLED and not confirmed, is_audited, confirmed),
                confirmed=confirmed,
                apart=apart,
                feedback=sheet.feedback(response_id, position),
                outcome=sheet.outcome(response_id),
                comment=edition.comments.get(response_id, ""),
            )


def lines_of(db: Session, edition: Edition, response_ids: Ints) -> Iterator[AnswerLine]:
    """Of those that the edition has, in rising order of id."""
    marks = edition.marks.of_responses(response_ids)
    return answer_lines(db, replace(edition, marks=marks), np.arange(len(marks.table.response)))


def student_lines(
    db: Session,
    edition: Edition,
    positions: Sequence[int] | None = None,
    missing_points: MissingPoints = "withhold",
) -> Iterator[StudentLine]:
    """The students at the given positions of the cohort; by default each one's best attempt."""
    marks, table = edition.marks, edition.marks.table
    nothing = np.zeros(0, np.int64)
    maxima = tuple(map(marks.overall_rule.maxima.get, marks.prompt_ids))
    written = overall.totals(table, overall.SumRule(marks.rule.weights, nothing, nothing, maxima))
    lacks_answers = (marks.gaps & Part.ANSWERS != 0) & (missing_points == "withhold")
    has_written = marks.results.is_marked & ~lacks_answers
    doubted = ~table.settled | marks.confirmed
    unaudited = doubted & ~np.isin(table.response, edition.audited)
    by_hand, audited, confirmed = (
        marks.of_all_attempts(~overall.students_with(table, rows))
        for rows in (doubted, unaudited, unaudited & ~marks.confirmed)
    )
    audited |= marks.of_all_attempts(np.isin(marks.cohort.ids, edition.audited_students))
    levels = [{level.points: at for at, level in enumerate(one.scale)} for one in marks.sheets]
    for result in student_results(
        db, marks, marks.counting.tolist() if positions is None else positions, missing_points
    ):
        at = int(marks.cohort.ids.searchsorted(result.student.id))
        remarks = []
        for prompt, sheet, mark, level_of in zip(
            edition.prompts, marks.sheets, result.marks, levels, strict=True
        ):
            if mark and mark.points is not None:
                feedback = sheet.feedback(mark.response_id, level_of[mark.points])
                parts = (feedback, edition.comments.get(mark.response_id))
                if said := ("\n" if sheet.rubric else " ").join(filter(None, parts)):
                    remarks.append(f"{prompt.name}: {said}")
        yield StudentLine(
            student=result.student,
            marks=result.marks,
            written=from_units(written[at]) if has_written[at] else None,
            other=from_units(marks.cohort.outside[at]),
            total=result.total,
            band=result.band,
            missing=result.missing,
            checked=_checked(by_hand[at], audited[at], confirmed[at]),
            feedback="\n".join(remarks),
        )


def _checked(by_hand: bool, by_audit: bool, confirmed: bool) -> Checked:
    if by_hand or by_audit:
        return "by hand" if by_hand else "by audit"
    return "confirmed" if confirmed else "no"
