"""The pages of a queue. Teaching, review and audits share them, with their own templates."""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import patiently, writing
from app.errors import Conflict, NotFound
from app.exams import models
from app.exams.service import response_for
from app.formats.numbers import parse_points
from app.grading import grades
from app.grading.comments import reusable_comments
from app.grading.pages.undoing import undone_in_words
from app.grading.verdicts import OutOfDate, Verdict
from app.marks.models import Grade, Kind
from app.marks.resolution import UNGRADED
from app.queues.earlier_grades import earlier_grade
from app.queues.guesses import guess_for
from app.queues.queue import Queue
from app.scoring.tally import MAX_ITEMS
from app.web.context import Db
from app.web.fields import Id, Points, Prose
from app.web.pages import from_htmx, page_router, points, render

AnyQueue = TypeVar("AnyQueue", bound=Queue)


class MarkForm(BaseModel):
    """Either a level's points, or what `rubrics/_parts.html` asks for."""

    points: Points | None = None
    items: frozenset[Id] = Field(default=frozenset(), max_length=MAX_ITEMS)
    adjustment: Annotated[str, StringConstraints(strip_whitespace=True, max_length=20)] | None = (
        None
    )
    reason: Prose = ""

    def ticked(self) -> frozenset[int] | None:
        return self.items if self.points is None else None

    def adjusted(self) -> Decimal | None:
        """A field that is left empty takes an adjustment away. Without the field, one stays."""
        return None if self.adjustment is None else parse_points(self.adjustment or "0")


class GradeForm(MarkForm):
    response_id: Id
    scale_version: int | None = None
    apart: bool = False
    machine_visible: bool = False
    over: int = Field(default=UNGRADED, ge=0, lt=2**63)
    replaces: Id | None = None
    """The earlier grade of this queue that the card went back to."""
    reply: Prose = ""
    keep_reply: bool = False


def _response_in(queue: Queue, response_id: int) -> models.Response:
    exam, response = response_for(queue.db, queue.caller, response_id, Can.GRADE)
    if exam.id != queue.exam.id:
        raise NotFound("answer")
    return response


def _give(queue: Queue, verdict: Verdict, _form: GradeForm) -> Grade:
    give = grades.give_second_mark if queue.kind is Kind.SECOND else grades.give_one
    return give(queue.db, queue.caller, queue.exam, verdict)


def _verdict(queue: Queue, form: GradeForm) -> Verdict:
    db, response = queue.db, _response_in(queue, form.response_id)
    earlier = db.get(Grade, form.replaces) if form.replaces else None
    was_told = queue.has_told_mark(response.id) or bool(earlier and earlier.machine_visible)
    return Verdict(
        response.prompt,
        response.id,
        form.points,
        queue.kind_for(response),
        apart=form.apart or None,
        over=form.over,
        scale_version=form.scale_version,
        machine_visible=form.machine_visible or was_told,
        reason=form.reason.strip() if form.adjusted() else "",
        items=form.ticked(),
        adjustment=form.adjusted(),
    )


def add_queue_pages(
    router: APIRouter,
    path: str,
    open_queue: Callable[[Session, Caller, int], AnyQueue],
    template: str,
    describe: Callable[[AnyQueue, Grade | None], dict[str, Any]],
    give: Callable[[AnyQueue, Verdict, GradeForm], Grade] = _give,
) -> None:
    """`path` has an `{id}`. `describe` gives the template's own values, given the last grade."""

    def show(
        request: Request,
        queue: AnyQueue,
        id: int,
        *,
        response_id: int | None = None,
        grade_id: int | None = None,
        remark: str = "",
        warning: str = "",
    ) -> Response:
        # An earlier grade is shown with the mark that stands, which a second marker mustn't see.
        is_second = queue.kind is Kind.SECOND
        earlier = earlier_grade(queue, grade_id) if grade_id and not is_second else None
        card, last = earlier.card if earlier else queue.serve(response_id), queue.last_grade()
        values: dict[str, Any] = {
            "fragment": from_htmx(request),
            "url": path.format(id=id),
            "exam": queue.exam,
            "card": card,
            "earlier": earlier,
            "last": last,
            "is_second": is_second,
            "blind_queue": queue.is_blind,
            "held_by_others": card is None and queue.is_held_by_others(),
            "reusable": reusable_comments(queue.db, card.response.prompt) if card else [],
            "remark": remark,
            "warning": warning,
        }
        return render(request, template, **values | describe(queue, last))

    @router.get(path)
    def queue_page(
        request: Request,
        db: Db,
        caller: SignedIn,
        id: Id,
        grade: Id | None = None,
        response: Id | None = None,
    ) -> Response:
        """The next answer; or an earlier `grade`; or a `response` that was served before."""
        queue = open_queue(db, caller, id)
        resumed = response if response and queue.has_offered(response) else None
        return show(request, queue, id, response_id=resumed, grade_id=grade)

    @router.post(path)
    def give_grade(
        request: Request, db: Db, caller: SignedIn, id: Id, form: Annotated[GradeForm, Form()]
    ) -> Response:
        def save() -> Grade:
            queue = open_queue(db, caller, id)
            return give(queue, _verdict(queue, form), form)

        try:
            given = patiently(db, save).points
        except OutOfDate as refusal:
            queue = open_queue(db, caller, id)
            return show(
                request,
                queue,
                id,
                response_id=form.response_id,
                grade_id=form.replaces,
                warning=refusal.message,
            )
        remark = f"You gave {points(given)} to the last answer."
        return show(request, open_queue(db, caller, id), id, remark=remark)

    @router.post(f"{path}/undo")
    def undo(
        request: Request, db: Db, caller: SignedIn, id: Id, grade_id: Annotated[Id, Form()]
    ) -> Response:
        undone = patiently(
            db, lambda: grades.undo(db, caller, open_queue(db, caller, id).exam, grade_id)
        )
        queue = open_queue(db, caller, id)
        remark = undone_in_words(undone)
        return show(request, queue, id, response_id=undone.grade.response_id, remark=remark)

    @router.post(f"{path}/skip")
    def skip(
        request: Request, db: Db, caller: SignedIn, id: Id, response_id: Annotated[Id, Form()]
    ) -> Response:
        with writing(db):
            queue = open_queue(db, caller, id)
            queue.skip(_response_in(queue, response_id).id)
        remark = "The one you skipped comes back when nothing else is left."
        return show(request, open_queue(db, caller, id), id, remark=remark)


router = page_router()


@router.get("/responses/{response_id}/writer")
def writer(request: Request, db: Db, caller: SignedIn, response_id: Id) -> Response:
    _, response = response_for(db, caller, response_id)
    return render(request, "queues/_writer.html", student=response.student)


@router.get("/responses/{response_id}/guess")
def guess(request: Request, db: Db, caller: SignedIn, response_id: Id) -> Response:
    exam, response = response_for(db, caller, response_id, Can.GRADE)
    try:
        found, refusal = guess_for(db, caller, exam, response), ""
    except Conflict as conflict:
        found, refusal = None, conflict.message
    return render(request, "queues/_guess.html", guess=found, refusal=refusal)
