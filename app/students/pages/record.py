"""A student's record as a page, and regrades."""

from typing import Annotated

from fastapi import Form, Request, Response
from pydantic import Field

from app.accounts.auth import SignedIn
from app.db import writing
from app.errors import Conflict
from app.exams import models
from app.grading.comments import reusable_by_prompt
from app.grading.verdicts import OutOfDate
from app.queues.pages.card import MarkForm
from app.students.record import record_of
from app.students.regrades import regrade, rejoin
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, points, redirect, render

router = page_router()


class RegradeForm(MarkForm):
    over: int = Field(ge=0, lt=2**63)
    scale_version: int


@router.get("/students/{student_id}")
def student_page(request: Request, db: Db, caller: SignedIn, student_id: Id) -> Response:
    record = record_of(db, caller, student_id)
    return render(
        request,
        "students/student.html",
        exam=record.exam,
        record=record,
        reusable=reusable_by_prompt(db, record.exam),
    )


@router.post("/responses/{response_id}/regrade")
def regrade_answer(
    request: Request,
    db: Db,
    caller: SignedIn,
    response_id: Id,
    form: Annotated[RegradeForm, Form()],
) -> Response:
    try:
        with writing(db):
            given = regrade(
                db,
                caller,
                response_id,
                form.points,
                form.reason,
                over=form.over,
                scale_version=form.scale_version,
                items=form.ticked(),
                adjustment=form.adjusted(),
            ).points
            response = db.get_one(models.Response, response_id)
    except OutOfDate as refusal:
        raise Conflict(f"{refusal.message} Reload the page: your reason is kept.") from refusal
    notice = f"The mark for “{response.prompt.name[:80]}” is now {points(given)}."
    return redirect(request, f"/students/{response.student_id}", notice)


@router.post("/responses/{response_id}/rejoin")
def rejoin_twins(
    request: Request,
    db: Db,
    caller: SignedIn,
    response_id: Id,
    over: Annotated[int, Form(ge=0, lt=2**63)],
) -> Response:
    with writing(db):
        rejoin(db, caller, response_id, over)
        response = db.get_one(models.Response, response_id)
    notice = f"For “{response.prompt.name[:80]}”, this student is no longer set apart."
    return redirect(request, f"/students/{response.student_id}", notice)
