"""The jobs that store an upload's answers, embed them and mark them."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import Session

from app.db import stop_reading, writing
from app.exams.models import Exam, ExamStatus, LateAnswers, Prompt, Response
from app.exams.service import lock_exam, prompts_of
from app.jobs import Chunk, Failed, Jobs, job, share_out, step, workplace
from app.marks.embeddings import encoder_named
from app.marks.learner import language_sample
from app.scoring.text.encoder import EncoderUnavailable, encoder_for
from app.settings import Settings
from app.turns import waiting
from app.uploads import ahead, storing
from app.uploads.models import Upload, UploadPart

PREPARE = "prepare exam"
EMBED_LATE = "embed late answers"
PATIENCE_SECONDS = 3.0
ROWS_STORED_PER_SECOND = 20_000
STORED_AT, EMBEDDED_AT = 0.1, 0.95
"""On the progress bar, where there is embedding to do."""
FAILURE_NOTE = "Something went wrong on the server. Delete this exam and upload the file again."

log = logging.getLogger(__name__)


def start_preparing(db: Session, jobs: Jobs, exam_id: int) -> None:
    jobs.start(PREPARE, exam_id)
    wait_a_moment(db, exam_id)


def wait_a_moment(db: Session, exam_id: int) -> None:
    """So that a small exam is ready when it is first seen."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        exam = lock_exam(db, exam_id)
        stop_reading(db)
        if exam is None or exam.status is not ExamStatus.PREPARING:
            return
        with waiting(db):
            time.sleep(0.05)


def _exams_preparing(db: Session, _settings: Settings) -> Sequence[int]:
    return db.scalars(select(Exam.id).where(Exam.status == ExamStatus.PREPARING)).all()


@job(PREPARE, due=_exams_preparing)
def _prepare_exam(exam_id: int) -> None:
    try:
        until = EMBEDDED_AT if workplace().settings.encoder == "none" else STORED_AT
        _see_to(exam_id, _storing_chunks(exam_id), "Storing the answers", until)
        _finish_storing(exam_id)
    except Failed:
        _fail(exam_id)
    _embed_and_open(exam_id)


@job(EMBED_LATE)
def _embed_late_answers(response_id: int) -> None:
    """Takes one of the new responses, since a queued job of the same id would stand in for it."""
    if exam_id := _exam_of(response_id):
        _embed_and_open(exam_id)


def _embed_and_open(exam_id: int) -> None:
    # The answers are safely stored, and whatever is missing is made when it is needed.
    with suppress(Failed):
        _see_to(exam_id, _embedding_chunks(exam_id), "Reading the answers", EMBEDDED_AT)
        _see_to(exam_id, _marking_chunks(exam_id), "Marking the answers", 1.0)
    _open(exam_id)


def _see_to(exam_id: int, chunks: Sequence[Chunk], note: str, until: float) -> None:
    """Have the chunks done, and move the progress bar from where it is to `until` meanwhile."""
    if chunks:
        start = _announce(exam_id, note)
        for done in share_out(chunks):
            _advance(exam_id, start + (until - start) * done)


@step
def _exam_of(db: Session, response_id: int) -> int | None:
    return db.scalar(select(Prompt.exam_id).join(Response).where(Response.id == response_id))


def _upload_of(db: Session, exam_id: int) -> int | None:
    preparing = select(Exam.id).filter_by(id=exam_id, status=ExamStatus.PREPARING)
    return db.scalar(select(Upload.id).where(Upload.exam_id.in_(preparing)))


@step
def _storing_chunks(db: Session, exam_id: int) -> list[Chunk]:
    if (upload_id := _upload_of(db, exam_id)) is None:
        return []
    storing.cut_if_unread(db, upload_id)
    parts = select(UploadPart.id, UploadPart.count).where(UploadPart.upload_id == upload_id)
    return [
        Chunk(storing.store_parts, (upload_id, part_id), count / ROWS_STORED_PER_SECOND)
        for part_id, count in db.execute(parts.order_by(UploadPart.id))
    ]


@step
def _finish_storing(db: Session, exam_id: int) -> None:
    if (upload_id := _upload_of(db, exam_id)) is None:
        return
    if db.get_one(Upload, upload_id).target_id:
        storing.finish_merge(db, upload_id)
    else:
        settings = workplace().settings
        storing.finish_exam(db, settings, upload_id, _encoders(db, settings, exam_id))


def _encoders(db: Session, settings: Settings, exam_id: int) -> dict[int, str | None]:
    """By prompt id: the one that the settings name, or else one for the prompt's language."""
    if settings.encoder == "none":
        return {}
    wanted = {
        prompt.id: encoder_for(language_sample(db, prompt))
        if settings.encoder == "default"
        else settings.encoder
        for prompt in db.scalars(select(Prompt).filter_by(exam_id=exam_id)).all()
    }
    stop_reading(db)
    loads = cache(_loads)
    return {prompt_id: name if loads(name) else None for prompt_id, name in wanted.items()}


def _loads(name: str) -> bool:
    try:
        encoder_named(name)
    except EncoderUnavailable as error:
        log.warning("A new question has only n-grams. %s", error)
        return False
    return True


@step
def _embedding_chunks(db: Session, exam_id: int) -> list[Chunk]:
    exam = db.scalar(select(Exam).where(Exam.id == exam_id, ~_is_unstored()))
    embedded = [prompt for prompt in prompts_of(db, exam) if prompt.encoder] if exam else []
    return [chunk for prompt in embedded for chunk in ahead.embedding_chunks(db, prompt)]


@step
def _marking_chunks(db: Session, exam_id: int) -> list[Chunk]:
    exam = db.scalar(
        select(Exam).filter_by(id=exam_id, status=ExamStatus.PREPARING).where(~_is_unstored())
    )
    return ahead.marking_chunks(db, exam) if exam else []


@step
def _announce(db: Session, exam_id: int, note: str) -> float:
    """Returns the progress so far."""
    _report(db, exam_id, status_note=note)
    return db.scalar(select(Exam.progress).where(Exam.id == exam_id)) or 0.0


@step
def _advance(db: Session, exam_id: int, progress: float) -> None:
    _report(db, exam_id, Exam.progress < progress, progress=progress)


@step
def _fail(db: Session, exam_id: int) -> None:
    # An exam that has marks is never given up: its merge is tried again.
    is_new = _is_unstored() & Exam.late_answers.is_(None)
    _report(db, exam_id, is_new, status=ExamStatus.FAILED, status_note=FAILURE_NOTE)


@step
def _open(db: Session, exam_id: int) -> None:
    is_whole = ~_is_unstored() & Exam.late_answers.is_distinct_from(LateAnswers.STORING)
    opened = {"status": ExamStatus.READY, "status_note": "", "progress": 1.0, "late_answers": None}
    _report(db, exam_id, is_whole, **opened)


def _is_unstored() -> ColumnElement[bool]:
    return exists().where(Upload.exam_id == Exam.id)


def _report(db: Session, exam_id: int, *only_if: ColumnElement[bool], **values: object) -> None:
    """A slower run of the same job must not disturb an exam that is open by now."""
    preparing = update(Exam).where(Exam.id == exam_id, Exam.status == ExamStatus.PREPARING)
    with writing(db):
        db.execute(
            preparing.where(*only_if).values(values).execution_options(synchronize_session=False)
        )
