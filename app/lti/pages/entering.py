"""From a believed launch to a teacher's exam or a student's marks, in a window of our own."""

import hmac
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Form, Request, Response
from sqlalchemy.orm import Session

from app.accounts import administration, credentials, service
from app.accounts.access import Caller, courses_owned_by, has_whole_account, may
from app.accounts.auth import MaybeSignedIn, WholeAccount, start_launch
from app.accounts.models import User
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Forbidden
from app.exams.models import Student
from app.exams.service import lock_exam
from app.handback.auth import STUDENT_COOKIE, sign_in_student
from app.jobs import Jobs
from app.lti import exchange, launches, linking, roster, staff
from app.lti.launches import Visit
from app.lti.pages import state_cookie
from app.tables import now
from app.web.context import Db, JobQueue
from app.web.cookies import clear_cookie, read_cookie
from app.web.csrf import browser_secret
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

REREAD_AFTER = timedelta(minutes=1)
"""So often at most does a student whom we don't know have the roster read."""
NOT_YET = "There are no marks here yet. Come back when your teacher has handed them back."
NOT_FOUND = "No answers of yours were found here. If you handed some in, tell your teacher."

router = page_router()


def _visit(request: Request, db: Db, ticket: str) -> Visit:
    visit = launches.visit_with(db, ticket)
    own_state = launches.state_of(read_cookie(request, state_cookie(visit.state)))
    if visit.launch.link is None or not hmac.compare_digest(own_state, visit.state):
        raise Forbidden(f"This launch began in another browser. {launches.AGAIN}")
    return visit


OwnVisit = Annotated[Visit, Depends(_visit)]


@router.get("/lti/enter/{ticket}")
def enter(
    request: Request, db: Db, jobs: JobQueue, visit: OwnVisit, caller: MaybeSignedIn
) -> Response:
    person, lms_course = visit.launch.person, linking.lms_course_of(db, visit)
    if lms_course and person.staff_role is None:
        with writing(db):
            staff.follow_launch(db, lms_course, person, None)
    if person.is_learner:
        response = _as_student(request, db, jobs, visit)
    else:
        staff.require_staff(visit)
        if (user := staff.account_of(db, visit)) is None:
            is_taken = service.find_user(db, person.email) is not None
            return render(request, "lti/connect.html", visit=visit, is_taken=is_taken)
        if lms_course is None:
            linking.require_teacher(visit)
            is_proven = has_whole_account(caller, user)
            return render(
                request,
                "lti/link_course.html",
                visit=visit,
                title=linking.title_of(visit),
                courses=courses_owned_by(db, Caller.of(user)) if is_proven else [],
                could_sign_in=not is_proven and administration.has_own_way_in(db, user),
            )
        with writing(db):
            launches.spend(db, visit)
            staff.follow_launch(db, lms_course, person, user)
            activity = linking.activity_of(db, lms_course, visit)
            if exam := linking.exam_of(db, activity):
                path = f"/exams/{exam.id}"
            elif may(db, Caller.of(user), lms_course.course_id, Can.RELEASE):
                path = f"/activities/{activity.id}"
            else:
                path = "/"
            response = start_launch(request, db, caller, user, lms_course.course_id, path)
        if activity.due_at:
            exchange.start(db, jobs, activity.id)
    clear_cookie(request, response, state_cookie(visit.state))
    return response


def _as_student(request: Request, db: Session, jobs: Jobs, visit: Visit) -> Response:
    with writing(db):
        launches.spend(db, visit)
        # A teacher may have used this computer before.
        credentials.end_sign_in(db, browser_secret(request))

    student = _student_behind(db, jobs, visit)
    if isinstance(student, Student):
        return sign_in_student(request, db, student)
    response = render(request, "lti/no_marks.html", detail=student)
    clear_cookie(request, response, STUDENT_COOKIE)
    return response


def _student_behind(db: Session, jobs: Jobs, visit: Visit) -> Student | str:
    """Or why there is none."""
    person = visit.launch.person
    with writing(db):
        lms_course = linking.lms_course_of(db, visit)
        activity = lms_course and linking.activity_of(db, lms_course, visit)
    if not (activity and (exam := linking.exam_of(db, activity))):
        return NOT_YET
    if student := roster.student_of(db, activity, person):
        return student
    with writing(db):
        lock_exam(db, exam.id)
        if not (linking.lock_activity(db, activity.id) and activity.exam_id == exam.id):
            return NOT_YET
        roster.enrol(db, activity, person)
        if not activity.due_at and (
            not activity.read_at or activity.read_at < now() - REREAD_AFTER
        ):
            linking.ask_for_work(activity)
    if activity.due_at:
        exchange.start(db, jobs, activity.id, wait=True)
    return roster.student_of(db, activity, person) or NOT_FOUND


@router.post("/lti/enter/{ticket}/new-account")
def new_account(
    request: Request, db: Db, visit: OwnVisit, email: Annotated[str, Form()] = ""
) -> Response:
    with writing(db):
        staff.new_account(db, visit, email)
    return redirect(request, f"/lti/enter/{visit.ticket}")


@router.post("/lti/enter/{ticket}/connect")
def connect(request: Request, db: Db, visit: OwnVisit, caller: WholeAccount) -> Response:
    with writing(db):
        staff.connect(db, visit, db.get_one(User, caller.id))
    return redirect(request, f"/lti/enter/{visit.ticket}")


@router.post("/lti/enter/{ticket}/course")
def link_course(
    request: Request,
    db: Db,
    visit: OwnVisit,
    caller: MaybeSignedIn,
    course: Annotated[Id | None, Form()] = None,
) -> Response:
    with writing(db):
        if user := staff.account_of(db, visit):
            # Or a launch could link, and so open, any of the account's courses.
            if course and not has_whole_account(caller, user):
                raise Forbidden("To link a course that you have here, sign in to Markbound first.")
            linking.link_course(db, Caller.of(user), visit, course)
    return redirect(request, f"/lti/enter/{visit.ticket}")
