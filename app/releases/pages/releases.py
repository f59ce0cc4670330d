"""Releasing the marks, and what each release changed."""

from typing import Annotated

from fastapi import Form, Path, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import patiently
from app.exams.service import exam_for
from app.releases import service
from app.releases.changes import with_students
from app.releases.editions import LIVE, Which, edition_for, exam_with, stored_verdict, verdict_for
from app.scoring.arrays import NO_LEVEL
from app.web.context import Db
from app.web.fields import Id, Prose
from app.web.pages import page_router, redirect, render
from app.web.paging import PageNumber, page_of

router = page_router()


@router.get("/exams/{exam_id}/releases")
def releases(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    edition = edition_for(db, caller, exam, LIVE, "viewed")
    return render(
        request,
        "releases/releases.html",
        exam=exam,
        edition=edition,
        releases=service.releases_for(db, caller, exam),
        changes=service.count_changes_in(db, caller, edition),
        verdict=verdict_for(db, caller, edition),
        stored_verdict=stored_verdict,
        unmarked=int((edition.marks.table.level == NO_LEVEL).sum()),
    )


@router.post("/exams/{exam_id}/releases")
def release(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    shown: Annotated[str, Form()],
    note: Annotated[Prose, Form()] = "",
    accept: Annotated[bool, Form()] = False,
) -> Response:
    def make() -> int:
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        return service.release(db, caller, exam, note, shown, accepted=accept).number

    number = patiently(db, make)
    return redirect(
        request, f"/exams/{exam_id}/results?release={number}", "The marks were released."
    )


@router.get("/exams/{exam_id}/releases/{release}/changes")
def changes(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    release: Annotated[Which, Path()],
    page: PageNumber = 1,
) -> Response:
    exam = exam_with(db, caller, exam_id, release)
    edition = edition_for(db, caller, exam, release, "viewed")
    every = service.changes_in(db, caller, edition)
    shown = page_of(len(every), page)
    return render(
        request,
        "releases/changes.html",
        exam=exam,
        edition=edition,
        changes=with_students(db, [every[position] for position in shown.positions]),
        page=shown,
    )
