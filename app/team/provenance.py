"""Who or what gave each of an exam's marks, and every grade that was ever given in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import User
from app.exams.models import Exam, Prompt, Response, Student
from app.formats.spreadsheets import Cell, csv_chunks
from app.grading.blindness import marks_for
from app.grading.exam_marks import ExamMarks
from app.grading.freezes import held_freeze
from app.grading.givers import givers_of
from app.grading.hand_marks import hand_marks
from app.grading.models import FrozenSheet, Grade, Purpose, StoredSheet
from app.grading.sheets import Sheet, load_sheet
from app.record.service import Extract, events_csv, note_export
from app.scoring.arrays import Ints, Source

Table = Literal["events", "marks", "grades"]

NOT_PEOPLE = {
    Source.MODEL: "Markbound’s model",
    Source.EXTERNAL: "the other system",
    Source.RULE: "the rule for blank answers",
    Source.TWIN: "an earlier exam’s grade",
    Source.NONE: None,
}


@dataclass(frozen=True)
class GivenMark:
    id: int
    student_id: int
    student: str
    prompt: str
    points: Decimal | None
    source: Source
    given_by: str | None
    learnt_from: int | None
    """For our model's marks: the number of graded answers that it was fitted on."""
    grade: int | None
    purpose: Purpose | None
    at: datetime | None


def events_of(exam: Exam) -> Extract:
    return Extract(course_id=exam.course_id, exam_id=exam.id, with_roles=True)


def mark_count(marks: ExamMarks) -> int:
    return sum(len(sheet.response) for sheet in marks.sheets)


def given_marks(db: Session, exam: Exam, marks: ExamMarks, positions: range) -> Iterator[GivenMark]:
    """Question by question, and within one in the order uploaded."""
    start = 0
    for sheet in marks.sheets:
        places = np.arange(len(sheet.response))
        places = places[(places >= positions.start - start) & (places < positions.stop - start)]
        start += len(sheet.response)
        if len(places):
            yield from _given_in(db, exam, sheet, places)


def _given_in(db: Session, exam: Exam, sheet: Sheet, places: Ints) -> Iterator[GivenMark]:
    prompt, ids = db.get_one(Prompt, sheet.prompt_id), sheet.response[places]
    givers = givers_of(db, prompt, ids)
    writers = select(Response.id, Student.key).join(Student).where(Response.prompt_id == prompt.id)
    keys = dict(db.execute(writers.where(Response.id.between(int(ids[0]), int(ids[-1])))).all())
    columns = [one[places] for one in (sheet.student, sheet.level, sheet.source)]
    for response_id, student_id, level, source, taught in zip(
        *(one.tolist() for one in (ids, *columns, _taught(db, exam, prompt, ids))), strict=True
    ):
        if response_id not in keys:
            continue  # Erased since the marks were read.
        giver = givers.get(response_id) if source in (Source.HUMAN, Source.TWIN) else None
        yield GivenMark(
            id=response_id,
            student_id=student_id,
            student=keys[response_id],
            prompt=prompt.name,
            points=sheet.points(level),
            source=Source(source),
            given_by=giver.email if giver else NOT_PEOPLE.get(Source(source)),
            learnt_from=taught if source == Source.MODEL else None,
            grade=giver.grade_id if giver else None,
            purpose=giver.purpose if giver else None,
            at=giver.at if giver else None,
        )


def _taught(db: Session, exam: Exam, prompt: Prompt, ids: Ints) -> Ints:
    """A frozen mark is from the model as it was then. Any other is from the model as it is."""
    taught = np.full(len(ids), len(hand_marks(db, prompt).taught_rows))
    if freeze := held_freeze(db, exam):
        frozen = select(StoredSheet.id, StoredSheet.version, FrozenSheet.taught).join(FrozenSheet)
        ours = frozen.where(FrozenSheet.freeze_id == freeze.id, StoredSheet.prompt_id == prompt.id)
        for sheet_id, version, then in db.execute(ours).all():
            sheet = load_sheet(db, sheet_id, version)
            taught[np.isin(ids, sheet.response[sheet.source == Source.MODEL])] = then
    return taught


def record_csv(
    db: Session, caller: Caller, exam: Exam, table: Table, *, polled: bool
) -> Iterator[bytes]:
    if table == "events":
        return events_csv(events_of(exam).events(db), {exam.course_id: exam.course.name})
    marks = marks_for(db, caller, exam, "exported")
    note_export(db, caller, exam, f"the record of {table}, as CSV", polled=polled)
    return _marks_csv(db, exam, marks) if table == "marks" else _grades_csv(db, marks)


def _marks_csv(db: Session, exam: Exam, marks: ExamMarks) -> Iterator[bytes]:
    def row(one: GivenMark) -> list[Cell]:
        return [
            *(one.student, one.prompt, one.points, one.source.name.lower(), one.given_by),
            *(one.learnt_from, one.grade, one.purpose, _moment(one.at)),
        ]

    header = ["student", "question", "points", "source", "given by", "grades learnt from"]
    given = given_marks(db, exam, marks, range(mark_count(marks)))
    return csv_chunks([*header, "grade", "purpose", "when"], map(row, given))


def _grades_csv(db: Session, marks: ExamMarks) -> Iterator[bytes]:
    grades = (
        select(Grade.created_at, Grade.id, User.email, Student.key, Prompt.name, Grade.points)
        .add_columns(Grade.purpose, Grade.undoes_id, Grade.reason, Grade.machine_visible)
        .join(Grade.user)
        .join(Prompt, Prompt.id == Grade.prompt_id)
        .join(Response, Response.id == Grade.response_id)
        .join(Response.student)
        .where(Grade.prompt_id.in_(marks.prompt_ids))
        .order_by(Grade.id)
    )
    header = ["when", "grade", "who", "student", "question", "points", "purpose", "undoes"]
    rows = (
        [_moment(at), *rest, "yes" if visible else "no"]
        for at, *rest, visible in db.execute(grades.execution_options(yield_per=1000))
    )
    return csv_chunks([*header, "reason", "machine’s mark in view"], rows)


def _moment(at: datetime | None) -> str | None:
    return at.isoformat(timespec="seconds") if at else None
