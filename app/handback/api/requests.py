"""Students' requests, the decisions on them, and the follow-up queue, over REST."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Conflict
from app.exams import models
from app.exams.service import attempts_of, exam_for, response_for
from app.grading.api.grades import GradeOut, MarkIn
from app.grading.verdicts import Verdict
from app.handback import requests
from app.handback.follow_up import FollowUp
from app.handback.inbox import Inbox
from app.handback.models import RegradeRequest
from app.handback.passes import Holder
from app.handback.replies import remove_reply, saved_replies
from app.handback.requests import Case, State, cases_of, in_state, requests_for
from app.marks.blindness import reveal
from app.marks.models import Kind
from app.queues.api.teach import NEXT_CARD, CardOut, next_card
from app.releases.amending import amendment_for, release_decisions
from app.releases.api.filters import WhichResponses
from app.releases.api.releases import ReleaseChangeOut, ReleaseOut
from app.releases.changes import with_students
from app.web.context import Db
from app.web.fields import Id, Listing, Points, Prose
from app.web.paging import NewestFirst

router = APIRouter(tags=["handing back"])


class RequestIn(BaseModel):
    reason: Prose


class RequestOut(BaseModel):
    id: Id
    student: str
    prompt: str
    response: Id
    text: str | None
    asked_at: datetime
    reason: str
    old_points: Points = Field(description="The released mark when the student asked.")
    state: State = Field(
        description="`decided` becomes `answered` once a release tells the student."
    )
    points: Points | None = Field(description="As decided.")
    reply: str | None
    grade: Id | None = Field(description="Undoing it before the release opens the request again.")

    @classmethod
    def of(cls, case: Case) -> "RequestOut":
        request, response, decision = case.request, case.request.response, case.decision
        return cls(
            id=request.id,
            student=response.student.key,
            prompt=response.prompt.name,
            response=response.id,
            text=response.text,
            asked_at=request.created_at,
            reason=request.reason,
            old_points=request.points,
            state=case.state,
            points=decision.grade.points if decision else None,
            reply=decision.reply if decision else None,
            grade=decision.grade_id if decision else None,
        )


class SecondLookIn(MarkIn):
    """On a rubric, `points` alone are for this student alone."""

    apart: bool = Field(default=False, description="True leaves identical answers as they are.")

    def verdict(self, response: models.Response) -> Verdict:
        mark = (self.points, Kind.REGRADE, self.apart)
        return Verdict(response.prompt, response.id, *mark, items=self.items)


class DecisionIn(SecondLookIn):
    reply: Prose = ""
    save_reply: bool = False


class SavedReplyOut(BaseModel):
    id: Id
    text: str


class AmendmentOut(BaseModel):
    decisions: int = 0
    changes: list[ReleaseChangeOut] = []
    rescaled: list[Id] = Field(default=[], description="Prompts that need a whole release.")


@router.get("/exams/{exam_id}/regrade-requests")
def list_requests(
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    pages: NewestFirst,
    only: WhichResponses,
    state: State | None = None,
) -> Listing[RequestOut]:
    """Students' requests for another look, newest first."""
    exam = exam_for(db, caller, exam_id)
    responses = select(models.Response.id).where(only.in_sql(exam)).correlate(None)
    wanted = requests_for(db, caller, exam).where(RegradeRequest.response_id.in_(responses))
    wanted = wanted.where(in_state(state)) if state else wanted
    page: Listing[Any] = pages.listing(db, wanted, RegradeRequest.id, lambda one: one)
    return Listing(items=[RequestOut.of(case) for case in cases_of(db, page.items)], next=page.next)


