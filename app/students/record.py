"""Everything about one student in one exam: answers, marks and how each mark came about."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.accounts.access import Caller
from app.exams.models import Exam, Prompt, Response, Student
from app.exams.overall import OverallRule
from app.exams.rubrics import Outcome
from app.exams.scales import Level, Scale, level_of
from app.exams.service import attempts_of, student_for
from app.marks.blindness import Way
from app.marks.hand_marks import hand_marks
from app.marks.models import Grade
from app.marks.sheets import Sheet
from app.marks.totals import Gap, Mark, student_results
from app.releases.editions import LIVE, Edition, edition_for
from app.scoring.arrays import NO_LEVEL, Source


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
    scale: Scale
    weight: Decimal
    worth: Decimal | None
    """What the top level stands for in the LMS."""
    answer: Answer | None
    """None where the question was not asked."""
    level: Level | None
    feedback: str
    outcome: Outcome | None
    source: Source
    confirmed: bool
    apart: bool
    grade: Grade | None
    """The one that gives the live mark. It may have been given to a twin."""
    by_owner: bool
    comment: str | None
    replaced: list[Answer]


@dataclass(frozen=True)
class StudentRecord:
    exam: Exam
    student: Student
    entries: list[Entry]
    rule: OverallRule
    total: Decimal | None
    band: str | None
    missing: Gap | None
    attempts: list[Student]
    """All of the student's, this one included."""
    best_id: int
    """The attempt that counts."""

    previous_id: int | None
    next_id: int | None


def record_of(db: Session, caller: Caller, student_id: int, way: Way = "viewed") -> StudentRecord:
    exam, _ = student_for(db, caller, student_id)
    edition = edition_for(db, caller, exam, LIVE, way)
    ids = edition.marks.cohort.ids

    position = int(np.searchsorted(ids, student_id))
    (result,) = student_results(db, edition.marks, [position])
    answers, first = _answers_by_prompt(db, student_id), edition.marks.cohort.first
    best = ids[edition.marks.counting]
    return StudentRecord(
        exam=exam,
        student=result.student,
        entries=[
            _entry(db, edition, prompt, sheet, mark, answers[prompt.id])
            for prompt, sheet, mark in zip(
                edition.prompts, edition.marks.sheets, result.marks, strict=True
            )
        ],
        rule=edition.marks.overall_rule,
        total=result.total,
        band=result.band,
        missing=result.missing,
        attempts=attempts_of(db, result.student),
        best_id=int(best[first[edition.marks.counting] == first[position]][0]),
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


def _entry(
    db: Session,
    edition: Edition,
    prompt: Prompt,
    sheet: Sheet,
    mark: Mark | None,
    answers: list[Answer],
) -> Entry:
    current = next((one for one in answers if mark and one.response.id == mark.response_id), None)
    hand = hand_marks(db, prompt)
    place = hand.roster.place_of(mark.response_id) if mark else None
    given = None if place is None else hand.grade_at(place)
    behind = None if place is None else hand.grade_behind(place)
    level = NO_LEVEL if mark is None or mark.points is None else level_of(sheet.scale, mark.points)
    return Entry(
        prompt=prompt,
        scale=sheet.scale,
        weight=edition.marks.overall_rule.weight_of(prompt.id),
        worth=edition.marks.overall_rule.maxima.get(prompt.id),
        answer=current,
        level=None if level == NO_LEVEL else sheet.scale[level],
        feedback=sheet.feedback(mark.response_id, level) if mark else "",
        outcome=sheet.outcome(mark.response_id) if mark else None,
        source=mark.source if mark else Source.NONE,
        confirmed=bool(mark and mark.confirmed),
        apart=bool(mark and mark.apart),
        grade=db.get(Grade, given.id) if given else None,
        by_owner=bool(behind and behind.by_owner and (given or behind.ticks)),
        comment=edition.comments.get(mark.response_id) if mark else None,
        replaced=[one for one in answers if one is not current],
    )
