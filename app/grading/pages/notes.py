"""Parts of a page that deal with one answer: its comment and its flag."""

from typing import Annotated

from fastapi import Form, Request, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.exams import models
from app.exams.service import prompt_for, response_for
from app.grading import notes
from app.grading.comments import keep_for_reuse, reusable_comments, stop_reusing
from app.marks.hand_marks import twin_ids
from app.web.context import Db
from app.web.fields import Id, Prose
from app.web.pages import page_router, render

router = page_router()


class CommentForm(BaseModel):
    comment: Prose = ""
    seen: Prose = ""
    reuse: bool = False
    twins: bool = False


class FlagForm(BaseModel):
    note: Prose = ""
    seen: Prose = ""
    remove: bool = False


def _saved(request: Request, db: Session, response: models.Response, part: str) -> Response:
    return render(
        request,
        "grading/_saved_note.html",
        part=part,
        response=response,
        reusable=reusable_comments(db, response.prompt),
        has_twins=len(twin_ids(db, response)) > 1,
    )


@router.post("/responses/{response_id}/comment")
def save_comment(
    request: Request,
    db: Db,
    caller: SignedIn,
    response_id: Id,
    form: Annotated[CommentForm, Form()],
) -> Response:
    with writing(db):
        _, response = response_for(db, caller, response_id, Can.GRADE)
        notes.set_comment(response, form.comment, form.seen)
        if form.reuse and response.comment:
            keep_for_reuse(db, response.prompt, response.comment)
        if form.twins:
            notes.share_comment_with_twins(db, response)
    return _saved(request, db, response, "comment")


@router.post("/responses/{response_id}/flag")
def save_flag(
    request: Request, db: Db, caller: SignedIn, response_id: Id, form: Annotated[FlagForm, Form()]
) -> Response:
    with writing(db):
        _, response = response_for(db, caller, response_id, Can.GRADE)
        notes.set_flag(response, None if form.remove else form.note, form.seen)
    return _saved(request, db, response, "flag")


@router.post("/prompts/{prompt_id}/comments/{comment_id}/remove")
def remove_reusable(db: Db, caller: SignedIn, prompt_id: Id, comment_id: Id) -> Response:
    with writing(db):
        _, prompt = prompt_for(db, caller, prompt_id, Can.GRADE)
        stop_reusing(db, prompt, comment_id)
    return Response()
