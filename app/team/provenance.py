"""Who or what gave each of an exam's marks, and every grade that was ever given in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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
from app.marks.blindness import audited_by
from app.marks.exam_marks import ExamMarks
from app.marks.hand_marks import hand_marks
from app.marks.holds import grades_learnt_from
from app.marks.models import Grade, Kind
from app.marks.reading import marks_for
from app.marks.resolution import UNGRADED
from app.marks.sheets import Sheet
from app.record.service import Extract, events_csv, note_export
from app.scoring.arrays import Ints, Source

Table = Literal["events", "marks", "grades"]

NOT_PEOPLE = {
    Source.MODEL: "Markbound’s model",
    Source.EXTERNAL: "the other system",
    Source.KEY: "the question’s key",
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
    confirmed: bool
    apart: bool
    given_by: str | None
    learnt_from: int | None
    """For our model's marks: the number of graded answers that it was fitted on."""
    grade: int | None
    purpose: Kind | None
    at: datetime | None


def events_of(db: Session, caller: Caller, exam: Exam) -> Extract:
    return replace(course_events(db, caller, exam.course_id), exam_id=exam.id, with_roles=True)


def course_events(db: Session, caller: Caller, course_id: int) -> Extract:
    return Extract(course_id=course_id, blind_in=audited_by(db, caller))


def mark_count(marks: ExamMarks) -> int:
    return sum(len(sheet.response) for sheet in marks.sheets)


def given_marks(db: Session, marks: ExamMarks, positions: range) -> Iterator[GivenMark]:
    """Question by question, and within one in the order uploaded."""
    start = 0
    for sheet in marks.sheets:
        places = np.arange(len(sheet.response))
        places = places[(places >= positions.start - start) & (places < positions.stop - start)]
        start += len(sheet.response)
        if len(places):
            yield from _given_in(db, sheet, places)


def _given_in(db: Session, sheet: Sheet, places: Ints) -> Iterator[GivenMark]:
    prompt, ids = db.get_one(Prompt, sheet.prompt_id), sheet.response[places]
    hand = hand_marks(db, prompt)
    grade_ids = dict(zip(hand.roster.response.tolist(), hand.grade_id.tolist(), strict=True))
    deciding = [grade_ids.get(one, UNGRADED) for one in ids.tolist()]
    given = select(Grade.id, Grade.kind, Grade.created_at, User.email).join(Grade.user)
    among = given.where(
        Grade.prompt_id == prompt.id, Grade.id.between(min(deciding), max(deciding))
    )
    givers = {one.id: one for one in db.execute(among)}
    writers = select(Response.id, Student.key).join(Student).where(Response.prompt_id == prompt.id)
    keys = dict(db.execute(writers.where(Response.id.between(int(ids[0]), int(ids[-1])))).all())
    columns = [
        one[places]
        for one in (sheet.student, sheet.level, sheet.source, sheet.confirmed, sheet.apart)
    ]
    for response_id, student_id, level, source, confirmed, apart, taught in zip(
        *(one.tolist() for one in (ids, *columns, grades_learnt_from(db, prompt, ids))), strict=True
    ):
        if response_id not in keys:
            continue  # Erased since the marks were read.
        is_given = source in (Source.HUMAN, Source.TWIN)
        giver = givers.get(grade_ids.get(response_id)) if is_given else None
        yield GivenMark(
            id=response_id,
            student_id=student_id,
            student=keys[response_id],
            prompt=prompt.name,
            points=sheet.points(level),
            source=Source(source),
            confirmed=confirmed,
            apart=apart,
            given_by=giver.email if giver else NOT_PEOPLE.get(Source(source)),
            learnt_from=taught if source == Source.MODEL else None,
            grade=giver.id if giver else None,
            purpose=giver.kind if giver else None,
            at=giver.created_at if giver else None,
        )


def record_csv(
    db: Session, caller: Caller, exam: Exam, table: Table, *, polled: bool
) -> Iterator[bytes]:
    if table == "events":
        return events_csv(
            events_of(db, caller, exam).events(db), {exam.course_id: exam.course.name}
        )
    marks = marks_for(db, caller, exam, "exported")
    note_export(db, caller, exam, f"the record of {table}, as CSV", polled=polled)
    return _marks_csv(db, marks) if table == "marks" else _grades_csv(db, marks)


def _marks_csv(db: Session, marks: ExamMarks) -> Iterator[bytes]:
    def row(one: GivenMark) -> list[Cell]:
        return [
            *(one.student, one.prompt, one.points, one.source.name.lower(), one.given_by),
            *(one.learnt_from, one.grade, one.purpose, _moment(one.at)),
            *("yes" if flag else "no" for flag in (one.confirmed, one.apart)),
        ]

    header = ["student", "question", "points", "source", "given by", "grades learnt from"]
    given = given_marks(db, marks, range(mark_count(marks)))
    return csv_chunks(
        [*header, "grade", "purpose", "when", "confirmed", "set apart"], map(row, given)
    )


def _grades_csv(db: Session, marks: ExamMarks) -> Iterator[bytes]:
    grades = (
        select(Grade.created_at, Grade.id, User.email, Student.key, Prompt.name, Grade.points)
        .add_columns(Grade.kind, Grade.undoes_id, Grade.reason, Grade.machine_visible, Grade.scope)
        .join(Grade.user)
        .join(Prompt, Prompt.id == Grade.prompt_id)
        .join(Response, Response.id == Grade.response_id)
        .join(Response.student)
        .where(Grade.prompt_id.in_(marks.prompt_ids))
        .order_by(Grade.id)
    )
    header = ["when", "grade", "who", "student", "question", "points", "purpose", "undoes"]
    rows = (
        [_moment(at), *rest, "yes" if visible else "no", scope]
        for at, *rest, visible, scope in db.execute(grades.execution_options(yield_per=1000))
    )
    return csv_chunks([*header, "reason", "machine’s mark in view", "for"], rows)


def _moment(at: datetime | None) -> str | None:
    return at.isoformat(timespec="seconds") if at else None
