"""An owner's pages for an activity: its exam, and who is who on its roster."""

from typing import Annotated

from fastapi import Form, Request, Response
from pydantic import Field
from sqlalchemy.orm import Session, object_session

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.errors import NotFound
from app.exams.models import Exam
from app.exams.service import exam_for
from app.lti import exchange, linking, roster
from app.lti.models import Activity
from app.web.context import Db, JobQueue
from app.web.fields import Id
from app.web.pages import page_router, redirect, render, templates
from app.web.paging import PageNumber, page_of

UNMATCHED_PER_PAGE = 20
Pair = Annotated[str, Field(pattern="^([0-9]{1,18}:[0-9]{1,18})?$")]
"""A student's id and a learner's, or nothing."""

router = page_router()


def _is_in_lms(exam: Exam) -> bool:
    db = object_session(exam)
    return bool(db and linking.activities_of(db, exam))


templates.globals["is_in_lms"] = _is_in_lms


def chosen_activity(
    db: Session, caller: Caller, exam_id: int, activity_id: int | None
) -> tuple[Exam, list[Activity], Activity | None]:
    """The exam, all its activities, and the one to show."""
    exam = exam_for(db, caller, exam_id, Can.RELEASE)
    activities = linking.activities_of(db, exam)
    shown = next((one for one in activities if activity_id in (None, one.id)), None)
    if activity_id and not shown:
        raise NotFound("activity")
    return exam, activities, shown


def page_for(activity: Activity, part: str = "") -> str:
    return f"/exams/{activity.exam_id}/lms{part}?activity={activity.id}"


@router.get("/activities/{activity_id}")
def activity_page(request: Request, db: Db, caller: SignedIn, activity_id: Id) -> Response:
    activity = linking.activity_for(db, caller, activity_id)
    exams = linking.exams_in(db, activity.lms_course)
    return render(request, "lti/activity.html", activity=activity, exams=exams)


@router.post("/activities/{activity_id}/exam")
def choose_exam(
    request: Request,
    db: Db,
    jobs: JobQueue,
    caller: SignedIn,
    activity_id: Id,
    exam: Annotated[Id | None, Form()] = None,
) -> Response:
    with writing(db):
        linking.choose_exam(db, caller, activity_id, exam)
    exchange.start(db, jobs, activity_id)
    if exam is None:
        return redirect(request, f"/activities/{activity_id}", "The activity opens no exam now.")
    return redirect(request, f"/exams/{exam}", "The activity now opens this exam.")


@router.post("/activities/{activity_id}/unlink-course")
def unlink_course(request: Request, db: Db, caller: SignedIn, activity_id: Id) -> Response:
    with writing(db):
        lms_course = linking.activity_for(db, caller, activity_id).lms_course
        linking.unlink_course(db, caller, lms_course)
    notice = "The course is unlinked. Its teachers stay members until you remove them."
    return redirect(request, f"/courses/{lms_course.course_id}", notice)


@router.get("/exams/{exam_id}/lms/roster")
def roster_page(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    activity: Id | None = None,
    page: PageNumber = 1,
) -> Response:
    exam, activities, shown = chosen_activity(db, caller, exam_id, activity)
    standing = roster.standing_of(db, shown) if shown else roster.Standing([], [], [])
    return render(
        request,
        "lti/roster.html",
        exam=exam,
        activities=activities,
        activity=shown,
        standing=standing,
        likely=roster.likely_pairs(standing.unmatched, standing.absent),
        page=page_of(len(standing.unmatched), page, UNMATCHED_PER_PAGE),
    )


@router.post("/activities/{activity_id}/read")
def read_again(
    request: Request,
    db: Db,
    jobs: JobQueue,
    caller: SignedIn,
    activity_id: Id,
    on_roster: Annotated[bool, Form()] = False,
) -> Response:
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        linking.ask_for_work(activity)
    exchange.start(db, jobs, activity_id, wait=True)
    return redirect(request, page_for(activity, "/roster" if on_roster else ""))


@router.post("/activities/{activity_id}/matches")
def settle(
    request: Request,
    db: Db,
    caller: SignedIn,
    activity_id: Id,
    pair: Annotated[list[Pair], Form(default_factory=list)],
) -> Response:
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        roster.settle(db, activity, [_ids_in(one) for one in pair if one])
    return redirect(request, page_for(activity, "/roster"), "The matches are saved.")


def _ids_in(pair: str) -> tuple[int, int]:
    student_id, _, learner_id = pair.partition(":")
    return int(student_id), int(learner_id)


@router.post("/activities/{activity_id}/unmatch")
def unmatch(
    request: Request, db: Db, caller: SignedIn, activity_id: Id, learner: Annotated[Id, Form()]
) -> Response:
    with writing(db):
        _, activity = linking.linked_for(db, caller, activity_id)
        roster.unmatch(db, activity, learner)
    return redirect(request, page_for(activity, "/roster"), "They are no longer matched.")
