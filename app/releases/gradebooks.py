"""Fills a teacher's own gradebook export with an edition's totals."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field, field_validator
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import writing
from app.errors import Conflict, NotFound
from app.exams.models import Exam, Response
from app.exams.service import exam_for
from app.formats.errors import Ambiguous, Choice, listed
from app.formats.gradebooks import Excess, Filled, Gradebook, Item, Rows, StudentTotal, fill
from app.formats.numbers import format_points
from app.formats.options import CodePage
from app.marks.exam_marks import MissingPoints
from app.releases.editions import LIVE, Edition, Which
from app.releases.lines import student_lines
from app.releases.models import GradebookFile
from app.releases.scaling import Include, Scaling, Sum
from app.tables import now

FILE_LIFETIME = timedelta(days=1)

Maximum = Annotated[Decimal, Field(gt=0, le=10**6, decimal_places=6)]


class Choices(BaseModel):
    """What a teacher can say about how to fill an item."""

    release: Which = LIVE
    include: Include = Field(default="total", description="`written`: only what is marked here.")
    missing_points: MissingPoints = "withhold"
    item_max: Maximum | None = Field(
        default=None, description="By default the export's, or else the quiz's."
    )
    out_of: Maximum | None = Field(
        default=None,
        description="What a total is out of. By default, what the questions add up to.",
    )
    above_maximum: Excess | None = Field(default=None, description="Asked if any mark is.")
    rows: Rows = Field(
        default="all",
        description="Import the other two in place of `all`, so that no feedback is retyped.",
    )
    code_page: CodePage = None

    @field_validator("item_max", "out_of", "above_maximum", "code_page", mode="before")
    @classmethod
    def _empty_field_is_unset(cls, value: object) -> object:
        return None if value == "" else value


@dataclass(frozen=True)
class FilledGradebook:
    file: Filled
    lacking_points: list[StudentTotal]
    """Left out, since their total is unknown. They are not in the preview's `missing_mark`."""
    unchecked: int
    """How many of the students written have a machine mark that no audit speaks for."""
    scaling: Scaling
    example: Sum | None
    doubt: Ambiguous | None
    """What must be settled before the download."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.file.data).hexdigest()

    def download(self) -> Filled:
        if self.doubt:
            raise self.doubt
        if not self.file.preview.changes:
            raise Conflict("No student would get a mark from this file. The preview says why.")
        return self.file


def marks_have_changed() -> Conflict:
    return Conflict("The marks have changed since that preview. Look at it again first.")


def fill_gradebook(
    db: Session, edition: Edition, gradebook: Gradebook, item: Item, chosen: Choices
) -> FilledGradebook:
    counted = student_lines(db, edition, missing_points=chosen.missing_points)
    lines = {line.student.key: line for line in counted}
    scaling = Scaling(
        edition,
        [*lines.values()],
        chosen.include,
        item.points_possible,
        item_max=chosen.item_max,
        out_of=chosen.out_of,
    )
    texts = _texts(db, edition) if gradebook.system.answer_column else {}
    totals = [
        StudentTotal(
            key,
            one.student.name,
            one.student.identifiers,
            scaling.value(one),
            one.feedback,
            [text for mark in one.marks if mark and (text := texts.get(mark.response_id))],
        )
        for key, one in lines.items()
    ]
    item = item._replace(points_possible=scaling.item_max)
    filled = fill(gradebook, item, totals, chosen.above_maximum, chosen.rows)
    preview = filled.preview
    lacking = [one for one in preview.missing_mark if lines[one.key].missing != "marks"]
    preview.missing_mark = [
        one for one in preview.missing_mark if lines[one.key].missing == "marks"
    ]
    written = [lines[change.student.key] for change in preview.changes]
    # Neither full marks nor none would show much of the sum.
    between = (one for one in written if one.written and scaling.value(one) != scaling.item_max)
    example = next(between, written[0] if written else None)
    is_in_doubt = preview.above_maximum and chosen.above_maximum is None
    return FilledGradebook(
        filled,
        lacking_points=lacking,
        unchecked=sum(line.checked == "no" for line in written),
        scaling=scaling,
        example=scaling.worked(example) if example else None,
        doubt=_what_of_the_excess(gradebook, item, filled) if is_in_doubt else None,
    )


def _texts(db: Session, edition: Edition) -> dict[int, str | None]:
    own = Response.prompt_id.in_(edition.marks.prompt_ids)
    return dict(db.execute(select(Response.id, Response.text).where(own)).all())


def _what_of_the_excess(gradebook: Gradebook, item: Item, filled: Filled) -> Ambiguous:
    who = listed(change.student.key for change in filled.preview.above_maximum)
    most = format_points(item.points_possible or Decimal(0))
    refused = f": {gradebook.label} refuses that by default" if gradebook.system.is_bounded else ""
    return Ambiguous(
        f"{who} would get more than the item’s maximum of {most}. Check the item and what it is "
        "out of, or say what to write.",
        parameter="above_maximum",
        choices=[
            Choice("cap", f"Write {most}"),
            Choice("write", f"Write the higher mark{refused}"),
        ],
    )


def keep_file(db: Session, caller: Caller, exam: Exam, data: bytes) -> GradebookFile:
    """It holds other items' grades too, so a user has only one an exam, and not for long."""
    db.execute(delete(GradebookFile).filter_by(exam_id=exam.id, user_id=caller.id))
    kept = GradebookFile(exam_id=exam.id, user_id=caller.id, data=data)
    db.add(kept)
    db.flush()
    return kept


def expire_gradebooks(db: Session) -> None:
    with writing(db):
        db.execute(delete(GradebookFile).where(GradebookFile.created_at < now() - FILE_LIFETIME))


def file_for(db: Session, caller: Caller, file_id: int) -> tuple[Exam, GradebookFile]:
    mine = select(GradebookFile).where(GradebookFile.user_id == caller.id)
    kept = db.scalar(mine.where(GradebookFile.id == file_id))
    if kept is None:
        raise NotFound("gradebook")
    return exam_for(db, caller, kept.exam_id, thing="gradebook"), kept
