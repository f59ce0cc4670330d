"""Marks and totals over REST, as listings and as files."""

from typing import Annotated, Literal, Self, cast

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.errors import Gone, NotFound
from app.exams.rubrics import NO_POINTS
from app.exams.service import response_for
from app.marks.exam_marks import MissingPoints
from app.marks.totals import Gap
from app.releases.api.filters import WhichResponses, WhichStudents
from app.releases.api.paging import MAX_PAGE, NOT_MODIFIED, Paged, Window
from app.releases.editions import (
    LIVE,
    Edition,
    Which,
    edition_for,
    edition_to_export,
    note_taken,
)
from app.releases.exports import Format, described, export, table_at
from app.releases.feed import Cursor, changes_after
from app.releases.lines import AnswerLine, Checked, StudentLine, lines_of, student_lines
from app.scoring.arrays import Ints
from app.turns import CALLS
from app.web.context import Db
from app.web.fields import Id, Listing, Points, Total
from app.web.pages import attachment

router = APIRouter(tags=["marks"])

SourceName = Literal["human", "twin", "rule", "key", "model", "external", "none"]
WhichRelease = Annotated[Which, Query()]
IfPointsAreMissing = Annotated[
    MissingPoints,
    Query(description="`ignore` gives a total even so, with what is missing as 0."),
]


class MarkOut(BaseModel):
    id: Id
    student: str
    attempt: int = Field(description="From 1, among the student's attempts in this exam.")
    prompt: str = Field(description="The prompt's name.")
    prompt_id: Id
    text: str | None
    points: Points | None = Field(description="Null where the source is `none`.")
    source: SourceName
    checked: Checked
    confirmed: bool = Field(description="Whether a person chose it with a proposal in view.")
    apart: bool = Field(description="Whether the student was set apart from their twins.")
    items: list[Id] | None = Field(description="The rubric items ticked. Null for points alone.")
    adjustment: Points = Field(description="On top of the items' points, for this student alone.")
    feedback: str = Field(description="The level's, or which items were met and missed.")
    comment: str = Field(description="For this student alone.")

    @classmethod
    def of(cls, line: AnswerLine) -> Self:
        source, outcome = cast(SourceName, line.source.name.lower()), line.outcome
        return cls(
            **{**vars(line), "source": source},
            items=outcome.ids if outcome else None,
            adjustment=outcome.adjustment if outcome else NO_POINTS,
        )


class ScoreOut(MarkOut):
    confidence: float | None = Field(
        description="The machine's own estimate. For `external`, how often that system was right "
        "with that mark."
    )


class FeedOut(Listing[MarkOut]):
    removed: list[Id] = Field(
        description="Responses that were replaced or erased. You may never have had some of them."
    )
    cursor: str = Field(description="Store it with this page's changes, and send it as `after`.")


class TotalOut(BaseModel):
    id: Id
    student: str
    name: str
    attempt: int = Field(description="The one that counts: the best, once all are marked.")
    total: Total | None = Field(description="Null, like `band`, while something is `missing`.")
    band: str | None
    missing: Gap | None
    written_points: Total | None = Field(description="Weighted, for the prompts marked here.")
    other_points: Total = Field(description="Auto-marked, and from elsewhere.")
    checked: Checked
    feedback: str

    @classmethod
    def of(cls, line: StudentLine) -> "TotalOut":
        student = line.student
        who = {
            "id": student.id,
            "student": student.key,
            "name": student.name,
            "attempt": student.attempt,
        }
        points = {"written_points": line.written, "other_points": line.other}
        return cls.model_validate(vars(line) | who | points)


