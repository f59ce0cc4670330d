"""The record of an exam, and of a course."""

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.accounts.auth import SignedIn
from app.accounts.courses import course_for
from app.accounts.permissions import Can
from app.exams.service import exam_for, exams_of
from app.formats.spreadsheets import CSV_MEDIA_TYPE
from app.marks.blindness import is_blind
from app.marks.reading import marks_for
from app.record.service import events_csv
from app.team import provenance
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, render
from app.web.paging import PageNumber, page_of

router = page_router()


@router.get("/exams/{exam_id}/record")
def exam_record(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id)
    extract = provenance.events_of(db, caller, exam)
    shown = page_of(extract.count(db), page)
    return render(
        request,
        "record/exam.html",
        exam=exam,
        events=list(extract.events(db, shown.positions)),
        blind=is_blind(db, caller, exam),
        page=shown,
    )


@router.get("/exams/{exam_id}/record/marks")
def marks_record(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id)
    marks = marks_for(db, caller, exam)
    shown = page_of(provenance.mark_count(marks), page)
    given = list(provenance.given_marks(db, marks, shown.positions))
    return render(request, "record/marks.html", exam=exam, marks=given, page=shown)


@router.get("/exams/{exam_id}/record/{table}.csv")
def exam_record_file(db: Db, caller: SignedIn, exam_id: Id, table: provenance.Table) -> Response:
    exam = exam_for(db, caller, exam_id)
    chunks = provenance.record_csv(db, caller, exam, table, polled=False)
    name = f"{exam.name}, record of {table}.csv"
    return StreamingResponse(chunks, media_type=CSV_MEDIA_TYPE, headers=attachment(name))


@router.get("/courses/{course_id}/record")
def course_record(
    request: Request, db: Db, caller: SignedIn, course_id: Id, page: PageNumber = 1
) -> Response:
    course, extract = (
        course_for(db, caller, course_id, Can.MANAGE_COURSE),
        provenance.course_events(db, caller, course_id),
    )
    shown = page_of(extract.count(db), page)
    return render(
        request,
        "record/course.html",
        course=course,
        events=list(extract.events(db, shown.positions)),
        exam_names={exam.id: exam.name for exam in exams_of(db, caller)},
        page=shown,
    )


@router.get("/courses/{course_id}/record.csv")
def course_record_file(db: Db, caller: SignedIn, course_id: Id) -> Response:
    course = course_for(db, caller, course_id, Can.MANAGE_COURSE)
    chunks = events_csv(
        provenance.course_events(db, caller, course.id).events(db), {course.id: course.name}
    )
    name = f"{course.name}, record.csv"
    return StreamingResponse(chunks, media_type=CSV_MEDIA_TYPE, headers=attachment(name))
