"""What a student may be told, on their page or on paper.

A handout holds plain values, so a template can't reach a flag, a grader or a live mark through it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember_slow
from app.db import ROWS_PER_QUERY
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Outcome
from app.exams.service import prompts_of
from app.handback.models import Terms
from app.handback.passes import Holder
from app.lazy import cached_property
from app.marks.exam_marks import ExamMarks
from app.marks.pins import pinned_marks
from app.marks.sheets import Sheet
from app.marks.totals import Gap, Mark, StudentResult, student_results
from app.points import from_units
from app.releases.editions import Edition, latest_release, released_edition
from app.releases.lines import student_lines
from app.releases.models import Release, ReleasedComment
from app.releases.scaling import Scaling
from app.scoring.arrays import Source

Marker = Literal["person", "confirmed", "machine", "key", "rule", "nobody"]
# A twin's mark is a person's, for these very words. That another student wrote them is private.
_MARKERS: dict[Source, Marker] = {
    Source.HUMAN: "person",
    Source.TWIN: "person",
    Source.KEY: "key",
    Source.RULE: "rule",
    Source.NONE: "nobody",
}


@dataclass(frozen=True)
class MarkedAnswer:
    response_id: int
    question: str
    text: str | None
    points: Decimal | None
    top: Decimal
    worth: Decimal
    """What the top level adds to the total."""
    level_name: str
    marker: Marker
    feedback: str
    outcome: Outcome | None
    comment: str
    model_answer: str


@dataclass(frozen=True)
class Handout:
    student_id: int
    key: str
    name: str
    attempt: int | None
    """None for a student who had only one."""
    released_at: datetime | None
    """None for a teacher's draft."""
    answers: list[MarkedAnswer]
    total: Decimal | None
    out_of: Decimal | None
    """None where nothing says what the other points are out of."""
    other_points: Decimal
    band: str | None
    missing: Gap | None


@dataclass(frozen=True)
class Stack:
    """All that the handouts of one edition share. It holds no row, so it can be cached."""

    marks: ExamMarks
    out_of: list[Decimal | None]
    """For each position of the cohort."""

    @classmethod
    def of(cls, db: Session, edition: Edition) -> "Stack":
        table = edition.marks.table
        asked = np.zeros((table.students, len(table.scales)), bool)
        asked[table.student, table.prompt] = True
        # Students who were asked the same questions have the same maximum.
        _, first, alike = np.unique(asked, axis=0, return_index=True, return_inverse=True)
        lines = list(student_lines(db, edition, first.tolist()))
        scaling = Scaling(edition, lines, "total", None)
        maxima = [scaling.out_of(line) for line in lines]
        return cls(edition.marks, [maxima[one] for one in alike.tolist()])

    @cached_property
    def positions(self) -> dict[int, int]:
        """Of the attempt that counts, by the id of the student's first."""
        counting = self.marks.counting
        return dict(zip(self.marks.cohort.first[counting].tolist(), counting.tolist(), strict=True))

    @cached_property
    def attempts(self) -> list[int]:
        """For each position, how many its student had."""
        _, whose, counts = np.unique(
            self.marks.cohort.first, return_inverse=True, return_counts=True
        )
        return list(counts[whose].tolist())

    @property
    def nbytes(self) -> int:
        return 3 * sum(sheet.nbytes for sheet in self.marks.sheets) + 250 * len(self.out_of)


def own_handout(db: Session, holder: Holder, terms: Terms) -> Handout | None:
    """From the latest release alone. None if it lacks the student, or the pages are withdrawn."""
    exam = holder.exam
    if terms.withdrawn or (release := latest_release(db, exam)) is None:
        return None

    def load() -> Stack:
        marks = pinned_marks(db, release.freeze_id)
        return Stack.of(db, released_edition(db, exam, release, marks))

    stack = remember_slow(db, ("handouts", exam.ref), (release.id, release.stamp), load)
    if (position := stack.positions.get(holder.student.id)) is None:
        return None
    return next(iter(handouts(db, exam, release, stack, terms, [position])), None)


def handouts(
    db: Session,
    exam: Exam,
    release: Release | None,
    stack: Stack,
    terms: Terms,
    positions: Sequence[int],
) -> list[Handout]:
    marks, rule = stack.marks, stack.marks.overall_rule
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    results = list(student_results(db, marks, positions))
    written = _written(db, release, [m.response_id for one in results for m in one.marks if m])

    def answer(prompt: Prompt, sheet: Sheet, mark: Mark) -> MarkedAnswer:
        level = next((one for one in sheet.scale if one.points == mark.points), None)
        (text, comment), top = written[mark.response_id], sheet.scale[-1].points
        outcome = sheet.outcome(mark.response_id)
        return MarkedAnswer(
            response_id=mark.response_id,
            question=prompt.wording,
            text=text,
            points=mark.points,
            top=top,
            worth=rule.maxima.get(prompt.id, top) * rule.weight_of(prompt.id),
            level_name=level.name if level else "",
            marker="confirmed" if mark.confirmed else _MARKERS.get(mark.source, "machine"),
            feedback=level.feedback if level else "",
            outcome=outcome if terms.show_missed_items else outcome and replace(outcome, missed=()),
            comment=comment or "",
            model_answer=prompt.reference if terms.show_model_answers else "",
        )

    def handout(result: StudentResult) -> Handout:
        student = result.student
        position = int(np.searchsorted(marks.cohort.ids, student.id))
        other = from_units(0 if rule.table else marks.cohort.outside[position])
        return Handout(
            student_id=student.id,
            key=student.key,
            name=student.name,
            attempt=student.attempt if stack.attempts[position] > 1 else None,
            released_at=release.created_at if release else None,
            answers=[
                answer(prompts[sheet.prompt_id], sheet, mark)
                for sheet, mark in zip(marks.sheets, result.marks, strict=True)
                if mark
            ],
            total=rule.shown(result.total),
            out_of=rule.shown(stack.out_of[position]),
            other_points=rule.shown(other) or Decimal(0),
            band=result.band,
            missing=result.missing,
        )

    return [handout(result) for result in results]


def _written(
    db: Session, release: Release | None, ids: list[int]
) -> dict[int, tuple[str | None, str | None]]:
    """Each response's text and comment."""
    query = select(Response.id, Response.text, Response.comment)
    if release:
        as_released = select(ReleasedComment.text).where(
            ReleasedComment.release_id == release.id, ReleasedComment.response_id == Response.id
        )
        query = query.with_only_columns(Response.id, Response.text, as_released.scalar_subquery())
    return {
        response_id: (text, comment)
        for start in range(0, len(ids), ROWS_PER_QUERY)
        for response_id, text, comment in db.execute(
            query.where(Response.id.in_(ids[start : start + ROWS_PER_QUERY]))
        )
    }
