"""Who grades what, second marking, and how well the graders agree."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from pydantic import BaseModel, Field

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for, prompt_for, prompts_of
from app.grading.assignments import assignees
from app.marks.blindness import is_blind, is_second_marking, reveal_hand_marks, seal_second_marks
from app.marks.models import Grade
from app.marks.second_marks import unsettled_pairs
from app.queues.pages.card import MarkForm, add_queue_pages
from app.team import assigning, differences, second_marking
from app.team.agreement import agreement_for
from app.team.second_marking import SecondQueue
from app.web.context import Db
from app.web.fields import Id
from app.web.forms import refuse_stale
from app.web.pages import page_router, points, redirect, render
from app.web.paging import PageNumber, page_of

DIFFERENCES_PER_PAGE = 20

router = page_router()


class GradersForm(BaseModel):
    seen: str | None = None
    graders: list[Id] = Field(default=[], max_length=assigning.MOST_GRADERS)


class SecondMarkingForm(BaseModel):
    percent: int = Field(ge=0, le=100)
    whole_checks: bool = False


class SettleForm(MarkForm):
    over: int = Field(ge=0, lt=2**63)
    scale_version: int


@router.get("/exams/{exam_id}/team")
def team(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    # The count of differences tells whether a second mark agreed.
    seal_second_marks(db, caller, exam)
    return render(
        request,
        "team/team.html",
        exam=exam,
        prompts=prompts_of(db, exam),
        graders=assigning.graders_of(db, exam),
        assignees=assignees(db, exam),
        setting=second_marking.setting_of(db, exam),
        draw=second_marking.draw_for(db, caller, exam),
        holding=is_second_marking(db, caller, exam),
        blind=is_blind(db, caller, exam),
        unsettled=len(unsettled_pairs(db, exam)),
    )


@router.post("/prompts/{prompt_id}/graders")
def assign(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, form: Annotated[GradersForm, Form()]
) -> Response:
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.LEAD_TEAM)
        refuse_stale(form.seen, assignees(db, exam).get(prompt.id, []), "Who grades this question")
        assigning.assign(db, exam, prompt, form.graders)
    return redirect(request, f"/exams/{exam.id}/team", "The question’s graders were saved.")


@router.post("/exams/{exam_id}/second-marking")
def set_second_marking(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    form: Annotated[SecondMarkingForm, Form()],
) -> Response:
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.LEAD_TEAM)
        second_marking.set_second_marking(db, exam, form.percent, form.whole_checks)
    return redirect(request, f"/exams/{exam_id}/team", "Second marking was saved.")


@router.post("/exams/{exam_id}/second/stop")
def stop_for_now(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        second_marking.stop_for_now(db, caller, exam_for(db, caller, exam_id, Can.GRADE))
    return redirect(request, f"/exams/{exam_id}/team")


@router.get("/exams/{exam_id}/agreement")
def agreement(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    """Fetched after the page is shown, since it refits each question's model."""
    found = agreement_for(db, caller, exam_for(db, caller, exam_id, Can.LEAD_TEAM))
    return render(request, "team/_agreement.html", agreement=found)


@router.get("/exams/{exam_id}/differences")
def differences_page(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id, Can.LEAD_TEAM)
    reveal_hand_marks(db, caller, exam)
    pairs = unsettled_pairs(db, exam)
    shown = page_of(len(pairs), page, DIFFERENCES_PER_PAGE)
    return render(
        request,
        "team/differences.html",
        exam=exam,
        differences=differences.differences(db, exam, [pairs[at] for at in shown.positions]),
        count=len(pairs),
        page=shown,
    )


@router.post("/responses/{response_id}/settle")
def settle(
    request: Request, db: Db, caller: SignedIn, response_id: Id, form: Annotated[SettleForm, Form()]
) -> Response:
    with writing(db):
        exam, grade = differences.settle(
            db,
            caller,
            response_id,
            form.points,
            form.ticked(),
            over=form.over,
            scale_version=form.scale_version,
        )
    return redirect(request, f"/exams/{exam.id}/differences", f"Settled at {points(grade.points)}.")


def _describe(queue: SecondQueue, _last: Grade | None) -> dict[str, Any]:
    return {"draw": queue.draw()}


add_queue_pages(router, "/exams/{id}/second", SecondQueue, "team/second.html", _describe)
