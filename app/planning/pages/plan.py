"""Saying what the marks must meet and how much time there is, and seeing what it would buy."""

from decimal import Decimal
from typing import Annotated

from fastapi import Form, Query, Request, Response
from markupsafe import Markup
from pydantic import BaseModel, Field

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.charts import Point, Series, line_chart
from app.db import writing
from app.errors import Refusal
from app.exams.overall import rule_of, standard_of
from app.exams.service import exam_for, prompts_of, response_counts
from app.marks.blindness import is_blind
from app.marks.hand_marks import hand_marks
from app.planning import planner
from app.planning.planner import Measure, StrategyName
from app.queues.budget import budget_of
from app.queues.pace import pace_of
from app.queues.review import strategy_of
from app.readiness.service import readiness_of, set_standard
from app.readiness.words import risk_in_words
from app.scoring.arrays import NO_LEVEL
from app.scoring.review.planner import Plan
from app.scoring.review.readiness import Standard
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

router = page_router()

STRATEGY_WORDS = {
    "look-ahead": ("Look ahead", "The students whose grade a few corrections would put right."),
    "reward": ("One at a time", "The answers that could each change a grade by themselves."),
    "uncertainty": ("Most doubtful", "The marks that the machine is least sure of."),
    "random": ("At random", "Any answer is as likely as any other."),
}


NO_FORECAST = "There is none yet. It appears once every question has a few grades."


class StandardForm(BaseModel):
    right: Decimal = Field(ge=50, le=100)
    wrongly_failed: Decimal = Field(ge=0, le=100)
    read_fails: bool = False


class Wish(BaseModel):
    amount: Decimal = Field(ge=0, le=10**7)
    unit: Measure
    strategy: StrategyName | None = None


@router.get("/exams/{exam_id}/plan")
def plan(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    rosters = [hand_marks(db, prompt).roster for prompt in prompts_of(db, exam)]
    return render(
        request,
        "planning/plan.html",
        exam=exam,
        budget=budget_of(db, exam),
        answers=sum(response_counts(db, exam).values()),
        pace=pace_of(db, caller, exam),
        strategies=STRATEGY_WORDS,
        strategy=strategy_of(exam),
        state=None if is_blind(db, caller, exam) else readiness_of(db, caller, exam),
        standard=standard_of(exam),
        rule=rule_of(exam),
        has_other_system=any((roster.predicted != NO_LEVEL).any() for roster in rosters),
    )


@router.get("/exams/{exam_id}/plan/forecast")
def forecast(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, wish: Annotated[Wish, Query()]
) -> Response:
    """A part of the page, since rehearsing the strategies takes a moment."""
    exam = exam_for(db, caller, exam_id)
    found, strategy = planner.forecast_for(db, caller, exam), wish.strategy or strategy_of(exam)
    state = readiness_of(db, caller, exam)
    if found is None or (path := state.path) is None:
        return render(request, "planning/_forecast.html", problem=NO_FORECAST)
    try:
        grades = planner.grades_for(db, caller, exam, wish.amount, wish.unit, strategy)
    except Refusal as refusal:
        return render(request, "planning/_forecast.html", problem=refusal.message)
    grades = min(grades, found.budgets[-1])
    return render(
        request,
        "planning/_forecast.html",
        problem=None,
        exam=exam,
        state=state,
        forecast=found,
        grades=grades,
        undone=risk_in_words(path.after(grades), has_bands=state.has_bands),
        strategy=strategy,
        pace=pace_of(db, caller, exam),
        chart=_chart(found, grades, strategy),
    )


def _chart(found: Plan, grades: int, strategy: str) -> Markup:
    return line_chart(
        "What more review would buy",
        [
            Series(name, found.budgets, found.curves[key])
            for key, (name, _) in STRATEGY_WORDS.items()
        ],
        x_title="More answers reviewed",
        y_title="Students with the right grade",
        y_percent=True,
        marked=Point(grades, found.share_after(grades, strategy), "Your choice"),
    )


@router.post("/exams/{exam_id}/plan")
def set_budget(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, wish: Annotated[Wish, Form()]
) -> Response:
    exam = exam_for(db, caller, exam_id, Can.PLAN)
    strategy = wish.strategy or strategy_of(exam)
    grades = planner.grades_for(db, caller, exam, wish.amount, wish.unit, strategy)
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.PLAN)
        exam.review_strategy = strategy
        planner.allow_more(db, exam, grades)
    return redirect(request, f"/exams/{exam.id}/review")


@router.post("/exams/{exam_id}/plan/lift")
def lift_budget(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        planner.set_budget(exam_for(db, caller, exam_id, Can.PLAN), None)
    return redirect(request, f"/exams/{exam_id}", "There is no limit on grading now.")


@router.post("/exams/{exam_id}/standard")
def save_standard(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[StandardForm, Form()]
) -> Response:
    standard = Standard(float(form.right / 100), float(form.wrongly_failed / 100), form.read_fails)
    with writing(db):
        set_standard(db, exam_for(db, caller, exam_id, Can.PLAN), standard)
    return redirect(request, f"/exams/{exam_id}", "The standard was saved.")
