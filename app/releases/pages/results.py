"""The results table and its downloads."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from app.accounts.auth import SignedIn
from app.audits.findings import best, findings_for
from app.marks.exam_marks import MissingPoints
from app.releases.editions import (
    LIVE,
    Which,
    edition_for,
    edition_to_export,
    exam_with,
    latest_release,
    note_taken,
    verdict_for,
)
from app.releases.exports import Format, described, export, table_at
from app.releases.lines import student_lines
from app.releases.sifting import Sieve, sifted
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, render
from app.web.paging import PageNumber, page_of

router = page_router()


@router.get("/exams/{exam_id}/results")
def results(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    q: Annotated[str, Query(max_length=200)] = "",
    show: Annotated[str, Query(pattern=r"^(|no-total|machine|grade-[0-9]{1,3})$")] = "",
    sort: Annotated[str, Query(pattern=r"^(|-?(name|total|grade|[0-9]{1,18}))$")] = "",
    page: PageNumber = 1,
    release: Annotated[Which, Query()] = LIVE,
    missing_points: MissingPoints = "withhold",
) -> Response:
    exam = exam_with(db, caller, exam_id, release)
    edition = edition_for(db, caller, exam, release, "viewed")
    sieve = Sieve(q, show, sort)
    listed = sifted(db, edition, sieve, edition.marks.has_total(missing_points))
    shown = page_of(len(listed), page)
    return render(
        request,
        "releases/results.html",
        exam=exam,
        edition=edition,
        verdict=verdict_for(db, caller, edition),
        latest=latest_release(db, exam),
        lines=list(student_lines(db, edition, listed[shown.positions].tolist(), missing_points)),
        findings=[] if edition.release else best(findings_for(db, caller, exam, edition.marks)),
        missing_points=missing_points,
        page=shown,
        sieve=sieve,
        count=len(listed),
    )


@router.get("/exams/{exam_id}/marks.{format}")
@router.get("/exams/{exam_id}/totals.{format}")
def download(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    format: Format,
    release: Annotated[Which, Query()] = LIVE,
    missing_points: MissingPoints = "withhold",
) -> Response:
    edition = edition_to_export(db, caller, exam_id, release)
    table = table_at(request.url.path)
    file = export(db, caller, edition, table, format, missing_points)
    note_taken(db, caller, edition, described(table, format), polled=False)
    return StreamingResponse(file.chunks, headers=attachment(file.name), media_type=file.media_type)
