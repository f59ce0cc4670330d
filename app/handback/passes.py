"""The secrets that open one student's page. Changes need `writing` and the exam's lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.credentials import digest_of, new_secret
from app.db import ROWS_PER_QUERY
from app.errors import Invalid
from app.exams.models import Exam, Student
from app.handback.models import Pass
from app.marks.blindness import reveal
from app.record.models import Action
from app.record.service import note_of
from app.tables import now

LINK_DAYS, MOST_LINK_DAYS = 90, 730


@dataclass(frozen=True)
class Holder:
    """A student who has shown a pass. No look-up for staff accepts one, as it is no `Caller`."""

    exam: Exam
    student: Student
    """Their first attempt."""


class Link(NamedTuple):
    student: Student
    path: str
    expires_at: datetime


# Built once, since a whole class runs it twice each within a minute.
_HOLDER = (
    select(Exam, Student)
    .join(Student, Student.exam_id == Exam.id)
    .join(Pass, Pass.student_id == Student.id)
    .where(Pass.digest == bindparam("digest"), Pass.expires_at > bindparam("now"))
    .where(Exam.deleted_at.is_(None))
)


def holder_of(db: Session, secret: str) -> Holder | None:
    found = db.execute(_HOLDER, {"digest": digest_of(secret), "now": now()}).first()
    return Holder(*found) if found else None


def issue(
    db: Session, exam: Exam, students: Sequence[Student], until: datetime, *, is_link: bool
) -> list[str]:
    """A secret for each."""
    ours = select(Student.id).where(Student.exam_id == exam.id, Student.id == Pass.student_id)
    db.execute(delete(Pass).where(Pass.expires_at <= now(), ours.exists()))
    secrets = [new_secret() for _ in students]
    rows = [
        {"student_id": one.id, "digest": digest_of(secret), "is_link": is_link, "expires_at": until}
        for one, secret in zip(students, secrets, strict=True)
    ]
    if rows:
        db.connection().execute(insert(Pass), rows)
    return secrets


def make_links(
    db: Session,
    caller: Caller,
    exam: Exam,
    keys: Collection[str] | None = None,
    *,
    days: int = LINK_DAYS,
    replace: bool = False,
) -> list[Link]:
    """For the students with these ids, or for all. `replace` ends their earlier passes."""
    # Whoever holds the links can read the marks.
    reveal(db, caller, exam, "exported")
    people = select(Student).filter_by(exam_id=exam.id, attempt=1).order_by(Student.id)
    if keys is not None and len(keys) <= ROWS_PER_QUERY:
        people = people.where(Student.key.in_(keys))
    students = list(db.scalars(people))
    if keys is not None:
        by_key = {one.key: one for one in students}
        if unknown := [key for key in keys if key not in by_key]:
            raise Invalid(f"This exam has no student “{unknown[0][:80]}”.")
        students = [by_key[key] for key in dict.fromkeys(keys)]
    for start in range(0, len(students) if replace else 0, ROWS_PER_QUERY):
        ids = [one.id for one in students[start : start + ROWS_PER_QUERY]]
        db.execute(delete(Pass).where(Pass.student_id.in_(ids)))
    until = now() + timedelta(days=days)
    secrets = issue(db, exam, students, until, is_link=True)
    ended = ", in place of earlier ones" if replace else ""
    note_of(db, exam, Action.LINKS_MADE, f"{len(students):,}, until {until:%Y-%m-%d}{ended}")
    return [
        Link(one, f"/my/link/{secret}", until)
        for one, secret in zip(students, secrets, strict=True)
    ]


def students_with_links(db: Session, exam: Exam) -> int:
    linked = select(func.count(Pass.student_id.distinct())).join(Student)
    working = linked.where(Student.exam_id == exam.id, Pass.is_link, Pass.expires_at > now())
    return db.execute(working).scalar_one()


def link_expiries(db: Session, student: Student) -> list[datetime]:
    theirs = select(Pass.expires_at).filter_by(student_id=student.id, is_link=True)
    return list(db.scalars(theirs.order_by(Pass.id)))
