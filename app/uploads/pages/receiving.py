"""Uploading a file, for a new exam or an existing one; and the demo exam."""

from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from app.accounts.access import courses_to_upload_to
from app.accounts.auth import SignedIn
from app.accounts.courses import owners_of
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for, student_count
from app.formats.answers import ReadOptions, answers_in, parse
from app.formats.errors import Ambiguous
from app.formats.limits import MAX_FILE_BYTES
from app.formats.pasted import Shape, pasted_file
from app.releases.received import contents, is_big
from app.turns import LONG
from app.uploads import demo, service
from app.uploads.following import exam_to_follow
from app.uploads.late import LateOptions, parse_late, read_late
from app.uploads.preparing import start_preparing
from app.web.context import Db, JobQueue
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

router = page_router()


@router.get("/uploads/new")
def upload_form(request: Request, db: Db, caller: SignedIn, course: Id | None = None) -> Response:
    courses = courses_to_upload_to(db, caller)
    return render(
        request,
        "uploads/new.html",
        courses=courses,
        owners=owners_of(db, [one.id for one in courses]),
        chosen=course or caller.own_course_id,
        most_bytes=MAX_FILE_BYTES,
    )


@router.post("/uploads")
def receive(
    request: Request,
    db: Db,
    caller: SignedIn,
    file: UploadFile,
    grades_file: UploadFile | None = None,
    course: Annotated[Id | None, Form()] = None,
) -> Response:
    course = service.course_to_upload_to(db, caller, course)
    return _preview(request, db, caller, course, _name(file), _contents(file, grades_file))


@router.post("/uploads/pasted")
def receive_pasted(
    request: Request,
    db: Db,
    caller: SignedIn,
    shape: Annotated[Shape, Form()],
    answers: Annotated[str, Form()] = "",
    course: Annotated[Id | None, Form()] = None,
) -> Response:
    course = service.course_to_upload_to(db, caller, course)
    return _preview(request, db, caller, course, "Quiz", (pasted_file(answers, shape), b""))


def _preview(
    request: Request, db: Db, caller: SignedIn, course: int, name: str, files: tuple[bytes, bytes]
) -> Response:
    with LONG.turn(db, needed=is_big(len(files[0]))):
        parsed, read = parse(*files), None
        # The preview asks about what is ambiguous. Any other fault ends it, with nothing stored.
        with suppress(Ambiguous):
            read = answers_in(parsed, ReadOptions())
    received = service.Received.of(parsed, *files)
    with writing(db):
        upload = service.new_upload(db, caller, course, name, ReadOptions())
        received.keep_in(upload)
    service.hold(upload, read)
    return redirect(request, f"/uploads/{upload.id}")


@router.get("/exams/{exam_id}/status")
def status(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_to_follow(db, caller, exam_id)
    return render(
        request,
        "uploads/status.html",
        exam=exam,
        students=student_count(db, exam),
        owners=owners_of(db, [exam.course_id])[exam.course_id],
    )


@router.get("/exams/{exam_id}/uploads/new")
def late_form(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id, Can.UPLOAD)
    return render(request, "uploads/new_late.html", exam=exam, most_bytes=MAX_FILE_BYTES)


@router.post("/exams/{exam_id}/uploads")
def receive_late(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    file: UploadFile,
    grades_file: UploadFile | None = None,
) -> Response:
    exam, files = exam_for(db, caller, exam_id, Can.UPLOAD), _contents(file, grades_file)
    with LONG.turn(db, needed=is_big(file.size)):
        parsed = parse_late(db, exam, *files, LateOptions())
        with suppress(Ambiguous):
            read_late(db, exam, parsed, LateOptions())
    received = service.Received.of(parsed, *files)
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.UPLOAD)
        upload = service.new_upload(db, caller, exam.course_id, _name(file), LateOptions())
        received.keep_in(upload)
        upload.target_id = exam.id
    return redirect(request, f"/uploads/{upload.id}")


@router.post("/demo")
def add_demo(request: Request, db: Db, jobs: JobQueue, caller: SignedIn) -> Response:
    with writing(db):
        exam = demo.create_demo(db, caller)
    start_preparing(db, jobs, exam.id)
    return redirect(request, f"/exams/{exam.id}")


def _contents(file: UploadFile, grades: UploadFile | None) -> tuple[bytes, bytes]:
    return contents(file.file), contents(grades.file if grades else None)


def _name(file: UploadFile) -> str:
    return PureWindowsPath(file.filename or "").stem.strip()[:200] or "Exam"
