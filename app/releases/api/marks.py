"""Marks and totals over REST, as listings and as files."""

from typing import Annotated, Literal, cast

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.exams.rubrics import NO_POINTS
from app.exams.service import exam_for
from app.marks.exam_marks import MissingPoints
from app.marks.totals import Gap
from app.releases.api.paging import NOT_MODIFIED, Paged, Window
from app.releases.editions import LIVE, Which, edition_for, note_taken
from app.releases.exports import Format, described, export, table_at
from app.releases.lines import AnswerLine, Checked, StudentLine, answer_lines, student_lines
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


class ScoreOut(BaseModel):
    id: Id
    student: str
    attempt: int = Field(description="From 1, among the student's attempts in this exam.")
    prompt: str = Field(description="The prompt's name.")
    text: str | None
    points: Points | None = Field(description="Null where the source is `none`.")
    source: SourceName
    confidence: float | None = Field(description="The machine's own estimate, for its marks.")
    checked: Checked
    confirmed: bool = Field(description="Whether a person chose it with a proposal in view.")
    apart: bool = Field(description="Whether the student was set apart from their twins.")
    items: list[Id] | None = Field(description="The rubric items ticked. Null for points alone.")
    adjustment: Points = Field(description="On top of the items' points, for this student alone.")
    feedback: str = Field(description="The level's, or which items were met and missed.")
    comment: str = Field(description="For this student alone.")

    @classmethod
    def of(cls, line: AnswerLine) -> "ScoreOut":
        source, outcome = cast(SourceName, line.source.name.lower()), line.outcome
        return cls(
            **{**vars(line), "source": source},
            items=outcome.ids if outcome else None,
            adjustment=outcome.adjustment if outcome else NO_POINTS,
        )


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
def list_scores(db: Db, pager: Paged, release: WhichRelease = LIVE) -> Listing[ScoreOut] | Response:
    """Every response's mark. Later pages show the marks as they were at the first."""

    def page(window: Window) -> Listing[ScoreOut]:
        lines = answer_lines(db, window.edition, np.array(window.positions, np.int64))
        return Listing(items=[ScoreOut.of(line) for line in lines], next=window.next)

    return pager.answer(release, lambda edition: len(edition.marks.table.response), page)


@router.get("/exams/{exam_id}/totals", response_model=Listing[TotalOut], responses=NOT_MODIFIED)
def list_totals(
    db: Db,
    pager: Paged,
    release: WhichRelease = LIVE,
    missing_points: IfPointsAreMissing = "withhold",
) -> Listing[TotalOut] | Response:
    """Every student's total and band. A missing mark is never counted as 0."""

    def page(window: Window) -> Listing[TotalOut]:
        counting = window.edition.marks.counting[window.positions].tolist()
        lines = student_lines(db, window.edition, counting, missing_points)
        return Listing(items=[TotalOut.of(line) for line in lines], next=window.next)

    return pager.answer(release, lambda edition: len(edition.marks.counting), page)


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
    edition = edition_for(db, caller, exam_for(db, caller, exam_id), release, "exported")
    table = table_at(request.url.path)
    name, media_type, chunks = export(db, caller, edition, table, format, missing_points)
    note_taken(db, caller, edition, f"{described(table, format)} over REST", polled=True)
    return StreamingResponse(chunks, headers=attachment(name), media_type=media_type)
