"""Storing readings, and telling what they say. Changes need `writing` and the exam's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from typing import Any, Protocol

import numpy as np
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid
from app.exams.models import Exam, Prompt, Response, Student
from app.exams.scales import Level, level_of
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Reader, ReaderKind, Reading
from app.marks.reading import PromptMarks
from app.marks.readings import items_of, levels_today, readers_of, readings_of
from app.marks.roster import NO_PLACE, NO_ROW, Roster
from app.readers.briefs import Brief, quotes_in
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.readings import Agreement, agreement
from app.tables import random_stamp

MOST_UPLOADED_READERS = 5
MOST_ITEMS = 50


class Sent(Protocol):
    student: str
    attempt: int | None
    points: Decimal
    confidence: float | None
    items: list[str] | None


def reader_of(db: Session, prompt: Prompt, kind: ReaderKind) -> Reader | None:
    return next((one for one in readers_of(db, prompt) if one.kind is kind), None)


def worth_reading(roster: Roster) -> dict[int, int]:
    """By row, the first response of each text that neither a key nor another system marks."""
    is_for_model = (roster.predicted == NO_LEVEL) & (roster.key_level == NO_LEVEL)
    places = np.flatnonzero((roster.row != NO_ROW) & is_for_model)
    rows, first = np.unique(roster.row[places], return_index=True)
    return dict(zip(rows.tolist(), roster.response[places[first]].tolist(), strict=True))


def is_outdated(db: Session, prompt: Prompt) -> bool:
    """Whether the question has changed since the language model read it."""
    reader = reader_of(db, prompt, ReaderKind.LANGUAGE_MODEL)
    return bool(reader and reader.in_use_to and reader.brief != Brief.of(prompt).digest)


def put_in_use(db: Session, reader: Reader) -> None:
    """Give the model what has been stored since the last time."""
    usable = Reading.level.is_not(None) | Reading.merit.is_not(None)
    newest = db.scalar(select(func.max(Reading.id)).filter_by(reader_id=reader.id).where(usable))
    if (newest or 0) > reader.in_use_to:
        reader.in_use_to = newest or 0
        _changed(db, reader)


def remove(db: Session, reader: Reader) -> None:
    clear(db, reader)
    db.delete(reader)
    db.flush()


def clear(db: Session, reader: Reader) -> None:
    db.execute(delete(Reading).filter_by(reader_id=reader.id))
    if reader.in_use_to:
        reader.in_use_to = 0
        _changed(db, reader)


def _changed(db: Session, reader: Reader) -> None:
    prompt = db.get_one(Prompt, reader.prompt_id)
    prompt.readings_version = random_stamp()
    prompt.touch()


def replace_uploaded(
    db: Session, exam: Exam, prompt: Prompt, name: str, sent: Sequence[Sent]
) -> int:
    """How many were stored. With none, the reader is removed."""
    rows = _rows(db, prompt, sent)
    known = [item.key for item in items_of(prompt)]
    keys = sorted({key for row in rows for key in row["ticks"] or ()})
    if known and (unknown := [key for key in keys if key not in known]):
        raise Invalid(f"The question’s rubric has no item “{unknown[0]}”.")
    if len(keys) > MOST_ITEMS:
        raise Invalid(f"A reader’s readings can name at most {MOST_ITEMS} different items.")
    others = {one.name: one for one in readers_of(db, prompt) if one.kind is ReaderKind.UPLOADED}
    if name in others:
        remove(db, others.pop(name))
    if rows:
        if len(others) >= MOST_UPLOADED_READERS:
            raise Conflict(
                f"A question takes at most {MOST_UPLOADED_READERS} readers. To remove one, send "
                "its name with no items."
            )
        reader = Reader(prompt_id=prompt.id, kind=ReaderKind.UPLOADED, name=name)
        reader.scale_version, reader.items = prompt.scale_version, known or keys
        db.add(reader)
        db.flush()
        db.connection().execute(insert(Reading), [{"reader_id": reader.id, **row} for row in rows])
        put_in_use(db, reader)
    note_of(db, exam, Action.READINGS_CHANGED, f"“{prompt.name}”: {len(rows):,} by {name}")
    return len(rows)


def _rows(db: Session, prompt: Prompt, sent: Sequence[Sent]) -> list[dict[str, Any]]:
    roster = hand_marks(db, prompt).roster
    written = roster.row != NO_ROW
    response_of = dict(
        zip(roster.student[written].tolist(), roster.response[written].tolist(), strict=True)
    )
    attempts: dict[str, dict[int, int]] = defaultdict(dict)
    students = select(Student.key, Student.attempt, Student.id).filter_by(exam_id=prompt.exam_id)
    for key, attempt, student_id in db.execute(students):
        attempts[key][attempt] = student_id
    level_for, seen, rows = cache(partial(level_of, prompt.scale)), set(), []
    for one in sent:
        theirs = attempts[one.student]
        if one.attempt is None and len(theirs) > 1:
            raise Invalid(f"“{one.student}” has several attempts. Say which, with `attempt`.")
        if (student_id := theirs.get(one.attempt or 1, 0)) == 0:
            which = f" with an attempt {one.attempt}" if theirs else ""
            raise Invalid(f"This exam has no student “{one.student}”{which}.")
        if student_id in seen:
            raise Invalid(f"“{one.student}” has two readings.")
        seen.add(student_id)
        try:
            row = {"level": level_for(one.points), "confidence": one.confidence, "ticks": one.items}
        except Invalid as error:
            raise Invalid(f"For “{one.student}”: {error.message}") from None
        if student_id in response_of:
            rows.append({"response_id": response_of[student_id], **row})
    return rows


def hand_over_readings(db: Session, prompt: Prompt, student_id: int) -> None:
    """Before a student is erased: the reading of a text that another wrote too stays theirs."""
    theirs = select(Reading).join(Response).filter_by(prompt_id=prompt.id, student_id=student_id)
    for reading in db.scalars(theirs).all():
        roster = hand_marks(db, prompt).roster
        row = roster.whereabouts[reading.response_id][0]
        twins = roster.response[(roster.row == row) & (roster.student != student_id)]
        if row != NO_ROW and len(twins):
            heir = db.get_one(Response, int(twins[0]))
            own = select(Reading.id).filter_by(reader_id=reading.reader_id, response_id=heir.id)
            if db.scalar(own) is None:
                reading.response_id = heir.id
                reading.quotes = quotes_in(heir.text or "", reading.quotes)
                db.flush()


def forget_problems(db: Session, reader: Reader) -> None:
    db.execute(delete(Reading).where(Reading.reader_id == reader.id, Reading.problem != ""))


@dataclass(frozen=True)
class Said:
    """What one reader made of one answer."""

    reader: Reader
    reading: Reading
    level: Level | None
    """On today's scale."""
    quotes: dict[str, list[str]]
    """By item, or under "" for the mark."""

    @property
    def ticks(self) -> list[str] | None:
        return self.reading.ticks

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(quote for some in self.quotes.values() for quote in some))


