"""A page of an exam that can't be shown just now keeps the exam's tabs, and offers a way on."""

from contextlib import suppress

from fastapi import FastAPI, Request, Response

from app.errors import Conflict, Forbidden, Refusal
from app.exams.merges import StillMerging
from app.exams.service import LAST_EXAM, exam_for
from app.marks.blindness import is_blind, is_second_marking
from app.web.pages import from_htmx, render
from app.web.problems import is_for_program, refuse, status_of


def _refuse_in_exam(request: Request, error: Refusal) -> Response:
    exam_id = getattr(request.state, "db_info", {}).get(LAST_EXAM)
    caller = getattr(request.state, "caller", None)
    if exam_id and caller and not (from_htmx(request) or is_for_program(request)):
        with request.app.state.sessions() as db, suppress(Refusal):
            exam = exam_for(db, caller, exam_id, ready=not isinstance(error, StillMerging))
            return render(
                request,
                "overview/refused.html",
                status=status_of(error),
                exam=exam,
                heading="Not just now" if isinstance(error, Conflict) else "Not allowed",
                detail=error.message,
                checking=is_blind(db, caller, exam),
                second_marking=is_second_marking(db, caller, exam),
            )
    return refuse(request, error)


def keep_tabs_on_refusals(app: FastAPI) -> None:
    for kind in (Conflict, Forbidden):
        app.exception_handler(kind)(_refuse_in_exam)
