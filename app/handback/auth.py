"""Recognises a student, by a cookie of their own that opens nothing of the staff's."""

from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session

from app.db import stop_reading, writing
from app.errors import Forbidden, NotFound
from app.exams.models import Student
from app.exams.service import attempts_of, lock_exam
from app.handback import passes
from app.handback.passes import Holder
from app.tables import now
from app.web.context import Db
from app.web.cookies import read_cookie, set_cookie
from app.web.fields import Id
from app.web.pages import redirect

STUDENT_COOKIE = "markbound_student"
SIGN_IN_LIFETIME = timedelta(hours=8)


def let_in(request: Request, student: Student, secret: str) -> Response:
    """The secret moves to a cookie, so that no page has it in its address, or sends it on."""
    response = redirect(request, f"/my/{student.id}")
    set_cookie(request, response, STUDENT_COOKIE, secret)
    return response


def sign_in_student(request: Request, db: Session, student: Student) -> Response:
    """Sign the browser in as a student whom the caller vouches for, and go to their page."""
    with writing(db):
        exam, attempts = lock_exam(db, student.exam_id), attempts_of(db, student)
        if exam is None or not attempts:
            raise NotFound("student")
        (secret,) = passes.issue(db, exam, attempts[:1], now() + SIGN_IN_LIFETIME, is_link=False)
    return let_in(request, attempts[0], secret)


def _the_student(request: Request, db: Db, student_id: Id) -> Holder:
    holder = passes.holder_of(db, read_cookie(request, STUDENT_COOKIE))
    # The request may now wait for a thread; it mustn't hold a connection that others wait for.
    stop_reading(db)
    if holder is None or holder.student.id != student_id:
        raise Forbidden("To see your marks, open your own link again, or come from your course.")
    request.app.state.account_rate.count(f"student {student_id}")
    return holder


TheStudent = Annotated[Holder, Depends(_the_student)]
"""The one whom the address names."""
