"""Next year: reusing an earlier exam's questions, from either exam's side."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.answers import reuse
from app.answers.matching import likeliest_source, likely_matches, other_exams
from app.db import writing
from app.errors import Invalid, NotFound
from app.exams.overall import OverallRule, rule_of
from app.exams.service import exam_for, prompt_for, prompts_of
from app.formats.numbers import parse_points
from app.marks.holds import frozen_prompt_ids
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render
from app.wording import counted

router = page_router()

Afterwards = Literal["", "groups"]
"""Which of the exam's pages follows."""


@router.get("/exams/{exam_id}/copy")
def copy_page(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    source: Id | None = None,
    prompt: Id | None = None,
    then: Afterwards = "",
) -> Response:
    """With `prompt`, for that question alone."""
    exam = exam_for(db, caller, exam_id, Can.SET_UP)
    prompts = [one for one in prompts_of(db, exam) if prompt in (None, one.id)]
    if not prompts:
        raise NotFound("question")
    earlier = (
        reuse.both_exams(db, caller, exam_id, source)[1]
        if source
        else likeliest_source(db, caller, exam)
    )
    choices = prompts_of(db, earlier) if earlier else []
    matched = likely_matches(db, prompts, choices)
    has_rule = earlier is not None and rule_of(earlier) != OverallRule()
    return render(
        request,
        "answers/copy.html",
        exam=exam,
        only=prompt,
        then=then,
        prompts=prompts,
        others=other_exams(db, caller, exam),
        earlier=earlier,
        choices=choices,
        prospects={
            one.id: reuse.prospect(db, one, matched[one.id]) for one in prompts if one.id in matched
        },
        examples=reuse.example_counts(db, exam),
        offer_rule=has_rule and prompt is None,
        rule_fits=len(matched) == len(choices) == len(prompts) and rule_of(exam) == OverallRule(),
        frozen=bool(frozen_prompt_ids(db, exam)),
    )


@router.get("/prompts/{prompt_id}/copy")
def copy_question(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
    return redirect(request, f"/exams/{exam.id}/copy?prompt={prompt.id}")


@router.get("/exams/{exam_id}/copy/to")
def copy_to(request: Request, db: Db, caller: SignedIn, exam_id: Id, target: Id) -> Response:
    reuse.both_exams(db, caller, target, exam_id)
    return redirect(request, f"/exams/{target}/copy?source={exam_id}")


def _carries(choices: list[str]) -> dict[int, dict[Decimal, Decimal | None]]:
    """Each is a prompt's id, its old points and the new ones, or none to mark them again."""
    carries: dict[int, dict[Decimal, Decimal | None]] = defaultdict(dict)
    for choice in choices:
        if (found := re.fullmatch(r"(\d{1,18}):(.{1,20})=(.{0,20})", choice)) is None:
            raise Invalid("Choose what becomes of each mark.")
        carries[int(found[1])][parse_points(found[2])] = (
            parse_points(found[3]) if found[3] else None
        )
    return carries


@router.post("/exams/{exam_id}/copy")
def copy(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    source: Annotated[Id, Form()],
    prompt: Annotated[list[Id], Form()],
    earlier: Annotated[list[Id | Literal["none"]], Form()],
    carry: Annotated[list[str], Form(default_factory=list)],
    overall: Annotated[bool, Form()] = False,
    then: Annotated[Afterwards, Form()] = "",
) -> Response:
    if len(prompt) != len(earlier):
        raise Invalid("Choose an earlier question, or none, for each question.")
    pairs = {new: old for new, old in zip(prompt, earlier, strict=True) if old != "none"}
    try:
        with writing(db):
            exam, source_exam = reuse.both_exams(db, caller, exam_id, source)
            reused = reuse.reuse(db, exam, source_exam, pairs, _carries(carry), with_rule=overall)
    except reuse.OtherScales as asked:
        return render(
            request,
            "answers/_carry.html",
            exam=exam,
            questions=asked.questions,
            kept={"source": [source], "prompt": prompt, "earlier": earlier, "then": [then]},
            overall=overall,
        )
    notice = (
        f"Reused {counted(reused.prompts, 'question')} with "
        f"{counted(reused.examples, 'graded answer')}, which marked "
        f"{counted(reused.marked, 'answer')} at once."
    )
    return redirect(request, f"/exams/{exam.id}/{then}".removesuffix("/"), notice)


@router.post("/prompts/{prompt_id}/examples/remove")
def remove_examples(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        reuse.forget(db, exam, prompt)
    return redirect(request, f"/exams/{exam.id}/copy", "The earlier exam’s answers were removed.")
