"""Writing and reading the record. Whoever reads it checks the reader's role first."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.db import writing
from app.formats.spreadsheets import csv_chunks
from app.record.models import Action, Event
from app.tables import now

COMMAND_LINE = "command line"
ROLE_CHANGES = (Action.MEMBER_ADDED, Action.ROLE_CHANGED, Action.MEMBER_REMOVED)
ABOUT_REQUESTS = (Action.REGRADE_REQUESTED, Action.REQUEST_DECIDED)
REPEAT_INTERVAL = timedelta(hours=1)


class Actor(Protocol):
    @property
    def id(self) -> int | None: ...

    @property
    def email(self) -> str: ...


class Subject(Protocol):
    """An exam."""

    @property
    def id(self) -> int: ...

    @property
    def course_id(self) -> int: ...


def act_as(db: Session, actor: Actor) -> None:
    """Say whose request the session serves."""
    db.info["actor"] = actor


def note(
    db: Session,
    caller: Actor | None,
    action: Action,
    detail: str = "",
    *,
    course_id: int | None = None,
    exam_id: int | None = None,
) -> None:
    """Call in the transaction that makes the change. No caller means the command line.

    The record is never erased, so `detail` must hold no answer, student or secret.
    """
    db.add(
        Event(
            user_id=caller.id if caller else None,
            who=caller.email if caller else COMMAND_LINE,
            action=action,
            detail=detail,
            course_id=course_id,
            exam_id=exam_id,
        )
    )


def note_of(db: Session, exam: Subject, action: Action, detail: str = "") -> None:
    """Note something that was done to an exam, by whoever the session acts for."""
    note(db, db.info.get("actor"), action, detail, course_id=exam.course_id, exam_id=exam.id)


def note_export(db: Session, caller: Actor, exam: Subject, what: str, *, polled: bool) -> None:
    """What can be `polled` is noted once an hour for each person, so that it floods nothing."""
    lately = select(Event.id).where(Event.at > now() - REPEAT_INTERVAL)
    same = lately.filter_by(exam_id=exam.id, user_id=caller.id, action=Action.EXPORTED, detail=what)
    if not polled or db.scalar(same.limit(1)) is None:
        with writing(db):
            note(db, caller, Action.EXPORTED, what, course_id=exam.course_id, exam_id=exam.id)


@dataclass(frozen=True)
class Extract:
    """The events that match every field that is given, newest first."""

    action: Action | None = None
    who: str | None = None
    course_id: int | None = None
    exam_id: int | None = None
    with_roles: bool = False
    """Beside the exam's own events, the course's changes of role."""
    blind_in: Collection[int] = ()
    """The exams that the reader is auditing, whose students' requests are left out."""

    def count(self, db: Session) -> int:
        return db.execute(self.matching().with_only_columns(func.count(Event.id))).scalar_one()

    def events(self, db: Session, positions: range | None = None) -> Iterator[Event]:
        query = self.matching().order_by(Event.id.desc())
        if positions is not None:
            query = query.offset(positions.start).limit(len(positions))
        return iter(db.scalars(query.execution_options(yield_per=1000)))

    def matching(self) -> Select[Event]:
        fields = {"action": self.action, "who": self.who, "course_id": self.course_id}
        query = select(Event).filter_by(**{k: v for k, v in fields.items() if v is not None})
        if self.blind_in:
            query = query.where(
                ~(Event.action.in_(ABOUT_REQUESTS) & Event.exam_id.in_(self.blind_in))
            )
        if self.exam_id is None:
            return query
        also = Event.action.in_(ROLE_CHANGES if self.with_roles else ())
        return query.where((Event.exam_id == self.exam_id) | also)


def events_csv(events: Iterable[Event], course_names: Mapping[int | None, str]) -> Iterator[bytes]:
    rows = (
        (
            event.at.isoformat(timespec="seconds"),
            event.who,
            event.action.value,
            event.detail,
            course_names.get(event.course_id),
            event.course_id,
            event.exam_id,
        )
        for event in events
    )
    return csv_chunks(["when", "who", "what", "detail", "course", "course_id", "exam_id"], rows)
