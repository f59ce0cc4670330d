"""Agreeing to a language model as reader, and following its progress."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for
from app.readers import consent, language_model
from app.readers.workload import status_of
from app.web.context import AppSettings, Db, JobQueue
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

router = page_router()


@router.get("/exams/{exam_id}/reader")
def reader(
    request: Request, db: Db, caller: SignedIn, settings: AppSettings, exam_id: Id
) -> Response:
    exam = exam_for(db, caller, exam_id)
    status = status_of(db, settings, exam)
    shown = consent.described(status.server) if status.server else ""
    return render(request, "readers/reader.html", exam=exam, reader=status, shown=shown)


@router.post("/exams/{exam_id}/reader")
def agree(
    request: Request,
    db: Db,
    caller: SignedIn,
    settings: AppSettings,
    jobs: JobQueue,
    exam_id: Id,
    shown: Annotated[str, Form()],
) -> Response:
    with writing(db):
        language_model.enable(db, settings, exam_for(db, caller, exam_id, Can.HANDLE_DATA), shown)
    jobs.start(language_model.READ, exam_id)
    return redirect(request, f"/exams/{exam_id}/reader")


@router.post("/exams/{exam_id}/reader/stop")
def stop(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        consent.withdraw(db, exam_for(db, caller, exam_id, Can.HANDLE_DATA))
    return redirect(request, f"/exams/{exam_id}/reader", "No more answers will be sent.")


@router.post("/exams/{exam_id}/reader/forget")
def forget(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        language_model.forget(db, exam_for(db, caller, exam_id, Can.HANDLE_DATA))
    return redirect(request, f"/exams/{exam_id}/reader", "The readings were removed.")
