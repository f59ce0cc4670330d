"""The pages that list the students who match a search. They show no mark."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from sqlalchemy import select

from app.accounts.auth import SignedIn
from app.exams.finding import find_students
from app.exams.models import Exam, ExamStatus, Student
from app.exams.service import exam_for, exams_of
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render
from app.web.paging import PageNumber, page_of

router = page_router()

Typed = Annotated[str, Query(max_length=200)]


def _found(db: Db, exams: list[Exam], typed: str, number: int) -> dict[str, Any]:
    by_id = {exam.id: exam for exam in exams}
    ids = find_students(db, list(by_id), typed)
    page = page_of(len(ids), number)
    shown = [ids[at] for at in page.positions]
    loaded = {one.id: one for one in db.scalars(select(Student).where(Student.id.in_(shown)))}
    students = [(loaded[one], by_id[loaded[one].exam_id]) for one in shown]
    return {"q": typed, "count": len(ids), "students": students, "page": page}


@router.get("/students")
def in_every_exam(
    request: Request, db: Db, caller: SignedIn, q: Typed = "", page: PageNumber = 1
) -> Response:
    exams = [exam for exam in exams_of(db, caller) if exam.status is ExamStatus.READY]
    return render(request, "students/found.html", **_found(db, exams, q, page))


@router.get("/exams/{exam_id}/students")
def in_one_exam(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, q: Typed = "", page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id)
    found = _found(db, [exam], q, page)
    if found["count"] == 1:
        return redirect(request, f"/students/{found['students'][0][0].id}")
    return render(request, "students/found_in_exam.html", exam=exam, **found)
