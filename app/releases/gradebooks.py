"""Fills a teacher's own gradebook export with an edition's totals."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import writing
from app.errors import Conflict, NotFound
from app.exams.models import Exam
from app.exams.service import exam_for
from app.formats.errors import Ambiguous, Choice
from app.formats.gradebooks import Filled, Gradebook, StudentTotal, fill
from app.marks.exam_marks import MissingPoints
from app.releases.editions import Edition
from app.releases.lines import student_lines
from app.releases.models import GradebookFile
from app.tables import now

FILE_LIFETIME = timedelta(days=1)

Include = Literal["total", "written"]
"""Everything, or only the questions marked here, for an item of their own."""


@dataclass(frozen=True)
class FilledGradebook:
    file: Filled
    lacking_points: list[StudentTotal]
    """Left out, since their total is unknown. They are not in the preview's `missing_mark`."""
    unchecked: int
    """How many of the students written have a machine mark that no audit speaks for."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.file.data).hexdigest()

    def as_previewed(self, digest: str | None) -> Filled:
        if digest not in (None, self.digest):
            raise Conflict("The marks have changed since that preview. Look at it again first.")
        if not self.file.preview.changes:
            raise Conflict("No student would get a mark from this file. The preview says why.")
        return self.file


def fill_gradebook(
    db: Session,
    edition: Edition,
    gradebook: Gradebook,
    item: str | None,
    include: Include,
    missing_points: MissingPoints,
) -> FilledGradebook:
    if not item:
        choices = [Choice(one.key, one.title) for one in gradebook.items]
        raise Ambiguous("Which item should take the marks?", parameter="item", choices=choices)
    totals, lacking, unchecked = [], set(), set()
    for line in student_lines(db, edition, missing_points=missing_points):
        student, points = line.student, line.total if include == "total" else line.written
        if points is None and line.missing == "auto-marked points":
            lacking.add(student.key)
        if line.checked == "no":
            unchecked.add(student.key)
        totals.append(
            StudentTotal(student.key, student.name, student.identifiers, points, line.feedback)
        )
    filled = fill(gradebook, item, totals)
    left_out = list(filled.preview.missing_mark)
    filled.preview.missing_mark = [one for one in left_out if one.key not in lacking]
    return FilledGradebook(
        filled,
        lacking_points=[one for one in left_out if one.key in lacking],
        unchecked=sum(change.student.key in unchecked for change in filled.preview.changes),
    )


def keep_file(db: Session, caller: Caller, exam: Exam, data: bytes) -> GradebookFile:
    """It holds other items' grades too, so a user has only one an exam, and not for long."""
    db.execute(delete(GradebookFile).filter_by(exam_id=exam.id, user_id=caller.id))
    kept = GradebookFile(exam_id=exam.id, user_id=caller.id, data=data)
    db.add(kept)
    db.flush()
    return kept


def expire_gradebooks(db: Session) -> None:
    with writing(db):
        db.execute(delete(GradebookFile).where(GradebookFile.created_at < now() - FILE_LIFETIME))


def file_for(db: Session, caller: Caller, file_id: int) -> tuple[Exam, GradebookFile]:
    mine = select(GradebookFile).where(GradebookFile.user_id == caller.id)
    kept = db.scalar(mine.where(GradebookFile.id == file_id))
    if kept is None:
        raise NotFound("gradebook")
    return exam_for(db, caller, kept.exam_id, thing="gradebook"), kept
