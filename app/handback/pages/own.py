"""The pages that a student reaches."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.db import writing
from app.errors import Forbidden
from app.exams.service import lock_exam
from app.handback import passes, requests
from app.handback.auth import STUDENT_COOKIE, TheStudent, let_in
from app.handback.handouts import own_handout
from app.handback.terms import open_window, terms_of
from app.web.context import Db
from app.web.cookies import clear_cookie
from app.web.fields import Id, Prose
from app.web.pages import page_router, redirect, render
from app.web.problems import refuse

router = page_router()


@router.get("/my/link/{secret}")
def open_link(request: Request, db: Db, secret: str) -> Response:
    if holder := passes.holder_of(db, secret):
        return let_in(request, holder.student, secret)
    gone = "This link is incomplete, has expired or was replaced. Ask your teacher for a new one."
    response = refuse(request, Forbidden(gone))
    # On a shared computer, whoever came before must not stay signed in.
    clear_cookie(request, response, STUDENT_COOKIE)
    return response


@router.post("/my/sign-out")
def sign_out(request: Request) -> Response:
    response = render(request, "handback/signed_out.html")
    clear_cookie(request, response, STUDENT_COOKIE)
    return response


@router.get("/my/{student_id}")
def own_page(request: Request, db: Db, holder: TheStudent) -> Response:
    terms = terms_of(db, holder.exam)
    if handout := own_handout(db, holder, terms):
        open_window(db, holder.exam, terms)
    return render(
        request,
        "handback/own.html",
        exam_name=holder.exam.name,
        home=f"/my/{holder.student.id}",
        terms=terms,
        handout=handout,
        requests=requests.own_requests(db, holder) if handout else [],
        may_ask_again=requests.may_ask_again,
        most_characters=requests.MOST_CHARACTERS,
    )


@router.post("/my/{student_id}/requests")
def ask(
    request: Request,
    db: Db,
    holder: TheStudent,
    answer: Annotated[Id, Form()],
    reason: Annotated[Prose, Form()] = "",
) -> Response:
    with writing(db):
        lock_exam(db, holder.exam.id)
        requests.ask(db, holder, answer, reason)
    return redirect(
        request,
        f"/my/{holder.student.id}",
        "Your request was sent. The reply will appear on this page.",
    )
