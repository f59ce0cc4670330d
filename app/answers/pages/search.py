"""Searching an exam's answers, and marking what is found."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.answers.pages.forms import parse_pick, summary
from app.answers.picks import Pick, mark_picks
from app.answers.search import Filters, search
from app.db import writing
from app.errors import Invalid
from app.exams.service import exam_for, prompts_of
from app.grading import grades
from app.grading.pages.undoing import undone_in_words
from app.marks.blindness import reveal
from app.scoring.arrays import Source
from app.web.context import Db
from app.web.fields import Id, Points
from app.web.pages import page_router, render
from app.web.paging import page_of

PAGE_SIZE = 50

router = page_router()


class Asked(BaseModel):
    prompt: Id | None = None
    q: str = Field(default="", max_length=500)
    level: Points | None = None
    item: int | None = None
    source: Literal["human", "twin", "rule", "key", "model", "external", "none"] | None = None
    confidence: float | None = Field(default=None, gt=0, le=1)
    flagged: bool = False
    distinct: bool = False
    names: bool = False
    page: int = Field(default=1, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in fields.items() if value != ""}

    @property
    def filters(self) -> Filters:
        source = Source[self.source.upper()] if self.source else None
        return Filters(
            self.prompt,
            self.q,
            self.level,
            source,
            self.confidence,
            self.flagged,
            self.distinct,
            self.item,
        )


Search = Annotated[Asked, Query()]


def _show(
    request: Request,
    db: Db,
    caller: Caller,
    exam_id: int,
    asked: Asked,
    remark: str = "",
    grade_id: int | None = None,
) -> Response:
    exam = exam_for(db, caller, exam_id)
    found = search(db, caller, exam, asked.filters)
    page = page_of(len(found), asked.page, PAGE_SIZE)
    hits = found.hits(db, page.positions)
    return render(
        request,
        "answers/search.html",
        exam=exam,
        prompts=prompts_of(db, exam),
        asked=asked,
        sources=list(Source),
        all_points=sorted({one.points for part, _ in found.parts for one in part.sheet.scale}),
        total=len(found),
        page=page,
        hits=hits,
        rubric=found.parts[0][0].sheet.rubric if len(found.parts) == 1 else None,
        remark=remark,
        grade_id=grade_id,
    )


def _pick(row: str, points: str, item: int | None, apart: bool) -> Pick:
    """A rubric's row comes with its ticks, of which `item` adds one, or with a minus takes one."""
    pick = parse_pick(row if item else f"{row.partition('=')[0]}={points}", apart=apart)
    if item and isinstance(pick.mark, frozenset):
        return pick._replace(mark=pick.mark | {item} if item > 0 else pick.mark - {-item})
    return pick


@router.get("/exams/{exam_id}/answers")
def answers(request: Request, db: Db, caller: SignedIn, exam_id: Id, asked: Search) -> Response:
    return _show(request, db, caller, exam_id, asked)


@router.post("/exams/{exam_id}/answers")
def mark_found(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    asked: Search,
    ticked: Annotated[list[str], Form(default_factory=list, max_length=PAGE_SIZE)],
    points: Annotated[str, Form()] = "",
    item: Annotated[int | None, Form()] = None,
    mark: Annotated[str, Form()] = "",
    apart: Annotated[bool, Form()] = False,
    undo: Annotated[Id | None, Form()] = None,
) -> Response:
    """One row's `mark`, `points` or an `item` for the `ticked` rows, or a grade to `undo`."""
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.GRADE)
        reveal(db, caller, exam)
        if undo:
            remark, grade_id = undone_in_words(grades.undo(db, caller, exam, undo)), None
        elif mark or (ticked and (points or item)):
            picks = (
                [parse_pick(mark, apart=apart)]
                if mark
                else [_pick(row, points, item, apart) for row in ticked]
            )
            outcome = mark_picks(db, caller, exam, picks)
            remark, grade_id = summary(outcome), outcome.grade_id
        else:
            raise Invalid("Tick the answers to mark, and choose their points.")
    return _show(request, db, caller, exam_id, asked, remark, grade_id)
