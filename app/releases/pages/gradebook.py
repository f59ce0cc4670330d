"""Uploading a gradebook export, previewing what goes into it, and downloading it."""

from typing import Annotated, Any

from fastapi import Form, Query, Request, Response, UploadFile

from app.accounts.auth import SignedIn
from app.db import stop_reading, writing
from app.exams.service import exam_for
from app.formats.errors import Ambiguous
from app.formats.gradebooks import Gradebook, Item, read_gradebook
from app.formats.limits import MAX_FILE_BYTES
from app.releases import gradebooks
from app.releases.editions import LIVE, Which, edition_for, note_taken, verdict_for
from app.releases.received import contents
from app.releases.service import releases_for
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, redirect, render
from app.web.paging import PageNumber, page_of

router = page_router()


class Chosen(gradebooks.Choices):
    item: int | None = None
    """Its position, since a browser changes the line breaks in a name."""
    page: PageNumber = 1
    shown: str = ""
    """The stamp of the unreleased marks that were previewed."""

    def item_in(self, gradebook: Gradebook) -> Item | None:
        return next((one for at, one in enumerate(gradebook.items) if at == self.item), None)


def _read(data: bytes, code_page: str | None) -> Gradebook | Ambiguous:
    try:
        return read_gradebook(data, code_page=code_page)
    except Ambiguous as doubt:
        if doubt.parameter != "code_page":
            raise
        return doubt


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
    data = contents(file.file)
    # The preview asks for the file's language. Any other fault ends it here.
    _read(data, None)
    with writing(db):
        kept = gradebooks.keep_file(db, caller, exam_for(db, caller, exam_id), data)
    return redirect(request, f"/gradebooks/{kept.id}?release={release}")


@router.get("/gradebooks/{file_id}")
def preview(
    request: Request, db: Db, caller: SignedIn, file_id: Id, chosen: Annotated[Chosen, Query()]
) -> Response:
    exam, kept = gradebooks.file_for(db, caller, file_id)
    edition, filled = edition_for(db, caller, exam, chosen.release, "viewed"), None
    gradebook = _read(kept.data, chosen.code_page)
    if isinstance(gradebook, Ambiguous):
        asked: dict[str, Any] = {
            "exam": exam,
            "file_id": file_id,
            "chosen": chosen,
            "doubt": gradebook,
        }
        return render(request, "releases/gradebook_language.html", **asked)
    if item := chosen.item_in(gradebook):
        filled = gradebooks.fill_gradebook(db, edition, gradebook, item, chosen)
    return render(
        request,
        "releases/gradebook.html",
        exam=exam,
        file_id=file_id,
        edition=edition,
        verdict=verdict_for(db, caller, edition),
        releases=releases_for(db, caller, exam),
        gradebook=gradebook,
        chosen=chosen,
        filled=filled,
        page=page_of(len(filled.file.preview.changes) if filled else 0, chosen.page),
    )


@router.get("/gradebooks/{file_id}/filled")
def download(
    request: Request, db: Db, caller: SignedIn, file_id: Id, chosen: Annotated[Chosen, Query()]
) -> Response:
    """As the form has it, whether or not those choices were previewed."""
    exam, kept = gradebooks.file_for(db, caller, file_id)
    edition = edition_for(db, caller, exam, chosen.release, "exported")
    if edition.release is None and chosen.shown not in ("", edition.stamp):
        raise gradebooks.marks_have_changed()
    book = read_gradebook(kept.data, code_page=chosen.code_page)
    item = chosen.item_in(book) or book.item(None)
    filled = gradebooks.fill_gradebook(db, edition, book, item, chosen)
    if filled.doubt:
        everyone = request.url.remove_query_params("rows")
        return redirect(request, f"/gradebooks/{file_id}?{everyone.query}")
    file = filled.download()
    note_taken(db, caller, edition, "a gradebook file", polled=False)
    return Response(file.data, headers={**attachment(file.name), "Content-Type": file.media_type})


@router.post("/gradebooks/{file_id}/discard")
def discard(request: Request, db: Db, caller: SignedIn, file_id: Id) -> Response:
    with writing(db):
        exam, kept = gradebooks.file_for(db, caller, file_id)
        db.delete(kept)
    return redirect(request, f"/exams/{exam.id}/results", "The gradebook file was discarded.")
