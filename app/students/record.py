"""Everything about one student in one exam: answers, marks and how each mark came about."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.accounts.access import Caller
from app.exams.models import Exam, Prompt, Response, Student
from app.exams.overall import lacking_points
from app.exams.scales import Level
from app.exams.service import prompts_of, student_for
from app.grading.blindness import Way, marks_for
from app.grading.changes import newest_grade_id
from app.grading.models import Grade
from app.releases.scores import Mark, student_results
from app.scoring.arrays import Source


@dataclass(frozen=True)
class Answer:
    response: Response
    history: list[Grade]
    """Oldest first, undos included."""

    @property
    def undone(self) -> dict[int, Grade]:
        """The grades that were taken back, by id."""
        ids = {grade.undoes_id for grade in self.history}
        return {grade.id: grade for grade in self.history if grade.id in ids}


@dataclass(frozen=True)
class Entry:
    """One question."""

    prompt: Prompt
    weight: Decimal
    answer: Answer | None
    """None where the question was not asked."""
    level: Level | None
    source: Source
    replaced: list[Answer]


@dataclass(frozen=True)
class StudentRecord:
    exam: Exam
    student: Student
    entries: list[Entry]
    total: Decimal | None
    band: str | None
    lacks_points: bool
    newest_grade_id: int
    previous_id: int | None
    next_id: int | None


def record_of(db: Session, caller: Caller, student_id: int, way: Way = "viewed") -> StudentRecord:
    exam, _ = student_for(db, caller, student_id)
    newest = newest_grade_id(db, exam)
    marks = marks_for(db, caller, exam, way)
    ids = marks.cohort.ids
    position = int(np.searchsorted(ids, student_id))
    (result,) = student_results(db, marks, [position])
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    answers = _answers_by_prompt(db, student_id)
    lacks_points = student_id in lacking_points(db, exam, marks.overall_rule)
    return StudentRecord(
        exam=exam,
        student=result.student,
        entries=[
            _entry(prompts[id], marks.overall_rule.weight_of(id), mark, answers[id])
            for id, mark in zip(marks.prompt_ids, result.marks, strict=True)
        ],
        total=None if lacks_points else result.total,
        band=None if lacks_points else result.band,
        lacks_points=lacks_points,
        newest_grade_id=newest,
        previous_id=int(ids[position - 1]) if position else None,
        next_id=int(ids[position + 1]) if position + 1 < len(ids) else None,
    )


def _answers_by_prompt(db: Session, student_id: int) -> dict[int, list[Answer]]:
    own = Response.student_id == student_id
    grades = select(Grade).join(Response).where(own).options(joinedload(Grade.user))
    history, answers = defaultdict(list), defaultdict(list)
    for grade in db.scalars(grades.order_by(Grade.id)):
        history[grade.response_id].append(grade)
    for response in db.scalars(select(Response).where(own).order_by(Response.id)):
        answers[response.prompt_id].append(Answer(response, history[response.id]))
    return answers


def _entry(prompt: Prompt, weight: Decimal, mark: Mark | None, answers: list[Answer]) -> Entry:
    current = next((one for one in answers if mark and one.response.id == mark.response_id), None)
    return Entry(
        prompt=prompt,
        weight=weight,
        answer=current,
        level=next((one for one in prompt.scale if mark and one.points == mark.points), None),
        source=mark.source if mark else Source.NONE,
        replaced=[one for one in answers if one is not current],
    )
