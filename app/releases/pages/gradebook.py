"""Uploading a gradebook export, previewing what goes into it, and downloading it."""

from typing import Annotated

from fastapi import Form, Query, Request, Response, UploadFile
from pydantic import BaseModel

from app.accounts.auth import SignedIn
from app.db import stop_reading, writing
from app.exams.service import exam_for
from app.formats.gradebooks import Gradebook, read_gradebook
from app.formats.limits import MAX_FILE_BYTES
from app.marks.exam_marks import MissingPoints
from app.releases import gradebooks
from app.releases.editions import LIVE, Which, edition_for, note_taken
from app.releases.received import contents
from app.releases.service import releases_for
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, redirect, render
from app.web.paging import PageNumber, page_of

router = page_router()


class Chosen(BaseModel):
    item: int | None = None
    """Its position, since a browser changes the line breaks in a name."""
    release: Which = LIVE
    include: gradebooks.Include = "total"
    missing_points: MissingPoints = "withhold"
    page: PageNumber = 1
    digest: str = ""

    def key_in(self, gradebook: Gradebook) -> str | None:
        return next((one.key for at, one in enumerate(gradebook.items) if at == self.item), None)


@router.get("/exams/{exam_id}/gradebook")
def upload_form(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    release: Annotated[Which, Query()] = LIVE,
) -> Response:
    exam = exam_for(db, caller, exam_id)
    return render(
        request, "releases/new_gradebook.html", exam=exam, which=release, most_bytes=MAX_FILE_BYTES
    )


@router.post("/exams/{exam_id}/gradebook")
def receive(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    file: UploadFile,
    release: Annotated[Which, Form()] = LIVE,
) -> Response:
    exam_for(db, caller, exam_id)
    stop_reading(db)
    read_gradebook(data := contents(file.file))
    with writing(db):
        kept = gradebooks.keep_file(db, caller, exam_for(db, caller, exam_id), data)
    return redirect(request, f"/gradebooks/{kept.id}?release={release}")


@router.get("/gradebooks/{file_id}")
def preview(
    request: Request, db: Db, caller: SignedIn, file_id: Id, chosen: Annotated[Chosen, Query()]
) -> Response:
    exam, kept = gradebooks.file_for(db, caller, file_id)
    edition, filled = edition_for(db, caller, exam, chosen.release, "viewed"), None
    gradebook = read_gradebook(kept.data)
    if item := chosen.key_in(gradebook):
        filled = gradebooks.fill_gradebook(
            db, edition, gradebook, item, chosen.include, chosen.missing_points
        )
    return render(
        request,
        "releases/gradebook.html",
        exam=exam,
        file_id=file_id,
        edition=edition,
        releases=releases_for(db, caller, exam),
        gradebook=gradebook,
        chosen=chosen,
        filled=filled,
        page=page_of(len(filled.file.preview.changes) if filled else 0, chosen.page),
    )


@router.get("/gradebooks/{file_id}/filled")
def download(db: Db, caller: SignedIn, file_id: Id, chosen: Annotated[Chosen, Query()]) -> Response:
    exam, kept = gradebooks.file_for(db, caller, file_id)
    edition, book = (
        edition_for(db, caller, exam, chosen.release, "exported"),
        read_gradebook(kept.data),
    )
    file = gradebooks.fill_gradebook(
        db, edition, book, chosen.key_in(book), chosen.include, chosen.missing_points
    ).as_previewed(chosen.digest)
    note_taken(db, caller, edition, "a gradebook file", polled=False)
    return Response(file.data, headers={**attachment(file.name), "Content-Type": file.media_type})


@router.post("/gradebooks/{file_id}/discard")
def discard(request: Request, db: Db, caller: SignedIn, file_id: Id) -> Response:
    with writing(db):
        exam, kept = gradebooks.file_for(db, caller, file_id)
        db.delete(kept)
    return redirect(request, f"/exams/{exam.id}/results", "The gradebook file was discarded.")
