"""How another system's marks have compared with a human's."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for
from app.formats.errors import listed
from app.planning import history
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

router = page_router()

Column = Annotated[str, Form(max_length=1000)]


@router.get("/exams/{exam_id}/other-system")
def other_system(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    return render(
        request,
        "planning/other_system.html",
        exam=exam,
        records=history.records_of(db, caller, exam),
    )


@router.post("/exams/{exam_id}/other-system")
def upload_history(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    file: UploadFile,
    predicted_column: Column = "",
    score_column: Column = "",
) -> Response:
    exam_for(db, caller, exam_id, Can.SET_UP)
    past = history.read_history(file.file.read(), predicted_column, score_column)
    with writing(db):
        left_out = history.set_history(db, exam_for(db, caller, exam_id, Can.SET_UP), past)
    notice = "The past marks were saved."
    if left_out:
        notice += f" Left out, since this exam has no such question: {listed(left_out, 4)}."
    return redirect(request, f"/exams/{exam_id}/other-system", notice)


@router.post("/exams/{exam_id}/other-system/forget")
def forget_history(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        history.forget_history(db, exam_for(db, caller, exam_id, Can.SET_UP))
    return redirect(request, f"/exams/{exam_id}/other-system", "The past marks were removed.")
