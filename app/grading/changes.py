"""Changing a mark that stands, without overwriting anything that the person hasn't seen."""

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import Conflict, Forbidden
from app.exams.models import Exam, Prompt, Response
from app.grading.grades import Verdict, record_grades
from app.grading.hand_marks import hand_marks
from app.grading.models import Grade, Purpose
from app.grading.samples import open_sample
from app.scoring.arrays import Ints


class OutOfDate(Conflict):
    """The page that sent a grade no longer shows how things stand."""


def twin_ids(db: Session, response: Response) -> Ints:
    """Its own id among them, unless a later upload has replaced it."""
    roster = hand_marks(db, response.prompt).roster
    return roster.response[np.isin(roster.group, roster.group[roster.response == response.id])]


def newest_grade_id(db: Session, exam: Exam) -> int:
    """Read before the marks that a page shows, it says which grades that page knew of."""
    prompts = select(Prompt.id).where(Prompt.exam_id == exam.id)
    return db.scalar(select(func.max(Grade.id)).where(Grade.prompt_id.in_(prompts))) or 0


def require_no_grade_since(db: Session, response: Response, grade_id: int) -> None:
    later = select(Grade.response_id).where(
        Grade.prompt_id == response.prompt_id, Grade.id > grade_id
    )
    if np.isin(db.scalars(later).all(), twin_ids(db, response)).any():
        raise OutOfDate(
            "This answer was graded again after this page was loaded, so your change wasn’t saved."
        )


def require_scale(response: Response, scale_version: int | None) -> None:
    if scale_version not in (None, response.prompt.scale_version):
        raise OutOfDate(
            "This question’s levels changed after this page was loaded, so your grade wasn’t saved."
        )


def require_outside_check(db: Session, exam: Exam, response: Response) -> None:
    sample = open_sample(db, exam)
    if sample and np.isin(twin_ids(db, response), sample.response_ids).any():
        raise Conflict("This answer is in the open check, and must be graded blind there.")


def change_mark(
    db: Session,
    caller: Caller,
    exam: Exam,
    verdict: Verdict,
    purpose: Purpose | None,
    *,
    machine_visible: bool,
    reason: str = "",
) -> Grade:
    """Record a grade, but refuse one that would be kept without becoming the mark."""
    (grade,) = record_grades(
        db, caller, exam, [verdict], purpose, machine_visible=machine_visible, reason=reason
    )
    hand = hand_marks(db, verdict.response.prompt)
    if hand.level[hand.roster.place_of(verdict.response.id)] != grade.level:
        raise Forbidden("The course’s owner gave this mark, so only an owner can change it.")
    return grade