@router.get("/exams/{exam_id}/scores", response_model=Listing[ScoreOut], responses=NOT_MODIFIED)
def list_scores(
    db: Db, pager: Paged, only: WhichResponses, release: WhichRelease = LIVE
) -> Listing[ScoreOut] | Response:
    """Every response's mark.

    Later pages show the marks as they were at the first, for at least 6 hours while it is among the
    exam's 50 latest versions listed. The first page's `ETag` covers the whole list.
    """

    def page(window: Window) -> Listing[ScoreOut]:
        lines = lines_of(db, window.edition, window.rows)
        return Listing(items=[ScoreOut.of(line) for line in lines], next=window.next)

    return pager.answer(release, lambda edition: only.among(edition.exam, edition.marks), page)


@router.get("/responses/{response_id}")
def get_score(
    db: Db, caller: TokenHolder, response_id: Id, release: WhichRelease = LIVE
) -> ScoreOut:
    """One response and its mark. 410 once a later upload has replaced it."""
    exam, response = response_for(db, caller, response_id)
    edition = edition_for(db, caller, exam, release, "exported")
    if (line := next(lines_of(db, edition, np.array([response.id])), None)) is None:
        if edition.release:
            raise NotFound("answer in that release")
        raise Gone("A later upload replaced this response. Its student’s scores have the new one.")
    note_taken(db, caller, edition, "single marks over REST", polled=True)
    return ScoreOut.of(line)


@router.get("/exams/{exam_id}/feed")
def follow_changes(
    request: Request,
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    after: Annotated[
        str | None,
        Query(description="A `cursor`. Without one you get every mark."),
    ] = None,
    limit: Annotated[int, Query(ge=1, description=f"Cut down to {MAX_PAGE:,}.")] = 1000,
) -> FeedOut:
    """The live marks that have changed since a cursor, whatever changed them.

    Each comes as it is now, and may come again unchanged. `confidence` is left out, since it moves
    with every grade. A cursor never expires, and works for anyone who may read the exam. It gives
    410 only if it is another exam's, or newer than a restored backup: then start again.
    """
    start = None if after is None else Cursor.of(after)
    with CALLS.turn(db):
        found = changes_after(db, caller, exam_id, start, min(limit, MAX_PAGE))
        items = [MarkOut.of(line) for line in found.lines]
    following = request.url.include_query_params(after=str(found.cursor))
    return FeedOut(
        items=items,
        removed=found.removed,
        cursor=str(found.cursor),
        next=str(following) if found.has_more else None,
    )


@router.get("/exams/{exam_id}/totals", response_model=Listing[TotalOut], responses=NOT_MODIFIED)
def list_totals(
    db: Db,
    pager: Paged,
    only: WhichStudents,
    release: WhichRelease = LIVE,
    missing_points: IfPointsAreMissing = "withhold",
) -> Listing[TotalOut] | Response:
    """Every student's total and band. A missing mark is never counted as 0.

    It is paged and polled as `scores` is.
    """

    def counting(edition: Edition) -> Ints:
        marks = edition.marks
        return marks.counting[only.has_students(edition.exam, marks.cohort.ids[marks.counting])]

    def page(window: Window) -> Listing[TotalOut]:
        lines = student_lines(db, window.edition, window.rows.tolist(), missing_points)
        return Listing(items=[TotalOut.of(line) for line in lines], next=window.next)

    return pager.answer(release, counting, page)


@router.get("/exams/{exam_id}/marks.{format}", response_class=StreamingResponse)
@router.get("/exams/{exam_id}/totals.{format}", response_class=StreamingResponse)
def export_marks(
    request: Request,
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    format: Format,
    release: WhichRelease = LIVE,
    missing_points: IfPointsAreMissing = "withhold",
) -> Response:
    """A spreadsheet: `marks` has a row for each response, `totals` for each student."""
    edition = edition_to_export(db, caller, exam_id, release)
    table = table_at(request.url.path)
    name, media_type, chunks = export(db, caller, edition, table, format, missing_points)
    note_taken(db, caller, edition, f"{described(table, format)} over REST", polled=True)
    return StreamingResponse(chunks, headers=attachment(name), media_type=media_type)
