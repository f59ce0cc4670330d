"""The jobs that store an upload's answers, embed them and mark them."""

import logging
import time
from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import Session

from app.db import is_passing, stop_reading, writing
from app.exams.models import Exam, ExamStatus, Prompt, Response
from app.exams.service import lock_exam, prompts_of
from app.jobs import Chunk, Crew, Job, Jobs
from app.marks.embeddings import encoder_named
from app.marks.learner import language_sample
from app.scoring.text.encoder import EncoderUnavailable, encoders_for
from app.settings import Settings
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
        time.sleep(0.05)


def resume_preparing(db: Session, _settings: Settings, jobs: Jobs) -> None:
    """A job can be cut short by a passing fault, or never be queued."""
    exam_ids = db.scalars(select(Exam.id).where(Exam.status == ExamStatus.PREPARING)).all()
    stop_reading(db)
    for exam_id in exam_ids:
        jobs.start(PREPARE, exam_id)


def prepare_exam(db: Session, settings: Settings, crew: Crew, exam_id: int) -> None:
    exam = db.get(Exam, exam_id, populate_existing=True)
    if exam is None or exam.status is not ExamStatus.PREPARING:
        return
    try:
        _store(db, settings, crew, exam_id)
    except Exception as error:
        if is_passing(error):
            raise
        log.exception("Exam %d could not be prepared.", exam_id)
        db.rollback()
        failure = {"status": ExamStatus.FAILED, "status_note": FAILURE_NOTE}
        _report(db, exam_id, _is_unstored(), **failure)
    _embed_and_open(db, crew, exam_id)


def embed_late_answers(db: Session, _settings: Settings, crew: Crew, response_id: int) -> None:
    """Takes one of the new responses, since a queued job of the same id would stand in for it."""
    if exam_id := db.scalar(
        select(Prompt.exam_id).join(Response).where(Response.id == response_id)
    ):
        _embed_and_open(db, crew, exam_id)


JOBS: dict[str, Job] = {PREPARE: prepare_exam, EMBED_LATE: embed_late_answers}
CHUNKS = (storing.store_parts, ahead.embed_responses, ahead.mark_prompt)


def _store(db: Session, settings: Settings, crew: Crew, exam_id: int) -> None:
    if (upload_id := db.scalar(select(Upload.id).where(Upload.exam_id == exam_id))) is None:
        return
    storing.cut_if_unread(db, upload_id)
    parts = select(UploadPart.id, UploadPart.count).where(UploadPart.upload_id == upload_id)
    chunks = [
        Chunk(storing.store_parts, (upload_id, part_id), count / ROWS_STORED_PER_SECOND)
        for part_id, count in db.execute(parts.order_by(UploadPart.id))
    ]
    until = EMBEDDED_AT if settings.encoder == "none" else STORED_AT
    _see_to(db, crew, exam_id, chunks, "Storing the answers", until)
    storing.finish_storing(db, settings, upload_id, _encoders(db, settings, exam_id))


def _encoders(db: Session, settings: Settings, exam_id: int) -> dict[int, str | None]:
    """By prompt id: the one that the settings name, or else one for the prompt's language."""
    if settings.encoder == "none":
        return {}
    wanted = {
        prompt.id: encoders_for(language_sample(db, prompt))
        if settings.encoder == "default"
        else (settings.encoder,)
        for prompt in db.scalars(select(Prompt).filter_by(exam_id=exam_id)).all()
    }
    stop_reading(db)
    loads = cache(_loads)
    return {prompt_id: next(filter(loads, names), None) for prompt_id, names in wanted.items()}


def _loads(name: str) -> bool:
    try:
        encoder_named(name)
    except EncoderUnavailable as error:
        log.warning("A new exam goes without an encoder. %s", error)
        return False
    return True


def _embed_and_open(db: Session, crew: Crew, exam_id: int) -> None:
    stored = select(Exam).where(Exam.id == exam_id, ~_is_unstored())
    if (exam := db.scalar(stored.execution_options(populate_existing=True))) is None:
        return
    try:
        embedded = [prompt for prompt in prompts_of(db, exam) if prompt.encoder]
        chunks = [chunk for prompt in embedded for chunk in ahead.embedding_chunks(db, prompt)]
        _see_to(db, crew, exam_id, chunks, "Reading the answers", EMBEDDED_AT)
        if exam.status is ExamStatus.PREPARING:
            _see_to(db, crew, exam_id, ahead.marking_chunks(db, exam), "Marking the answers", 1.0)
    except Exception as error:
        if is_passing(error):
            raise
        # The answers are safely stored, and whatever is missing is made when it is needed.
        log.exception("The answers of exam %d could not be embedded and marked ahead.", exam_id)
        db.rollback()
    _report(db, exam_id, status=ExamStatus.READY, status_note="", progress=1.0)


def _see_to(
    db: Session, crew: Crew, exam_id: int, chunks: Sequence[Chunk], note: str, until: float
) -> None:
    """Have the chunks done, and move the progress bar from where it is to `until` meanwhile."""
    if not chunks:
        return
    start = db.scalar(select(Exam.progress).where(Exam.id == exam_id)) or 0.0
    _report(db, exam_id, status_note=note)
    for done, _ in enumerate(crew(db, chunks), start=1):
        progress = start + (until - start) * done / len(chunks)
        _report(db, exam_id, Exam.progress < progress, progress=progress)


def _is_unstored() -> ColumnElement[bool]:
    return exists().where(Upload.exam_id == Exam.id)


def _report(db: Session, exam_id: int, *only_if: ColumnElement[bool], **values: object) -> None:
    """A slower run of the same job must not disturb an exam that is open by now."""
    preparing = update(Exam).where(Exam.id == exam_id, Exam.status == ExamStatus.PREPARING)
    with writing(db):
        db.execute(
            preparing.where(*only_if).values(values).execution_options(synchronize_session=False)
        )
