"""Mark all: screenfuls of grouped answers, question after question."""

import re
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlencode

import numpy as np
from fastapi import Form, Query, Request, Response
from starlette.datastructures import FormData

from app.accounts.access import may
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.answers import screens
from app.answers.matching import likeliest_source
from app.answers.pages.forms import WholeForm, parse_pick, warning
from app.db import patiently, writing
from app.exams.models import Exam, Prompt
from app.exams.service import exam_for, prompt_for, prompts_of
from app.grading import grades
from app.grading.assignments import closed_prompt_ids, require_assigned
from app.grading.pages.undoing import undone_in_words
from app.marks.hand_marks import hand_marks
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

MOST_PUT_OFF = 300
LATER = re.compile(r"later=(\d{1,18})")

router = page_router()

PutOff = Annotated[list[Id], Query(default_factory=list, max_length=MOST_PUT_OFF)]


def _url(prompt_id: int, later: list[int], **more: int) -> str:
    query = urlencode({"later": later[-MOST_PUT_OFF:], **more}, doseq=True)
    return f"/prompts/{prompt_id}/groups?{query}".removesuffix("?")


def _onward(db: Db, caller: SignedIn, exam: Exam, prompt: Prompt) -> str:
    following = (one for one, _ in screens.unfinished(db, caller, exam) if one.id > prompt.id)
    return next((_url(one.id, []) for one in following), f"/exams/{exam.id}/groups/done")


@router.get("/exams/{exam_id}/groups")
def start(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    left = screens.unfinished(db, caller, exam_for(db, caller, exam_id, Can.GRADE))
    return redirect(request, _url(left[0][0].id, []) if left else f"/exams/{exam_id}/groups/done")


@router.get("/exams/{exam_id}/groups/done")
def done(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id, Can.GRADE)
    hands = {prompt.id: hand_marks(db, prompt) for prompt in prompts_of(db, exam)}
    unsettled = {key: int(np.count_nonzero(hand.left_open)) for key, hand in hands.items()}
    for_others = sum(unsettled.pop(key) for key in closed_prompt_ids(db, caller, exam))
    return render(
        request,
        "answers/groups_done.html",
        exam=exam,
        left=screens.unfinished(db, caller, exam),
        unsettled=sum(unsettled.values()),
        for_others=for_others,
        by_key=sum(int(np.count_nonzero(hand.keyed)) for hand in hands.values()),
        last=screens.last_grade(db, caller, exam),
    )


@router.get("/prompts/{prompt_id}/groups")
def groups(
    request: Request,
    db: Db,
    caller: SignedIn,
    prompt_id: Id,
    later: PutOff,
    undone: Id | None = None,
) -> Response:
    exam, prompt = prompt_for(db, caller, prompt_id, Can.GRADE)
    require_assigned(db, caller, exam, [prompt])
    chosen = screens.chosen_in(db, prompt, undone) if undone else {}
    screen = screens.screen_of(db, caller, exam, prompt, later, chosen)
    last = screens.last_grade(db, caller, exam)
    hand = hand_marks(db, prompt)
    is_fresh = last is None and not (len(hand.taught_rows) or hand.taught_ticks)
    may_reuse = is_fresh and may(db, caller, exam.course_id, Can.SET_UP)
    return render(
        request,
        "answers/groups.html",
        exam=exam,
        prompt=prompt,
        prompts=prompts_of(db, exam),
        screen=screen,
        by_key=int(np.count_nonzero(hand.keyed)),
        url=_url(prompt.id, later),
        later=later,
        onward=_onward(db, caller, exam, prompt),
        last=last,
        earlier=likeliest_source(db, caller, exam) if may_reuse else None,
    )


def _as_choices(form: FormData) -> Iterator[tuple[str, object]]:
    """A row of rubric items has a box for each, one for none, and a last one that overrules."""
    for field, value in form.multi_items():
        if field.startswith(("mark", "apart")):
            yield field, value
        if (name := field.removeprefix("row-")) == field:
            continue
        ticked = ",".join(map(str, form.getlist(f"items-{name}")))
        is_marked = ticked or f"none-{name}" in form
        yield name, form.get(f"instead-{name}", f"{value}=[{ticked}]" if is_marked else "")


@router.post("/prompts/{prompt_id}/groups")
def confirm(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, later: PutOff, form: WholeForm
) -> Response:
    picks, put_off = [], []
    for name, value in _as_choices(form):
        if left := LATER.fullmatch(str(value)):
            put_off.append(int(left[1]))
        elif name.startswith("mark") and value:
            picks.append(parse_pick(value))
        elif name.startswith("apart") and value:
            picks.append(parse_pick(value, apart=True))
    exam, prompt = prompt_for(db, caller, prompt_id, Can.GRADE)
    outcome = patiently(
        db,
        lambda: screens.confirm(
            db, caller, *prompt_for(db, caller, prompt_id, Can.GRADE), picks, put_off
        ),
    )
    later += put_off
    is_finished = len(screens.waiting_places(db, exam, hand_marks(db, prompt), later)) == 0
    url = _onward(db, caller, exam, prompt) if is_finished else _url(prompt.id, later)
    return redirect(request, url, warning=warning(outcome))


@router.post("/exams/{exam_id}/groups/undo")
def undo(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    later: PutOff,
    grade_id: Annotated[Id, Form()],
) -> Response:
    with writing(db):
        undone = grades.undo(db, caller, exam_for(db, caller, exam_id, Can.GRADE), grade_id)
    again = screens.put_off_with(db, grade_id)
    url = _url(undone.grade.prompt_id, [one for one in later if one not in again], undone=grade_id)
    notice = f"{undone_in_words(undone)} Change what you need to, and confirm again."
    return redirect(request, url, notice)
