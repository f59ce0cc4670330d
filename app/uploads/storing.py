"""Stores a new exam's file, or a merge: it is cut into parts, and each part is stored by itself.

A part is deleted in the transaction that stores its rows, so however many workers take it at once,
it is stored exactly once. Short transactions also mean that others' grades needn't wait.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from app.caching import remember
from app.db import stop_reading, writing
from app.exams.merges import as_merger
from app.exams.models import Exam, ExamStatus, LateAnswers, Prompt, Response, Student
from app.exams.service import lock_exam, prompts_of
from app.formats import records
from app.formats.answers import ReadOptions, read_answers
from app.grading.imports import apply_in_steps
from app.grading.models import HeldGrade
from app.marks.hand_marks import hand_marks
from app.marks.machine.live import keep_machine_marks
from app.readers import entailment
from app.scoring.arrays import Ints
from app.settings import Settings
from app.tables import random_stamp
from app.turns import one_at_a_time
from app.uploads import merge_steps
from app.uploads.models import Upload, UploadPart
from app.uploads.rows import auto_marks_of, hold_grades_of, insert_rows, response_row, student_row

ROWS_PER_PART, PROMPTS_PER_STEP = 2_000, 50

_Rows = tuple[list[records.Student], list[records.Answer]]
_ROWS = TypeAdapter(_Rows)


class Part(NamedTuple):
    size: int
    rows: bytes


def parts_of(file: records.AnswerFile) -> list[Part]:
    return [
        Part(len(rows[0]) + len(rows[1]), zlib.compress(_ROWS.dump_json(rows), level=1))
        for rows in _cut(file)
    ]


def _cut(file: records.AnswerFile) -> Iterator[_Rows]:
    """Students come first. An answer's `question` becomes its prompt's position in the exam."""
    students = iter(file.students)
    while some_students := list(islice(students, ROWS_PER_PART)):
        yield some_students, []
    taken = [position for position, question in enumerate(file.questions) if question.taken]
    prompt_at = {question: prompt for prompt, question in enumerate(taken)}
    answers = (answer._replace(question=prompt_at[answer.question]) for answer in file.answers)
    while some_answers := list(islice(answers, ROWS_PER_PART)):
        yield [], some_answers


def cut_if_unread(db: Session, upload_id: int) -> None:
    """Format 0001 made an exam and its prompts first, and left the file for the worker to read."""
    unread = select(Upload).where(Upload.id == upload_id, Upload.data != b"")
    if (upload := db.scalar(unread)) is None:
        return
    names = [prompt.name for prompt in prompts_of(db, db.get_one(Exam, upload.exam_id))]
    data, options = upload.data, ReadOptions.model_validate(upload.options | {"questions": names})
    stop_reading(db)
    file = read_answers(data, options)
    if [question.name for question in file.questions if question.taken] != names:
        raise ValueError("The file's questions are not the exam's.")
    parts = [UploadPart(upload_id=upload_id, count=n, rows=rows) for n, rows in parts_of(file)]
    with writing(db):
        if _locked(db, upload_id) and db.scalar(unread):
            db.add_all(parts)
            upload.data = b""


def store_parts(db: Session, upload_id: int, last_id: int | None = None) -> None:
    """All, or those up to `last_id`. In order, so that ids follow the file whoever stores which."""
    parts = select(UploadPart.id, UploadPart.rows).filter_by(upload_id=upload_id)
    if last_id:
        parts = parts.where(UploadPart.id <= last_id)
    with one_at_a_time(db, ("storing", upload_id)):
        while part := db.execute(parts.order_by(UploadPart.id).limit(1)).first():
            store = _storer(db, db.get_one(Upload, upload_id), part.rows)
            taken = delete(UploadPart).filter_by(id=part.id).returning(UploadPart.id)
            with writing(db):
                if (locked := _locked(db, upload_id)) and db.scalar(taken):
                    store(*locked)


def _storer(db: Session, upload: Upload, rows: bytes) -> Callable[[Exam, Upload], object]:
    """It does beforehand whatever needs no lock."""
    if upload.target_id:
        return partial(merge_steps.take, db, step=merge_steps.Step.unpacked(rows))
    students, answers = _ROWS.validate_json(zlib.decompress(rows))
    if students:
        new = [student_row(upload.exam_id or 0, one, auto_marks_of(one)) for one in students]
        return lambda _exam, _upload: db.connection().execute(insert(Student), new)
    every = select(Student.id).filter_by(exam_id=upload.exam_id).order_by(Student.id)
    ids = remember(
        ("students", upload.ref), upload.version, lambda: np.array(db.scalars(every).all())
    )
    return partial(_store_answers, db, answers, ids)


def _store_answers(
    db: Session, answers: list[records.Answer], student_ids: Ints, exam: Exam, upload: Upload
) -> None:
    prompt_ids = db.scalars(select(Prompt.id).filter_by(exam_id=exam.id).order_by(Prompt.id)).all()
    rows = [response_row(a, prompt_ids[a.question], int(student_ids[a.student])) for a in answers]
    saved = zip(answers, insert_rows(db, Response, rows), strict=True)
    hold_grades_of(db, exam, upload, [(prompt_ids[a.question], one, a.score) for a, one in saved])


def finish_exam(
    db: Session, settings: Settings, upload_id: int, encoders: dict[int, str | None]
) -> None:
    """Call once every part of a new exam is stored."""
    ours = select(Prompt.id).join(Upload, Upload.exam_id == Prompt.exam_id)
    prompt_ids = db.scalars(ours.where(Upload.id == upload_id)).all()
    for start in range(0, len(prompt_ids), PROMPTS_PER_STEP):
        some = select(Prompt).where(Prompt.id.in_(prompt_ids[start : start + PROMPTS_PER_STEP]))
        with writing(db):
            if not _locked(db, upload_id):
                return
            for prompt in db.scalars(some.execution_options(populate_existing=True)).all():
                prompt.encoder = encoders.get(prompt.id)
                if prompt.encoder:
                    entailment.appoint(db, settings, prompt)
                prompt.touch(pool=True)
    _apply_grades(db, upload_id)
    with writing(db):
        if locked := _locked(db, upload_id):
            exam, upload = locked
            exam.cohort_version = random_stamp()
            db.delete(upload)


def finish_merge(db: Session, upload_id: int) -> None:
    """Stores what is left of it, and opens the exam again."""
    store_parts(db, upload_id)
    is_unfinished = exists().where(Upload.id == upload_id)
    with one_at_a_time(db, ("storing", upload_id)), as_merger(db, is_unfinished):
        _keep_machine_marks(db, upload_id)
        _apply_grades(db, upload_id)
    with writing(db):
        if locked := _locked(db, upload_id):
            exam, upload = locked
            if upload.options["changes_cohort"]:
                exam.cohort_version = random_stamp()
            if upload.options["takes_reading"]:
                exam.late_answers, exam.status_note = LateAnswers.READING, "Reading the new answers"
            else:
                exam.late_answers, exam.status_note = None, ""
                exam.status, exam.progress = ExamStatus.READY, 1.0
            db.delete(upload)


def _keep_machine_marks(db: Session, upload_id: int) -> None:
    """Before the file's grades, which are reason to mark anew."""
    options = select(Upload.options).filter_by(id=upload_id)
    while left := (db.scalar(options) or {}).get("model_keys"):
        prompts = [
            db.get_one(Prompt, one, populate_existing=True) for one, _ in left[:PROMPTS_PER_STEP]
        ]
        for prompt in prompts:
            hand_marks(db, prompt)
        with writing(db):
            if (locked := _locked(db, upload_id)) and locked[1].options["model_keys"] == left:
                for prompt, (_, model_key) in zip(prompts, left, strict=False):
                    keep_machine_marks(db, prompt, model_key)
                locked[1].options = locked[1].options | {"model_keys": left[PROMPTS_PER_STEP:]}


def _apply_grades(db: Session, upload_id: int) -> None:
    if exam := db.scalar(
        select(Exam).join(Upload, Upload.exam_id == Exam.id).where(Upload.id == upload_id)
    ):
        graded = select(HeldGrade.prompt_id).join(Prompt).where(Prompt.exam_id == exam.id)
        for prompt_id in sorted(db.scalars(graded.distinct())):
            apply_in_steps(db, exam, prompt_id)


def _locked(db: Session, upload_id: int) -> tuple[Exam, Upload] | None:
    """None if the exam was deleted, or another worker has finished storing it."""
    exam_id = db.scalar(select(Upload.exam_id).where(Upload.id == upload_id))
    exam = None if exam_id is None else lock_exam(db, exam_id)
    upload = db.get(Upload, upload_id, populate_existing=True)
    return (exam, upload) if exam and upload else None
