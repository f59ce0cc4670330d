"""A merge's rows, cut into steps that are each stored in a transaction of their own."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from app.exams.models import Exam, Response, Student
from app.formats.answers import Answer
from app.marks.models import Offer
from app.tables import now
from app.uploads.merge_plan import Plan
from app.uploads.models import Upload
from app.uploads.rows import Row, hold_grades_of, insert_rows, response_row

Item = TypeVar("Item")
Who = int | tuple[str, int]
"""A student's id, or a new one's key and attempt."""


class Arrival(NamedTuple):
    answer: Answer
    who: Who
    notes_from: int | None
    """The response whose comment and flag it takes over."""


class Step(NamedTuple):
    new_students: Sequence[Row] = ()
    updated_students: Sequence[Row] = ()
    retired: Sequence[int] = ()
    arrivals: Sequence[Arrival] = ()
    graded: Sequence[tuple[Answer, int]] = ()
    """With the id of the response that was there already."""

    def packed(self) -> bytes:
        return zlib.compress(_STEP.dump_json(self), level=1)

    @classmethod
    def unpacked(cls, data: bytes) -> "Step":
        step = _STEP.validate_json(zlib.decompress(data))
        for row in (*step.new_students, *step.updated_students):
            row |= {name: Decimal(row[name]) for name in _POINTS if row.get(name) is not None}
        return step


_STEP, _POINTS = TypeAdapter(Step), ("auto_points", "outside_points")


def steps_of(plan: Plan, arriving: Sequence[Answer], size: int) -> Iterator[Step]:
    """`arriving` are the plan's, with their marks on the scales."""

    def cut(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        return (items[start : start + size] for start in range(0, len(items), size))

    enrolment = plan.enrolment
    new = ((row["key"], row["attempt"]) for row in enrolment.new)
    who: dict[int, Who] = {
        at: known or next(new)
        for at, known in enumerate(enrolment.ids)
        if at not in enrolment.passed_over
    }

    def arrival(answer: Answer) -> Arrival:
        earlier = plan.kept_for(answer)
        return Arrival(answer, who[answer.student], earlier.id if earlier else None)

    retired = [change.old.id for change in plan.changed] + [one for one, _ in plan.dropped]
    yield from (Step(new_students=some) for some in cut(enrolment.new))
    yield from (Step(updated_students=some) for some in cut(enrolment.updates))
    yield from (Step(retired=some) for some in cut(retired))
    yield from (Step(arrivals=[*map(arrival, some)]) for some in cut(arriving))
    yield from (Step(graded=[(new, old.id) for new, old in some]) for some in cut(plan.graded))


def take(db: Session, exam: Exam, upload: Upload, step: Step) -> None:
    """It needs `writing` and the exam's lock."""
    if step.new_students:
        db.connection().execute(insert(Student), step.new_students)
    if step.updated_students:
        db.execute(update(Student), step.updated_students)
    if step.retired:
        retiring = update(Response).where(Response.id.in_(step.retired))
        db.connection().execute(retiring.values(replaced_at=now()))
        db.connection().execute(delete(Offer).where(Offer.response_id.in_(step.retired)))
    prompt_ids = {int(at): one for at, one in upload.options["prompts"].items()}
    saved = [*_add_responses(db, exam, prompt_ids, step.arrivals), *step.graded]
    hold_grades_of(db, exam, upload, [(prompt_ids[a.question], one, a.score) for a, one in saved])


def _add_responses(
    db: Session, exam: Exam, prompt_ids: Mapping[int, int], arrivals: Sequence[Arrival]
) -> list[tuple[Answer, int]]:
    if not arrivals:
        return []
    keys = {one.who[0] for one in arrivals if isinstance(one.who, tuple)}
    students = select(Student.key, Student.attempt, Student.id).filter_by(exam_id=exam.id)
    ids = {(key, n): one for key, n, one in db.execute(students.where(Student.key.in_(keys)))}
    earlier = Response.id.in_({one.notes_from for one in arrivals} - {None})
    notes = select(Response.id, Response.comment, Response.flag).where(earlier)
    kept = {one: {"comment": comment, "flag": flag} for one, comment, flag in db.execute(notes)}
    rows = [
        response_row(answer, prompt_ids[answer.question], who if isinstance(who, int) else ids[who])
        | kept.get(notes_from or 0, {"comment": None, "flag": None})
        for answer, who, notes_from in arrivals
    ]
    return [*zip((one.answer for one in arrivals), insert_rows(db, Response, rows), strict=True)]
