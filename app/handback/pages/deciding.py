"""The inbox, the follow-up queue, and the release of what was decided in them."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from jinja2 import pass_context
from jinja2.runtime import Context
from sqlalchemy.orm import Session, object_session

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import patiently, writing
from app.exams.models import Exam
from app.exams.service import exam_for
from app.handback.follow_up import FollowUp, upheld_in
from app.handback.inbox import Inbox
from app.handback.models import RegradeRequest
from app.handback.replies import remove_reply, saved_replies
from app.handback.requests import all_requests, cases_of, count_of, requests_for
from app.marks.blindness import is_blind
from app.marks.models import Grade
from app.queues.pages.card import add_queue_pages
from app.releases.amending import amendment_for, release_decisions
from app.releases.changes import with_students
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render, templates
from app.web.paging import PageNumber, page_of

CHANGES_SHOWN = 200

router = page_router()


@pass_context
def _open_requests(context: Context, exam: Exam) -> int:
    """Nobody is mailed about a request, so its exam's pages count it, except to auditors."""
    db = object_session(exam)
    if db is None or not (count := count_of(db, all_requests(exam), "open")):
        return 0
    return 0 if is_blind(db, context["me"], exam) else count


templates.globals["open_requests"] = _open_requests


def _has_upheld(db: Session, exam: Exam) -> bool:
    return db.scalar(upheld_in(exam.id).limit(1)) is not None


def _describe_inbox(inbox: Inbox, _last: Grade | None) -> dict[str, Any]:
    return {
        "waiting": len(inbox.asked),
        "saved_replies": saved_replies(inbox.db, inbox.exam),
        "has_upheld": _has_upheld(inbox.db, inbox.exam),
    }


add_queue_pages(
    router,
    "/exams/{id}/inbox",
    Inbox,
    "handback/inbox.html",
    _describe_inbox,
    lambda inbox, verdict, form: inbox.decide(verdict, form.reply, keep_reply=form.keep_reply),
)
add_queue_pages(
    router,
    "/exams/{id}/follow-up",
    FollowUp,
    "handback/follow_up.html",
    lambda _queue, _last: {},
    lambda queue, verdict, _form: queue.decide(verdict),
)


@router.post("/exams/{exam_id}/replies/{reply_id}/remove")
def remove_saved_reply(db: Db, caller: SignedIn, exam_id: Id, reply_id: Id) -> Response:
    with writing(db):
        remove_reply(db, exam_for(db, caller, exam_id, Can.GRADE), reply_id)
    return Response()


def requests_in_brief(db: Session, caller: Caller, exam: Exam) -> dict[str, Any]:
    """What `handback/_requests.html` shows."""
    requests, amendment = requests_for(db, caller, exam), amendment_for(db, caller, exam)
    return {
        "waiting": count_of(db, requests, "open"),
        "answered": count_of(db, requests, "answered"),
        "has_upheld": _has_upheld(db, exam),
        "amendment": amendment,
        "changes": with_students(db, amendment.changes[:CHANGES_SHOWN]) if amendment else [],
    }


@router.get("/exams/{exam_id}/requests")
def requests_page(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id)
    newest_first = requests_for(db, caller, exam).order_by(RegradeRequest.id.desc())
    shown = page_of(len(db.scalars(newest_first.with_only_columns(RegradeRequest.id)).all()), page)
    some = db.scalars(newest_first.slice(shown.positions.start, shown.positions.stop)).all()
    return render(
        request, "handback/requests.html", exam=exam, cases=cases_of(db, some), page=shown
    )


@router.post("/exams/{exam_id}/decisions/release")
def release(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, shown: Annotated[str, Form()]
) -> Response:
    made = patiently(
        db, lambda: release_decisions(db, caller, exam_for(db, caller, exam_id, Can.RELEASE), shown)
    )
    notice = f"The decisions went out as release {made.number}. Update your gradebook too."
    return redirect(request, f"/exams/{exam_id}/hand-back", notice)
