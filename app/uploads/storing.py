"""Stores a new exam's file: it is cut into parts, and each part is stored by itself.

A part is deleted in the transaction that stores its rows, so however many workers take it at once,
it is stored exactly once. Short transactions also mean that others' grades needn't wait.
"""

import zlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.db import stop_reading, writing
from app.exams.models import Exam, Prompt, Response, Student
from app.exams.service import lock_exam, prompts_of
from app.formats import records
from app.formats.answers import ReadOptions, read_answers
from app.grading.imports import apply_held_grades, hold_grades
from app.grading.models import HeldGrade
from app.readers import entailment
from app.settings import Settings
from app.tables import random_stamp
from app.uploads.models import Upload, UploadPart
from app.uploads.rows import auto_marks_of, insert_rows, response_row, student_row

ROWS_PER_PART = 10_000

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


def store_parts(db: Session, upload_id: int, last_id: int) -> None:
    """Those up to `last_id`, in order, so that ids follow the file whoever stores which."""
    parts = select(UploadPart).where(UploadPart.upload_id == upload_id, UploadPart.id <= last_id)
    while True:
        with writing(db):
            locked = _locked(db, upload_id)
            part = db.scalar(parts.order_by(UploadPart.id).limit(1))
            if locked is None or part is None:
                return
            exam, upload = locked
            students, answers = _ROWS.validate_json(zlib.decompress(part.rows))
            if students:
                rows = [student_row(exam.id, one, auto_marks_of(one)) for one in students]
                db.connection().execute(insert(Student), rows)
            else:
                _store_answers(db, exam, upload, answers)
            db.delete(part)


def _store_answers(db: Session, exam: Exam, upload: Upload, answers: list[records.Answer]) -> None:
    prompts, connection = prompts_of(db, exam), db.connection()
    students = select(Student.id).where(Student.exam_id == exam.id).order_by(Student.id)
    student_ids = connection.scalars(students).all()
    prompt_ids = [prompt.id for prompt in prompts]
    rows = [response_row(a, prompt_ids[a.question], student_ids[a.student]) for a in answers]
    response_ids = insert_rows(db, Response, rows)
    given = [
        (prompts[answer.question], response_id, answer.score)
        for answer, response_id in zip(answers, response_ids, strict=True)
        if answer.score is not None
    ]
    # One action for all the parts, since a file's grades are undone together.
    at_random = upload.scores_are_random
    hold_grades(db, exam, given, user_id=upload.user_id, action=upload.version, at_random=at_random)


def finish_storing(
    db: Session, settings: Settings, upload_id: int, encoders: dict[int, str | None]
) -> None:
    """Call once every part is stored."""
    graded = select(HeldGrade.prompt_id).join(Prompt).join(Upload, Upload.exam_id == Prompt.exam_id)
    for prompt_id in db.scalars(graded.where(Upload.id == upload_id).distinct()).all():
        with writing(db):
            if locked := _locked(db, upload_id):
                prompt = db.get_one(Prompt, prompt_id)
                prompt.touch(pool=True)
                apply_held_grades(db, locked[0], prompt)
    with writing(db):
        if locked := _locked(db, upload_id):
            exam, upload = locked
            exam.cohort_version = random_stamp()
            for prompt in prompts_of(db, exam):
                prompt.encoder = encoders.get(prompt.id)
                if prompt.encoder:
                    entailment.appoint(db, settings, prompt)
                prompt.touch(pool=True)
            db.delete(upload)


def _locked(db: Session, upload_id: int) -> tuple[Exam, Upload] | None:
    """None if the exam was deleted, or another worker has finished storing it."""
    exam_id = db.scalar(select(Upload.exam_id).where(Upload.id == upload_id))
    exam = None if exam_id is None else lock_exam(db, exam_id)
    upload = db.scalar(select(Upload).where(Upload.id == upload_id))
    return (exam, upload) if exam and upload else None
