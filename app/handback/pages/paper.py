"""Printable sheets, for one student or for all."""

from collections.abc import Sequence

import numpy as np
from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.errors import Conflict
from app.exams.models import Exam
from app.exams.service import exam_for, student_for
from app.handback.handouts import Handout, Stack, handouts
from app.handback.terms import terms_of
from app.record.service import note_export
from app.releases.editions import LATEST, LIVE, Edition, edition_for, latest_release
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, render
from app.web.paging import PageNumber, page_of

SHEETS_PER_PAGE = 1000

router = page_router()


def _edition(db: Session, caller: Caller, exam: Exam) -> Edition:
    return edition_for(db, caller, exam, LATEST if latest_release(db, exam) else LIVE, "exported")


def _sheets(db: Session, edition: Edition, positions: Sequence[int]) -> list[Handout]:
    exam, stack = edition.exam, Stack.of(db, edition)
    return handouts(db, exam, edition.release, stack, terms_of(db, exam), positions)


@router.get("/students/{student_id}/sheet")
def one_sheet(request: Request, db: Db, caller: SignedIn, student_id: Id) -> Response:
    exam, student = student_for(db, caller, student_id)
    edition = _edition(db, caller, exam)
    sheets = _sheets(db, edition, np.flatnonzero(edition.marks.cohort.ids == student_id).tolist())
    if not sheets:
        raise Conflict("This student came after the last release. Release the marks again first.")
    note_export(db, caller, exam, "a student’s sheet", polled=True)
    return render(request, "handback/sheets.html", exam=exam, sheets=sheets, student=student)


@router.get("/exams/{exam_id}/sheets")
def all_sheets(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, page: PageNumber = 1
) -> Response:
    exam = exam_for(db, caller, exam_id)
    edition = _edition(db, caller, exam)
    shown = page_of(len(counting := edition.marks.counting), page, SHEETS_PER_PAGE)
    sheets = _sheets(db, edition, counting[shown.positions].tolist())
    note_export(db, caller, exam, "every student’s sheet", polled=True)
    return render(
        request, "handback/sheets.html", exam=exam, sheets=sheets, student=None, page=shown
    )
