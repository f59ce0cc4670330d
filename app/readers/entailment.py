"""The job that holds answers against their question's model answers, once the exam is open."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.db import stop_reading, upsert, writing
from app.exams.models import Exam, ExamStatus, Prompt, Response
from app.exams.service import lock_exam
from app.jobs import Chunk, Failed, Lane, job, share_out, step, workplace
from app.marks.hand_marks import hand_marks
from app.marks.learner import hints_of, language_sample
from app.marks.models import Reader, ReaderKind, Reading
from app.marks.readings import rows_of
from app.readers.readings import clear, put_in_use, reader_of, worth_reading
from app.scoring.text.encoder import EncoderUnavailable, is_english
from app.scoring.text.entailment import DEFAULT_ENTAILMENT, Entailment
from app.settings import Settings

COMPARE = "compare with model answers"
ANSWERS_PER_CHUNK, SECONDS_PER_PAIR = 50, 0.05

log = logging.getLogger(__name__)


@cache
def model_named(name: str) -> Entailment:
    return Entailment(name)


def appoint(db: Session, settings: Settings, prompt: Prompt) -> None:
    """It starts once the prompt has a model answer. Needs `writing`."""
    if settings.entailment != "none" and not reader_of(db, prompt, ReaderKind.ENTAILMENT):
        name = DEFAULT_ENTAILMENT if settings.entailment == "default" else settings.entailment
        db.add(Reader(prompt_id=prompt.id, kind=ReaderKind.ENTAILMENT, name=name, scale_version=0))


_BEHIND = (
    select(Reader)
    .join(Prompt)
    .join(Exam)
    .where(Reader.kind == ReaderKind.ENTAILMENT, (Prompt.reference != "") | (Reader.in_use_to > 0))
    .where(Reader.caught_up.is_distinct_from(Prompt.pool_version))
    .where(Exam.deleted_at.is_(None), Exam.status == ExamStatus.READY)
)


def _exams_behind(db: Session, _settings: Settings) -> Sequence[int]:
    return db.scalars(_BEHIND.with_only_columns(Exam.id).distinct()).all()


@job(COMPARE, Lane.READING, due=_exams_behind)
def _compare_exam(exam_id: int) -> None:
    has_model = workplace().settings.entailment != "none"
    for reader_id in _readers_behind(exam_id):
        version = _take_up(exam_id, reader_id)
        with suppress(Failed):
            chunks = _chunks(reader_id) if has_model else None
            has_model = chunks is not None
            list(share_out(chunks or []))
        _catch_up(exam_id, reader_id, version)


@step
def _readers_behind(db: Session, exam_id: int) -> Sequence[int]:
    behind = _BEHIND.with_only_columns(Reader.id).where(Exam.id == exam_id)
    return db.scalars(behind.order_by(Reader.id)).all()


@step
def _take_up(db: Session, exam_id: int, reader_id: int) -> int | None:
    """Drops what was held against another model answer, and returns the prompt's version."""
    with writing(db):
        if not (lock_exam(db, exam_id) and (reader := db.get(Reader, reader_id))):
            return None
        prompt = db.get_one(Prompt, reader.prompt_id)
        if reader.brief != _digest(prompt):
            clear(db, reader)
            reader.brief = _digest(prompt)
        return prompt.pool_version


@step
def _catch_up(db: Session, exam_id: int, reader_id: int, version: int | None) -> None:
    with writing(db):
        if lock_exam(db, exam_id) and (reader := db.get(Reader, reader_id)):
            put_in_use(db, reader)
            reader.caught_up = version


def compare_responses(db: Session, reader_id: int, first_id: int, last_id: int) -> None:
    reader = db.get(Reader, reader_id, populate_existing=True)
    prompt = db.get(Prompt, reader.prompt_id, populate_existing=True) if reader else None
    if reader is None or prompt is None or reader.brief != (brief := _digest(prompt)):
        return
    unread = {one: text for one, text in _unread(db, prompt, reader) if first_id <= one <= last_id}
    stop_reading(db)
    merits = model_named(reader.name).merit([*unread.values()], hints_of(prompt).references)
    with writing(db):
        lock_exam(db, prompt.exam_id)
        is_wanted = exists().where(Reader.id == reader_id, Reader.brief == brief)
        left = set(db.scalars(select(Response.id).where(Response.id.in_(unread), is_wanted)))
        if rows := [
            {"reader_id": reader_id, "response_id": one, "merit": merit}
            for one, merit in zip(unread, merits.tolist(), strict=True)
            if one in left
        ]:
            db.execute(upsert(db, Reading).on_conflict_do_nothing(), rows)


def _digest(prompt: Prompt) -> str:
    return hashlib.sha256(repr(hints_of(prompt).references).encode()).hexdigest()


@step
def _chunks(db: Session, reader_id: int) -> list[Chunk] | None:
    """None if the model can't be loaded."""
    if (reader := db.get(Reader, reader_id)) is None:
        return []
    prompt = db.get_one(Prompt, reader.prompt_id)
    references = hints_of(prompt).references
    if not references or not is_english(language_sample(db, prompt)):
        return []
    ids = sorted(one for one, _ in _unread(db, prompt, reader))
    stop_reading(db)
    try:
        if ids:
            model_named(reader.name)
    except EncoderUnavailable as error:
        log.info("Exam %d goes without an entailment model. %s", prompt.exam_id, error)
        return None
    parts = [ids[at : at + ANSWERS_PER_CHUNK] for at in range(0, len(ids), ANSWERS_PER_CHUNK)]
    each = SECONDS_PER_PAIR * len(references)
    return [
        Chunk(
            compare_responses,
            (reader.id, some[0], some[-1]),
            each * len(some),
            Lane.EMBEDDING,
            can_wait=True,
        )
        for some in parts
    ]


def _unread(db: Session, prompt: Prompt, reader: Reader) -> list[tuple[int, str]]:
    roster = hand_marks(db, prompt).roster
    stored = db.scalars(select(Reading.response_id).filter_by(reader_id=reader.id)).all()
    read = set(rows_of(roster, stored).tolist())
    return [
        (one, roster.texts[row]) for row, one in worth_reading(roster).items() if row not in read
    ]
