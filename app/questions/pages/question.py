"""A question's page, and the explanation of one mark."""

from fastapi import Request, Response

from app.accounts.auth import SignedIn
from app.charts import Series, line_chart
from app.exams.service import prompt_for, response_for
from app.marks.progress import progress_of
from app.marks.reading import prompt_marks_for
from app.questions.explaining import reasons_for
from app.questions.learning import advice_for, curve_of, level_shares
from app.readers.readings import is_outdated, standings
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, render

router = page_router()


@router.get("/prompts/{prompt_id}")
def question(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    exam, prompt = prompt_for(db, caller, prompt_id)
    (marks,) = prompt_marks_for(db, caller, exam, [prompt])
    progress, shares = progress_of(prompt, marks.sheet), level_shares(marks.hand, marks.sheet)
    return render(
        request,
        "questions/question.html",
        exam=exam,
        prompt=prompt,
        progress=progress,
        shares=shares,
        advice=advice_for(progress, marks.hand, shares),
        standings=standings(db, marks),
        is_outdated=is_outdated(db, prompt),
    )


@router.get("/prompts/{prompt_id}/curve")
def curve(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    """Loaded after the page, since it refits the model a dozen times."""
    exam, prompt = prompt_for(db, caller, prompt_id)
    points = curve_of(db, *prompt_marks_for(db, caller, exam, [prompt]))
    line = Series(
        "Forecast",
        [point.grades for point in points],
        [point.forecast.expected for point in points],
        [point.forecast.low for point in points],
        [point.forecast.high for point in points],
    )
    chart = len(points) > 1 and line_chart(
        "How many of its own marks the machine expects to be right",
        [line],
        x_title="Answers you had graded",
        y_title="Right",
        y_percent=True,
    )
    return render(request, "questions/_curve.html", chart=chart)


@router.get("/responses/{response_id}")
def explanation(request: Request, db: Db, caller: SignedIn, response_id: Id) -> Response:
    exam, response = response_for(db, caller, response_id)
    reasons = reasons_for(db, caller, exam, response)
    return render(request, "questions/mark.html", exam=exam, response=response, reasons=reasons)
