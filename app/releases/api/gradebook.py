"""Gradebook files over REST. The export that is sent is not stored."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, Field

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.formats.gradebooks import read_gradebook
from app.releases.editions import Edition, edition_to_export, note_taken
from app.releases.gradebooks import Choices, FilledGradebook, fill_gradebook, marks_have_changed
from app.releases.received import contents
from app.releases.scaling import Sum
from app.web.context import Db
from app.web.fields import Id, Total
from app.web.pages import attachment

router = APIRouter(tags=["marks"])


class GradebookIn(Choices):
    file: UploadFile
    item: str | None = Field(default=None, description="Its header. A refusal lists the choices.")
    sheet: str | None = None
    digest: str | None = Field(default=None, description="A preview's: refuse any other file.")


GradebookForm = Annotated[GradebookIn, Form(media_type="multipart/form-data")]


class EntryOut(BaseModel):
    student: str
    matched_on: str
    old: str
    new: Total
    changed: bool


class TermOut(BaseModel):
    prompt: str
    mark: Total
    top: Total
    points: Total


class SumOut(BaseModel):
    """value = total x `item_max` / out_of, or the total where either is null."""

    student: str
    prompts: list[TermOut]
    other_points: Total
    total: Total
    out_of: Total | None
    value: Total

    @classmethod
    def of(cls, worked: Sum) -> "SumOut":
        terms = [
            TermOut(prompt=t.name, mark=t.mark, top=t.top, points=t.points) for t in worked.terms
        ]
        own = {"student": worked.line.student.key, "prompts": terms, "other_points": worked.other}
        return cls.model_validate(vars(worked) | own)


class GradebookPreviewOut(BaseModel):
    """Only the students in `written` get a row. Everyone else's entry stays as it is."""

    written: list[EntryOut]
    item_max: Total | None
    example: SumOut | None
    notes: list[str] = Field(description="The maxima that were assumed.")
    above_maximum: list[str]
    feedback_left_out: bool = Field(description="Moodle's export must include its feedback.")
    feedback_retyped: list[str] = Field(
        description="Their feedback in Moodle would lose its links and formatting: see `rows`."
    )
    unchecked: int = Field(description="Written students with a machine mark that is unaudited.")
    excused: list[str]
    missing_mark: list[str]
    missing_auto_points: list[str] = Field(description="Or answers, or points from elsewhere.")
    not_in_gradebook: list[str]
    ambiguous: list[str]
    rewritten: list[str] = Field(description="The worksheet has other text than was marked.")
    not_in_exam: list[str] = Field(description="By their names in the gradebook.")
    digest: str


@router.post("/exams/{exam_id}/gradebook/preview")
def preview_gradebook(
    db: Db, caller: TokenHolder, exam_id: Id, form: GradebookForm
) -> GradebookPreviewOut:
    """What a gradebook file would hold: old against new values, and who is left out and why."""
    edition, filled = _fill(db, caller, exam_id, form)
    note_taken(db, caller, edition, "a gradebook’s preview over REST", polled=True)
    preview = filled.file.preview
    return GradebookPreviewOut(
        written=[
            EntryOut(
                student=one.student.key,
                matched_on=one.matched_on,
                old=one.old,
                new=one.new,
                changed=one.is_changed,
            )
            for one in preview.changes
        ],
        above_maximum=[change.student.key for change in preview.above_maximum],
        item_max=filled.scaling.item_max,
        example=SumOut.of(filled.example) if filled.example else None,
        notes=filled.scaling.notes,
        feedback_left_out=preview.feedback_left_out,
        feedback_retyped=[student.key for student in preview.feedback_retyped],
        unchecked=filled.unchecked,
        excused=[student.key for student in preview.excused],
        missing_mark=[student.key for student in preview.missing_mark],
        missing_auto_points=[student.key for student in filled.lacking_points],
        not_in_gradebook=[student.key for student in preview.not_in_gradebook],
        ambiguous=[student.key for student in preview.ambiguous],
        rewritten=[student.key for student in preview.rewritten],
        not_in_exam=[member.name for member in preview.not_in_exam],
        digest=filled.digest,
    )


@router.post("/exams/{exam_id}/gradebook", response_class=Response)
def download_gradebook(db: Db, caller: TokenHolder, exam_id: Id, form: GradebookForm) -> Response:
    """Fill in a gradebook export from Canvas, Moodle, Blackboard or Brightspace, for importing
    there.

    The defaults are the page's. With a preview's `digest`, it gives 409 if the file would differ.
    """
    edition, filled = _fill(db, caller, exam_id, form)
    if form.digest not in (None, filled.digest):
        raise marks_have_changed()
    file = filled.download()
    note_taken(db, caller, edition, "a gradebook file over REST", polled=False)
    return Response(file.data, headers={**attachment(file.name), "Content-Type": file.media_type})


def _fill(
    db: Db, caller: Caller, exam_id: int, form: GradebookIn
) -> tuple[Edition, FilledGradebook]:
    edition = edition_to_export(db, caller, exam_id, form.release)
    gradebook = read_gradebook(contents(form.file.file), form.sheet, form.code_page)
    return edition, fill_gradebook(db, edition, gradebook, gradebook.item(form.item), form)
