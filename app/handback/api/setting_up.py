"""Students' links, and what their pages show, over REST."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for
from app.handback import passes
from app.handback.passes import LINK_DAYS, MOST_LINK_DAYS, Link
from app.handback.terms import set_terms, terms_of
from app.web.addresses import public_link
from app.web.context import Db
from app.web.fields import Id, Listing, Prose

router = APIRouter(tags=["handing back"])


class HandBackTerms(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    withdrawn: bool = Field(default=False, description="Students' pages then show no mark.")
    show_model_answers: bool = False
    show_missed_items: bool = True
    requests_until: AwareDatetime | None = Field(
        default=None,
        gt=datetime(2000, 1, 1, tzinfo=UTC),
        lt=datetime(9000, 1, 1, tzinfo=UTC),
        description="Null takes no requests.",
    )


class LinksIn(BaseModel):
    students: list[Prose] | None = Field(default=None, description="School ids. By default, all.")
    days: int = Field(default=LINK_DAYS, ge=1, le=MOST_LINK_DAYS)
    replace: bool = Field(default=False, description="End these students' earlier links.")


class LinkOut(BaseModel):
    student: str
    url: str | None = Field(description="It isn't stored, so a repeated call has null.")
    expires_at: datetime


@router.get("/exams/{exam_id}/hand-back")
def get_terms(db: Db, caller: TokenHolder, exam_id: Id) -> HandBackTerms:
    """What students' pages show, and until when they take requests."""
    return HandBackTerms.model_validate(terms_of(db, exam_for(db, caller, exam_id)))


@router.patch("/exams/{exam_id}/hand-back")
def change_terms(db: Db, caller: TokenHolder, exam_id: Id, body: HandBackTerms) -> HandBackTerms:
    """Change what students' pages show. What is left out stays as it is."""
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        before = HandBackTerms.model_validate(terms_of(db, exam)).model_dump()
        changes = body.model_dump(exclude_unset=True)
        return HandBackTerms.model_validate(set_terms(db, exam, **before | changes))


@router.post("/exams/{exam_id}/student-links", status_code=201)
def make_student_links(
    request: Request,
    db: Db,
    caller: TokenHolder,
    once: Once,
    exam_id: Id,
    sent: LinksIn | None = None,
) -> Listing[LinkOut]:
    """A new private link for each student. Earlier links go on working, unless `replace`."""
    asked = sent or LinksIn()
    links: list[Link] = []

    def make() -> Listing[LinkOut]:
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        links.extend(
            passes.make_links(
                db, caller, exam, asked.students, days=asked.days, replace=asked.replace
            )
        )
        items = [LinkOut(student=x.student.key, url=None, expires_at=x.expires_at) for x in links]
        return Listing[LinkOut](items=items)

    # The addresses go in only after the reply has been kept.
    reply = once.run(Listing[LinkOut], make)
    for item, link in zip(reply.items, links, strict=False):
        item.url = public_link(request, link.path)
    return reply
