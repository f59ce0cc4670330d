"""One page for all that an exam needs before grading. The editors on it save by themselves."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

from fastapi import Form, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from app.accounts.access import may
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.answers.matching import likeliest_source
from app.answers.reuse import example_counts
from app.db import writing
from app.errors import Conflict, Invalid
from app.exams.cohort import cohort_of
from app.exams.keys import suggestion_for
from app.exams.models import Exam, ExamStatus, Prompt
from app.exams.overall import Band, rule_of
from app.exams.service import exam_for, prompts_of
from app.formats.errors import listed
from app.grading.freezing import set_rule
from app.grading.scales import set_wording
from app.marks.holds import frozen_prompt_ids
from app.planning import rules
from app.planning.pages.overall import BandsForm
from app.web.context import Db
from app.web.fields import Id, Prose
from app.web.forms import as_typed, refuse_stale, stamp
from app.web.pages import from_htmx, page_router, points, redirect, render

router = page_router()


class SetUpForm(BandsForm):
    """Only what differs from what the page showed is saved, so a stale tab undoes nothing."""

    prompt: list[Id] = Field(default=[])
    text: list[Prose] = Field(default=[])
    reference: list[Prose] = Field(default=[])
    seen: list[str] = Field(default=[])
    seen_bands: str | None = None
    ends_checks: bool = False
    then: Annotated[str, Field(pattern="^(grade)?$")] = ""


def _wording(text: str, reference: str) -> tuple[str, str]:
    return as_typed(text), as_typed(reference)


def _bands(bands: Sequence[Band]) -> list[tuple[Decimal, str]]:
    return sorted((band.min_points.normalize(), band.name) for band in bands)


def _top(exam: Exam, prompts: Sequence[Prompt]) -> Decimal:
    rule = rule_of(exam)
    tops = (
        rule.maxima.get(one.id, one.scale[-1].points) * rule.weight_of(one.id) for one in prompts
    )
    return round(sum(tops, Decimal(0)), 2)


def _offers_key(prompt: Prompt) -> bool:
    return not (prompt.key or prompt.rubric) and suggestion_for(prompt) is not None


@router.get("/exams/{exam_id}/set-up")
def set_up(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id, ready=False)
    if from_htmx(request) and exam.status is not ExamStatus.PREPARING:
        return redirect(request, request.url.path)
    if exam.status is not ExamStatus.READY:
        return render(request, "overview/preparing.html", exam=exam)
    prompts, rule = prompts_of(db, exam), rule_of(exam)
    may_reuse = may(db, caller, exam.course_id, Can.SET_UP) and not example_counts(db, exam)
    return render(
        request,
        "set_up/page.html",
        exam=exam,
        prompts=prompts,
        rule=rule,
        top=_top(exam, prompts),
        seen={one.id: stamp(_wording(one.text, one.reference)) for one in prompts},
        seen_bands=stamp(_bands(rule.bands)),
        offered_keys={one.id for one in prompts if _offers_key(one)},
        has_other_points=bool(cohort_of(db, exam).parts),
        checked=bool(frozen_prompt_ids(db, exam)),
        earlier=likeliest_source(db, caller, exam) if may_reuse else None,
    )


@router.get("/exams/{exam_id}/set-up/top")
def top(db: Db, caller: SignedIn, exam_id: Id) -> Response:
    """Fetched again whenever a scale or a rubric has been saved."""
    exam = exam_for(db, caller, exam_id)
    return PlainTextResponse(points(_top(exam, prompts_of(db, exam))))


@router.post("/exams/{exam_id}/set-up")
def save(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[SetUpForm, Form()]
) -> Response:
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        suggesting = [one for one in _save_wording(db, exam, form) if _offers_key(one)]
        _save_bands(db, exam, form)
    home, notice = f"/exams/{exam_id}", "The set-up was saved."
    if suggesting:
        names = listed([one.name for one in suggesting], 3)
        offer = f"A key can mark {names} for you. If it looks right below, press “Save the key”."
        return redirect(request, f"{home}/set-up", notice, offer)
    return redirect(request, f"{home}/{form.then or 'set-up'}", notice)


def _save_wording(db: Db, exam: Exam, form: SetUpForm) -> list[Prompt]:
    """It gives the prompts whose model answers are new."""
    prompts = {one.id: one for one in prompts_of(db, exam)}
    columns: list[list[Any]] = [form.prompt, form.text, form.reference, form.seen]
    if len(set(map(len, columns))) > 1 or set(form.prompt) - prompts.keys():
        raise Invalid("The form arrived incomplete. Reload the page and try again.")
    changed = []
    for prompt_id, text, reference, seen in zip(*columns, strict=True):
        prompt, typed = prompts[prompt_id], _wording(text, reference)
        stored = _wording(prompt.text, prompt.reference)
        if stamp(typed) != seen and typed != stored:
            refuse_stale(seen, stored, f"“{prompt.name[:80]}”")
            set_wording(db, exam, prompt, *typed, prompt.case_sensitive)
            changed += [prompt] if typed[1] != stored[1] else []
    return changed


def _save_bands(db: Db, exam: Exam, form: SetUpForm) -> None:
    rule, typed = rule_of(exam), form.bands()
    if form.seen_bands in (None, stamp(_bands(typed))) or _bands(typed) == _bands(rule.bands):
        return
    refuse_stale(form.seen_bands, None if rule.table else _bands(rule.bands), "The list of grades")
    if frozen_prompt_ids(db, exam) and not form.ends_checks:
        raise Conflict(
            "Other grades end what the checks proved, so nothing was saved. "
            "Tick the box under the grades to go ahead. Reload the page if it isn’t there."
        )
    set_rule(db, exam, rules.revised(rule, prompts_of(db, exam), typed, None))
