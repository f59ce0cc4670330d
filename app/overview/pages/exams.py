"""The home page and each exam's own."""

from typing import Annotated

from fastapi import Form, Request, Response
from jinja2 import pass_context
from jinja2.runtime import Context
from sqlalchemy.orm import object_session

from app.accounts.access import role_in
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can, roles_that
from app.db import writing
from app.exams import service
from app.exams.models import ExamStatus
from app.marks.blindness import is_blind
from app.marks.holds import frozen_prompt_ids
from app.marks.reading import progress_for
from app.overview.summary import ExamSummary
from app.queues.pages.card import add_queue_pages
from app.queues.pages.review import describe_review
from app.readiness.queue import UntilReadyQueue
from app.releases.editions import latest_release
from app.web.context import Db
from app.web.fields import Id, Name
from app.web.pages import from_htmx, page_router, redirect, render, templates
from app.web.paging import PageNumber, page_of

EXAMS_PER_PAGE = 12

router = page_router()


@pass_context
def _may(context: Context, action: str) -> bool:
    """`may("grade")` in a template with an `exam`: whether the viewer's role allows that."""
    exam, state = context["exam"], context["request"].state
    if not hasattr(state, "role") and (db := object_session(exam)):
        state.role = role_in(db, context["me"], exam.course_id)
    return state.role in roles_that(Can[action.upper()])


templates.globals["may"] = _may


@router.get("/")
def home(request: Request, db: Db, caller: SignedIn, page: PageNumber = 1) -> Response:
    exams = service.exams_of(db, caller)
    shown = page_of(len(exams), page, EXAMS_PER_PAGE)
    listed = [exams[position] for position in shown.positions]
    return render(request, "overview/home.html", exams=listed, page=shown)


@router.get("/exams/{exam_id}/standing")
def standing(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    """Fetched by each card on the home page, which then need not wait for any exam's marks."""
    exam = service.exam_for(db, caller, exam_id, ready=False)
    summary = ExamSummary(db, caller, exam) if exam.status is ExamStatus.READY else None
    return render(request, "overview/_standing.html", exam=exam, summary=summary)


@router.get("/exams/{exam_id}")
def exam_page(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = service.exam_for(db, caller, exam_id, ready=False)
    if from_htmx(request) and exam.status is not ExamStatus.PREPARING:
        return redirect(request, request.url.path)
    if exam.status is not ExamStatus.READY:
        return render(
            request, "overview/preparing.html", exam=exam, release=latest_release(db, exam)
        )
    return render(request, "overview/exam.html", exam=exam, summary=ExamSummary(db, caller, exam))


@router.get("/exams/{exam_id}/grade")
def grade_tab(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = service.exam_for(db, caller, exam_id)
    return render(request, "overview/grade.html", exam=exam, summary=ExamSummary(db, caller, exam))


@router.get("/exams/{exam_id}/readiness")
def readiness(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, brief: bool = False
) -> Response:
    """For the queue, which fetches it once the next answer is on screen."""
    exam = service.exam_for(db, caller, exam_id)
    template = "overview/_brief.html" if brief else "overview/_lead.html"
    return render(request, template, exam=exam, summary=ExamSummary(db, caller, exam))


add_queue_pages(
    router, "/exams/{id}/continue", UntilReadyQueue, "queues/review.html", describe_review
)


@router.get("/prompts/{prompt_id}/teach/advice")
def advice(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    """Fetched after the next answer is on screen, since it takes marking the whole question."""
    exam, prompt = service.prompt_for(db, caller, prompt_id)
    return render(
        request,
        "queues/_advice.html",
        exam=exam,
        progress=None
        if is_blind(db, caller, exam)
        else progress_for(db, caller, exam, [prompt])[0],
        frozen=prompt.id in frozen_prompt_ids(db, exam),
    )


@router.post("/exams/{exam_id}/rename")
def rename_exam(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, name: Annotated[Name, Form()]
) -> Response:
    with writing(db):
        service.exam_for(db, caller, exam_id, Can.SET_UP, ready=False).name = name
    return redirect(request, f"/exams/{exam_id}/set-up", "The exam was renamed.")


@router.post("/exams/{exam_id}/delete")
def delete_exam(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        service.delete_exam(db, caller, exam_id)
    return redirect(request, "/", "The exam was deleted.")
