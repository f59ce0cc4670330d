"""Students' requests for another look, and what has become of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, exists, func, not_, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import Conflict, Invalid, NotFound, TooOften
from app.exams.models import Exam, Response, Student
from app.handback.handouts import own_handout
from app.handback.models import RegradeRequest
from app.handback.passes import Holder
from app.handback.terms import terms_of
from app.marks.blindness import reveal
from app.marks.hand_marks import is_kept
from app.marks.models import FrozenSheet, Grade, StoredSheet
from app.marks.sheets import load_sheet
from app.record.models import Action, Event
from app.record.service import note_of
from app.releases.models import Decision, Release
from app.tables import now

MOST_CHARACTERS = 1_000
MOST_FOR_AN_ANSWER = 3
MOST_IN_AN_HOUR = 20
_HOUR = timedelta(hours=1)

State = Literal["open", "decided", "answered", "lapsed"]
"""A decided request is answered by the next release. One lapses if its answer is replaced first."""


@dataclass(frozen=True)
class Case:
    """A request as staff see it."""

    request: RegradeRequest
    decision: Decision | None

    @property
    def state(self) -> State:
        if self.decision and self.decision.release_id:
            return "answered"
        if self.request.response.replaced_at:
            return "lapsed"
        return "decided" if self.decision else "open"


class Released(NamedTuple):
    points: Decimal | None
    top: Decimal


class Effect(NamedTuple):
    """What the release that answered a request did to the mark."""

    was: Released
    became: Released
    decided: Decimal | None
    """Where the mark differs from this, someone changed it afterwards."""


@dataclass(frozen=True)
class OwnRequest:
    """A request as its student sees it: a decision shows only once it is released."""

    response_id: int
    asked_at: datetime
    reason: str
    state: Literal["open", "answered", "lapsed"]
    reply: str
    effect: Effect | None


def _counts() -> ColumnElement[bool]:
    """Of a decision joined to its grade. What a student was told stays told, even if undone."""
    return Decision.release_id.is_not(None) | is_kept()


def in_state(state: State) -> ColumnElement[bool]:
    own = exists().where(Decision.request_id == RegradeRequest.id, Decision.grade_id == Grade.id)
    is_answered, is_decided = own.where(Decision.release_id.is_not(None)), own.where(_counts())
    is_replaced = RegradeRequest.response.has(Response.replaced_at.is_not(None))
    return {
        "open": and_(not_(is_decided), not_(is_replaced)),
        "decided": and_(is_decided, not_(is_answered), not_(is_replaced)),
        "answered": and_(is_answered),
        "lapsed": and_(is_replaced, not_(is_answered)),
    }[state]


def requests_for(db: Session, caller: Caller, exam: Exam) -> Select[RegradeRequest]:
    """They tell marks, and which of them are in doubt, so an auditor is refused."""
    reveal(db, caller, exam)
    return all_requests(exam)


def all_requests(exam: Exam) -> Select[RegradeRequest]:
    return select(RegradeRequest).where(RegradeRequest.exam_id == exam.id)


def count_of(db: Session, requests: Select[RegradeRequest], state: State) -> int:
    counting = requests.where(in_state(state)).with_only_columns(func.count(RegradeRequest.id))
    return db.execute(counting).scalar_one()


def cases_of(db: Session, requests: Sequence[RegradeRequest]) -> list[Case]:
    if not requests:
        return []
    theirs = Decision.request_id.in_([one.id for one in requests])
    decisions = select(Decision).join(Grade).where(theirs, _counts()).order_by(Decision.grade_id)
    latest = {decision.request_id: decision for decision in db.scalars(decisions)}
    return [Case(one, latest.get(one.id)) for one in requests]


def cases_of_student(db: Session, student: Student) -> list[Case]:
    """Of all their attempts, oldest first."""
    attempts = select(Student.id).filter_by(exam_id=student.exam_id, key=student.key)
    answers = select(Response.id).where(Response.student_id.in_(attempts))
    theirs = select(RegradeRequest).where(RegradeRequest.response_id.in_(answers))
    return cases_of(db, db.scalars(theirs.order_by(RegradeRequest.id)).all())


def own_requests(db: Session, holder: Holder) -> list[OwnRequest]:
    def told(case: Case) -> OwnRequest:
        request, state = case.request, case.state
        decision = case.decision if state == "answered" else None
        return OwnRequest(
            response_id=request.response_id,
            asked_at=request.created_at,
            reason=request.reason,
            state="open" if state == "decided" else state,
            reply=decision.reply if decision else "",
            effect=_effect(db, request, decision) if decision else None,
        )

    return [told(case) for case in cases_of_student(db, holder.student)]


def _effect(db: Session, request: RegradeRequest, decision: Decision) -> Effect | None:
    def last_mark(among: ColumnElement[bool]) -> Released | None:
        pinned = select(StoredSheet.id, StoredSheet.version).join(FrozenSheet)
        released = pinned.join(Release, Release.freeze_id == FrozenSheet.freeze_id).where(
            StoredSheet.prompt_id == request.response.prompt_id, among
        )
        if (found := db.execute(released.order_by(Release.id.desc()).limit(1)).first()) is None:
            return None
        sheet = load_sheet(db, *found)
        return Released(sheet.points_of(request.response_id), sheet.scale[-1].points)

    became = last_mark(Release.id == decision.release_id)
    if (was := last_mark(Release.id < decision.release_id)) == became:
        # Another student's request may have moved the mark while this one waited.
        was = last_mark(Release.created_at <= request.created_at)
    if was is None or became is None or None in (was.points, became.points):
        return None
    return Effect(was, became, decision.grade.points)


def may_ask_again(earlier: Sequence[OwnRequest]) -> bool:
    """Given the requests about one answer."""
    return len(earlier) < MOST_FOR_AN_ANSWER and all(one.state == "answered" for one in earlier)


def ask(db: Session, holder: Holder, response_id: int, reason: str) -> RegradeRequest:
    """Needs `writing` and the exam's lock."""
    exam, terms = holder.exam, terms_of(db, holder.exam)
    if not terms.takes_requests:
        raise Conflict("Requests for another look are closed. Ask your teacher.")
    handout = own_handout(db, holder, terms)
    marks = {one.response_id: one.points for one in handout.answers} if handout else {}
    if (points := marks.get(response_id)) is None:
        raise NotFound("marked answer")
    if not (reason := "\n".join(reason.splitlines()).strip()):
        raise Invalid("Say why you think that the mark is wrong.")
    if len(reason) > MOST_CHARACTERS:
        raise Invalid(f"A reason can have at most {MOST_CHARACTERS:,} characters.")
    if db.get_one(Response, response_id).replaced_at:
        raise Conflict("A newer copy of this answer has come in, and will be marked afresh.")
    _require_room(own_requests(db, holder), response_id)
    request = RegradeRequest(exam_id=exam.id, response_id=response_id, points=points, reason=reason)
    db.add(request)
    if "actor" in db.info:
        note_of(db, exam, Action.REGRADE_REQUESTED, "for a student")
    else:
        where = {"course_id": exam.course_id, "exam_id": exam.id}
        db.add(Event(who="A student", action=Action.REGRADE_REQUESTED, detail="", **where))
    db.flush()
    return request


def _require_room(earlier: list[OwnRequest], response_id: int) -> None:
    if not may_ask_again([one for one in earlier if one.response_id == response_id]):
        raise Conflict(
            "Another look at this answer has been asked for already. There can be one request "
            f"at a time, and {MOST_FOR_AN_ANSWER} in all."
        )
    lately = [one.asked_at for one in earlier if one.asked_at > now() - _HOUR]
    if len(lately) >= MOST_IN_AN_HOUR:
        raise TooOften(
            f"A student can send {MOST_IN_AN_HOUR} requests an hour. Send this one later.",
            (lately[0] + _HOUR - now()).total_seconds(),
        )
