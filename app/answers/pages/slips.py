"""Listing and fixing possible slips."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.answers import slips
from app.answers.pages.forms import parse_pick, summary
from app.answers.picks import mark_picks
from app.db import writing
from app.exams.service import exam_for
from app.grading import grades
from app.grading.pages.undoing import undone_in_words
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, render
from app.web.paging import PageNumber, page_of

PAGE_SIZE = 20

router = page_router()


def _show(
    request: Request,
    db: Db,
    caller: Caller,
    exam_id: int,
    number: int,
    remark: str = "",
    grade_id: int | None = None,
    kept: tuple[int, int] | None = None,
) -> Response:
    exam = exam_for(db, caller, exam_id, Can.GRADE)
    found = slips.slips_of(db, caller, exam)
    page = page_of(len(found), number, PAGE_SIZE)
    return render(
        request,
        "answers/slips.html",
        exam=exam,
        total=len(found),
        page=page,
        slips=[found[position] for position in page.positions],
        remark=remark,
        grade_id=grade_id,
        kept=kept,
    )


@router.get("/exams/{exam_id}/slips")
def slips_page(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    return _show(request, db, caller, exam_id, page)


@router.post("/exams/{exam_id}/slips")
def settle(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    page: PageNumber = 1,
    mark: Annotated[str, Form()] = "",
    first: Annotated[Id | None, Form()] = None,
    second: Annotated[Id | None, Form()] = None,
    undo: Annotated[Id | None, Form()] = None,
    again: Annotated[bool, Form()] = False,
) -> Response:
    """A grade to `undo`, a pair to keep as it is or to list `again`, or one side's new `mark`."""
    with writing(db):
        exam, grade_id, kept = exam_for(db, caller, exam_id, Can.GRADE), None, None
        if undo:
            remark = undone_in_words(grades.undo(db, caller, exam, undo))
        elif first and second and again:
            slips.list_again(db, exam, (first, second))
            remark = "That pair is listed again."
        elif first and second and not mark:
            slips.keep_both(db, exam, kept := (first, second))
            remark = "Both marks stay as they are."
        else:
            outcome = mark_picks(db, caller, exam, [parse_pick(mark)])
            remark, grade_id = summary(outcome), outcome.grade_id
    return _show(request, db, caller, exam_id, page, remark, grade_id, kept)
