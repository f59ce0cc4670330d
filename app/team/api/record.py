"""The record of an exam, and of a course, over REST."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.courses import course_for
from app.accounts.permissions import Can
from app.exams.service import exam_for
from app.formats.spreadsheets import CSV_MEDIA_TYPE
from app.marks.models import Kind
from app.marks.reading import marks_for
from app.record.models import Action, Event
from app.record.service import events_csv, note_export
from app.releases.api.filters import WhichResponses
from app.releases.api.marks import SourceName
from app.team import provenance
from app.web.context import Db
from app.web.fields import Id, Listing, Points
from app.web.paging import NewestFirst

router = APIRouter(tags=["record"])

CSV: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
}


class EventOut(BaseModel):
    id: Id
    at: datetime
    who: str
    action: Action
    detail: str
    exam: Id | None

    @classmethod
    def of(cls, event: Event) -> "EventOut":
        return cls(**vars(event), exam=event.exam_id)


class GivenMarkOut(BaseModel):
    id: Id = Field(description="The response's.")
    student: str
    prompt: str = Field(description="The prompt's name.")
    points: Points | None
    source: SourceName
    confirmed: bool
    apart: bool
    given_by: str | None = Field(description="An email address, or in words what gave the mark.")
    learnt_from: int | None = Field(description="How many grades the model was fitted on.")
    grade: Id | None = Field(description="The grade behind a `human` or `twin` mark.")
    purpose: Kind | None
    at: datetime | None


@router.get("/exams/{exam_id}/record")
def exam_events(db: Db, caller: TokenHolder, exam_id: Id, pages: NewestFirst) -> Listing[EventOut]:
    """Uploads, exports, releases, audits and changes of scale, rule and role, newest first.

    Reading a listing or a spreadsheet is one event an hour, and a 304 is none.
    """
    extract = provenance.events_of(db, caller, exam_for(db, caller, exam_id))
    return pages.listing(db, extract.matching(), Event.id, EventOut.of)


@router.get("/exams/{exam_id}/record/marks")
def list_given_marks(
    request: Request,
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    only: WhichResponses,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    start: Annotated[int, Query(ge=0, le=10**9, description="Set by `next`.")] = 0,
) -> Listing[GivenMarkOut]:
    """Who or what gave each mark that stands."""
    exam, end = exam_for(db, caller, exam_id), start + limit
    marks = marks_for(db, caller, exam, "exported")
    marks = marks.of_responses(only.among(exam, marks))
    items = [
        GivenMarkOut.model_validate(vars(one) | {"source": one.source.name.lower()})
        for one in provenance.given_marks(db, marks, range(start, end))
    ]
    note_export(db, caller, exam, "the record of marks, over REST", polled=True)
    following = str(request.url.include_query_params(start=end))
    return Listing(items=items, next=following if end < provenance.mark_count(marks) else None)


@router.get("/exams/{exam_id}/record/{table}.csv", **CSV)
def export_exam_record(
    db: Db, caller: TokenHolder, exam_id: Id, table: provenance.Table
) -> Response:
    """A part of the exam's record as a CSV file. `grades` has undos and second marks too."""
    chunks = provenance.record_csv(db, caller, exam_for(db, caller, exam_id), table, polled=True)
    return StreamingResponse(chunks, media_type=CSV_MEDIA_TYPE)


@router.get("/courses/{course_id}/record")
def course_events(
    db: Db, caller: TokenHolder, course_id: Id, pages: NewestFirst
) -> Listing[EventOut]:
    """What was done in the course and in all its exams, deleted ones too, newest first."""
    extract = provenance.course_events(
        db, caller, course_for(db, caller, course_id, Can.MANAGE_COURSE).id
    )
    return pages.listing(db, extract.matching(), Event.id, EventOut.of)


@router.get("/courses/{course_id}/record.csv", **CSV)
def export_course_record(db: Db, caller: TokenHolder, course_id: Id) -> Response:
    """The course's record as a CSV file."""
    course = course_for(db, caller, course_id, Can.MANAGE_COURSE)
    chunks = events_csv(
        provenance.course_events(db, caller, course.id).events(db), {course.id: course.name}
    )
    return StreamingResponse(chunks, media_type=CSV_MEDIA_TYPE)
