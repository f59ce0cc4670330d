"""Previewing a release against a platform's column, sending it, and what became of it."""

from datetime import timedelta
from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.db import writing
from app.errors import Conflict
from app.lti import exchange, linking, passback
from app.lti.pages.activities import chosen_activity, page_for
from app.releases.editions import latest_release
from app.releases.gradebooks import Choices
from app.tables import now
from app.web.context import Db, JobQueue
from app.web.fields import Id
from app.web.pages import page_router, redirect, render
from app.web.paging import PageNumber, page_of

STALE_AFTER = timedelta(minutes=2)

router = page_router()


@router.get("/exams/{exam_id}/lms")
def sending_page(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    activity: Id | None = None,
    page: PageNumber = 1,
) -> Response:
    exam, activities, shown = chosen_activity(db, caller, exam_id, activity)
    release, preview = latest_release(db, exam), None
    if shown and release and shown.column_maximum and not shown.due_at:
        preview = passback.preview(db, caller, exam, shown)
    return render(
        request,
        "lti/sending.html",
        exam=exam,
        activities=activities,
        activity=shown,
        release=release,
        preview=preview,
        chosen=shown and passback.choices_of(shown),
        is_allowed=shown and passback.is_allowed(shown),
        is_stale=shown and (not shown.read_at or shown.read_at < now() - STALE_AFTER),
        page=page_of(len(preview.rows) if preview else 0, page),
    )


@router.get("/activities/{activity_id}/progress")
def progress(
    request: Request, db: Db, caller: SignedIn, activity_id: Id, on_roster: bool = False
) -> Response:
    _, activity = linking.linked_for(db, caller, activity_id)
    if activity.due_at is None:
        return redirect(request, page_for(activity, "/roster" if on_roster else ""))
    return render(
        request,
        "lti/_progress.html",
        activity=activity,
        progress=passback.is_sending(db, activity) and passback.progress_of(db, activity),
    )


@router.post("/activities/{activity_id}/column")
def make_column(
    request: Request, db: Db, jobs: JobQueue, caller: SignedIn, activity_id: Id
) -> Response:
    exam, activity = linking.linked_for(db, caller, activity_id)
    if activity.column_url or not activity.columns_url:
        raise Conflict("This activity has a column already, or the platform allows none.")
    maximum = passback.maximum_for_column(db, exam)
    with exchange.services_for(db, activity) as services:
        column = services.own_column(activity.columns_url, exam.name, maximum)
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        activity.column_url = column.id
        linking.ask_for_work(activity)
    exchange.start(db, jobs, activity_id, wait=True)
    return redirect(request, page_for(activity))


@router.post("/activities/{activity_id}/choices")
def choose(
    request: Request, db: Db, caller: SignedIn, activity_id: Id, chosen: Annotated[Choices, Form()]
) -> Response:
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        activity.choices = chosen.model_dump(mode="json", exclude_defaults=True)
    return redirect(request, page_for(activity))


@router.post("/activities/{activity_id}/send")
def send(
    request: Request,
    db: Db,
    jobs: JobQueue,
    caller: SignedIn,
    activity_id: Id,
    shown: Annotated[str, Form()],
    overwrite: Annotated[list[Id], Form(default_factory=list)],
    overwrite_all: Annotated[bool, Form()] = False,
) -> Response:
    with writing(db):
        exam, activity = linking.linked_for(db, caller, activity_id)
        passback.send(db, caller, exam, activity, shown, "all" if overwrite_all else set(overwrite))
    exchange.start(db, jobs, activity_id)
    return redirect(request, page_for(activity))


@router.post("/activities/{activity_id}/stop")
def stop(request: Request, db: Db, jobs: JobQueue, caller: SignedIn, activity_id: Id) -> Response:
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        passback.stop(db, activity)
    exchange.start(db, jobs, activity_id)
    return redirect(request, page_for(activity))