def said_of(db: Session, prompt: Prompt, hand: HandMarks, response: Response) -> list[Said]:
    """Only for a caller who has passed `blindness.reveal`."""
    whereabouts = hand.roster.whereabouts
    row = whereabouts.get(response.id, (NO_ROW, NO_PLACE))[0]
    twins = {one for one, (its, _) in whereabouts.items() if its == row != NO_ROW} | {response.id}
    said = []
    for reader in readers_of(db, prompt):
        among = select(Reading.response_id, Reading.id).filter_by(reader_id=reader.id)
        among = among.where(Reading.response_id.between(min(twins), max(twins)))
        # The one that the model uses: the first that says anything.
        order = (Reading.level.is_(None), Reading.id)
        found = (one for its, one in db.execute(among.order_by(*order)).all() if its in twins)
        if reading_id := next(found, None):
            reading = db.get_one(Reading, reading_id)
            at = reading.level
            at = None if at is None else levels_today(prompt, reader)(at, reading.ticks)
            level = None if at is None else prompt.scale[at]
            said.append(
                Said(reader, reading, level, quotes_in(response.text or "", reading.quotes))
            )
    return said


@dataclass(frozen=True)
class Standing:
    """How one reader has done on one question."""

    reader: Reader
    read: int
    """Different answers."""
    agreement: Agreement
    is_heeded: bool
    """Whether the grades so far leave it a say in the marks."""


def standings(db: Session, marks: PromptMarks) -> list[Standing]:
    """A grade that was given with a proposal in view may only echo the reader, so is left out."""
    prompt, hand = marks.prompt, marks.hand
    if not (in_use := {one.reader: one for one in readings_of(db, prompt, hand)}):
        return []
    own = ~hand.roster.rows_with(hand.confirmed & ~hand.apart)[hand.taught_rows]
    readers, model = readers_of(db, prompt), marks.model(db)
    return [
        Standing(
            reader,
            int(np.count_nonzero(one.counted if one.merit is None else ~np.isnan(one.merit))),
            agreement(one, hand.taught_rows[own], hand.taught_levels[own]),
            model.trust.get(reader.label, 0) > model.recipe.trust[0] / 2,
        )
        for reader in readers
        if (one := in_use.get(reader.label))
    ]