@router.post("/responses/{response_id}/regrade-requests", status_code=201)
def add_request(
    db: Db, caller: TokenHolder, once: Once, response_id: Id, body: RequestIn
) -> RequestOut:
    """Ask for another look on a student's behalf, within the same limits."""

    def add() -> RequestOut:
        exam, response = response_for(db, caller, response_id, Can.RELEASE)
        reveal(db, caller, exam)
        holder = Holder(exam, attempts_of(db, response.student)[0])
        return RequestOut.of(Case(requests.ask(db, holder, response.id, body.reason), None))

    return once.run(RequestOut, add)


@router.post("/regrade-requests/{request_id}/decision", status_code=201)
def decide_request(
    db: Db, caller: TokenHolder, once: Once, request_id: Id, body: DecisionIn
) -> RequestOut:
    """Decide a request by giving the mark, which may be the same. The next release tells the
    student.
    """

    def decide() -> RequestOut:
        exam_id = db.scalar(select(RegradeRequest.exam_id).filter_by(id=request_id))
        inbox = Inbox(db, caller, exam_for(db, caller, exam_id, Can.GRADE, thing="request").id)
        still_open = inbox.requests.where(RegradeRequest.id == request_id, in_state("open"))
        if (request := db.scalar(still_open)) is None:
            raise Conflict("This request is no longer open, so nothing was saved.")
        inbox.decide(body.verdict(request.response), body.reply, keep_reply=body.save_reply)
        return RequestOut.of(cases_of(db, [request])[0])

    return once.run(RequestOut, decide)


@router.get("/exams/{exam_id}/saved-replies")
def list_saved_replies(db: Db, caller: TokenHolder, exam_id: Id) -> Listing[SavedReplyOut]:
    """The replies that were saved for use in other decisions."""
    reveal(db, caller, exam := exam_for(db, caller, exam_id))
    return Listing(items=[SavedReplyOut(id=x.id, text=x.text) for x in saved_replies(db, exam)])


@router.delete("/exams/{exam_id}/saved-replies/{reply_id}", status_code=204)
def remove_saved_reply(db: Db, caller: TokenHolder, exam_id: Id, reply_id: Id) -> None:
    """Remove a saved reply. Decisions that used it keep its words."""
    with writing(db):
        remove_reply(db, exam_for(db, caller, exam_id, Can.GRADE), reply_id)


@router.get("/exams/{exam_id}/follow-up/next", **NEXT_CARD)
def next_to_follow_up(db: Db, caller: TokenHolder, exam_id: Id) -> CardOut | Response:
    """The answer that upheld requests put most in doubt, of a student who didn't ask."""
    return next_card(FollowUp(db, caller, exam_id))


@router.post("/responses/{response_id}/follow-up", status_code=201)
def follow_up(
    db: Db, caller: TokenHolder, once: Once, response_id: Id, body: SecondLookIn
) -> GradeOut:
    """A regrade that goes out with the decisions on requests."""

    def decide() -> GradeOut:
        exam, response = response_for(db, caller, response_id, Can.GRADE)
        return GradeOut.of(FollowUp(db, caller, exam.id).decide(body.verdict(response)))

    return once.run(GradeOut, decide)


@router.get("/exams/{exam_id}/decisions")
def preview_decisions(db: Db, caller: TokenHolder, exam_id: Id) -> AmendmentOut:
    """What releasing the decisions would change."""
    reveal(db, caller, exam := exam_for(db, caller, exam_id))
    if (amendment := amendment_for(db, caller, exam)) is None:
        return AmendmentOut()
    return AmendmentOut(
        decisions=len(amendment.decisions),
        changes=[ReleaseChangeOut.of(*one) for one in with_students(db, amendment.changes)],
        rescaled=[prompt.id for prompt in amendment.rescaled],
    )


@router.post("/exams/{exam_id}/decisions/release", status_code=201)
def release_the_decisions(db: Db, caller: TokenHolder, once: Once, exam_id: Id) -> ReleaseOut:
    """Release the latest release again, with only the decided answers changed."""

    def release() -> ReleaseOut:
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        return ReleaseOut.of(release_decisions(db, caller, exam))

    return once.run(ReleaseOut, release)
