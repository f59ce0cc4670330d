"""The page from which marks are handed back: its choices, and students' links."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import segno
from fastapi import Form, Request, Response
from markupsafe import Markup
from pydantic import BaseModel, BeforeValidator, Field, NaiveDatetime

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Conflict
from app.exams.models import Exam
from app.exams.service import exam_for, student_count, student_for
from app.formats.spreadsheets import CSV_MEDIA_TYPE, csv_chunks
from app.handback import passes
from app.handback.pages.deciding import requests_in_brief
from app.handback.passes import LINK_DAYS, MOST_LINK_DAYS, Link
from app.handback.terms import set_terms, terms_of
from app.releases.editions import latest_release
from app.web.addresses import public_link
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, redirect, render

router = page_router()


class TermsForm(BaseModel):
    withdrawn: bool = False
    show_model_answers: bool = False
    show_missed_items: bool = False
    requests_until: Annotated[NaiveDatetime | None, BeforeValidator(lambda x: x or None)] = None

    zone: ZoneInfo = ZoneInfo("UTC")

    @property
    def until(self) -> datetime | None:
        return self.requests_until and self.requests_until.replace(tzinfo=self.zone)


class LinksForm(BaseModel):
    shape: Literal["csv", "slips"]
    days: int = Field(default=LINK_DAYS, ge=1, le=MOST_LINK_DAYS)
    replace: bool = False


@router.get("/exams/{exam_id}/hand-back")
def hand_back_page(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    try:
        requests, hidden = requests_in_brief(db, caller, exam), ""
    except Conflict as refusal:
        requests, hidden = None, refusal.message
    return render(
        request,
        "handback/hand_back.html",
        exam=exam,
        terms=terms_of(db, exam),
        release=latest_release(db, exam),
        students=student_count(db, exam),
        linked=passes.students_with_links(db, exam),
        days=(LINK_DAYS, MOST_LINK_DAYS),
        requests=requests,
        hidden=hidden,
    )


@router.post("/exams/{exam_id}/hand-back")
def save_terms(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[TermsForm, Form()]
) -> Response:
    with writing(db):
        chosen = form.model_dump(exclude={"requests_until", "zone"})
        set_terms(
            db, exam_for(db, caller, exam_id, Can.RELEASE), requests_until=form.until, **chosen
        )
    return redirect(request, f"/exams/{exam_id}/hand-back", "Students’ pages now follow that.")


@router.post("/exams/{exam_id}/student-links")
def make_links(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[LinksForm, Form()]
) -> Response:
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        links = passes.make_links(db, caller, exam, days=form.days, replace=form.replace)
    return (_mail_merge if form.shape == "csv" else _slips)(request, exam, links)


@router.post("/students/{student_id}/link")
def replace_link(request: Request, db: Db, caller: SignedIn, student_id: Id) -> Response:
    with writing(db):
        exam, student = student_for(db, caller, student_id, Can.RELEASE)
        links = passes.make_links(db, caller, exam, [student.key], replace=True)
    return _slips(request, exam, links)


def _mail_merge(request: Request, exam: Exam, links: list[Link]) -> Response:
    rows = (
        (
            *(student.key, student.name),
            student.identifiers.get("email") or (student.key if "@" in student.key else ""),
            *(public_link(request, path), f"{until:%Y-%m-%d}"),
        )
        for student, path, until in links
    )
    data = b"".join(csv_chunks(["student", "name", "email", "link", "expires"], rows))
    return Response(data, headers=attachment(f"{exam.name}, links.csv"), media_type=CSV_MEDIA_TYPE)


def _slips(request: Request, exam: Exam, links: list[Link]) -> Response:
    urls = [public_link(request, link.path) for link in links]
    slips = zip(links, urls, map(_qr_code, urls), strict=True)
    return render(request, "handback/slips.html", exam=exam, slips=slips)


def _qr_code(url: str) -> Markup:
    # Trying all eight masks takes most of the time, and a random secret needs none in particular.
    code = segno.make_qr(url, error="m", mask=0)
    return Markup(code.svg_inline(omitsize=True, light="#fff"))
