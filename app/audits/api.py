"""Audits over REST."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.audits import service
from app.audits.findings import best, checked_so_far, findings_for
from app.audits.humans import BesideHumans
from app.audits.models import Audit
from app.audits.queue import AuditQueue
from app.audits.report import Breakdown, Grader, Sighting, report_for
from app.audits.service import MAX_SIZE
from app.audits.sizes import Sizes, sizes_for
from app.db import writing
from app.exams.models import Exam
from app.exams.service import exam_for
from app.marks.models import SampleStatus
from app.queues.api.teach import NEXT_CARD, CardOut, next_card
from app.scoring.audit.bounds import CONFIDENCE, Standing, Unit
from app.scoring.audit.signoff import Measure
from app.scoring.audit.verdict import Outcome
from app.web.context import Db
from app.web.fields import Id, Listing, Points

router = APIRouter(tags=["audits"])


class AuditIn(BaseModel):
    size: int = Field(
        ge=1, le=MAX_SIZE, description="How many more to check, or all that are left."
    )
    unit: Unit = "response"
    prompt: Id | None = Field(default=None, description="To audit one prompt's responses alone.")


class AuditOut(BaseModel):
    id: Id
    status: SampleStatus
    unit: Unit
    prompt: Id | None
    size: int = Field(description="Counting the earlier audits that this one continues.")
    checked: int
    wrong: int | None = Field(description="Null unless done, and while you audit this exam.")
    lower_bound: float | None = Field(
        description="At least this share of all the marks, or students, is right as they now "
        "stand. Null where `wrong` is, and once the freeze has ended."
    )
    confidence: float = CONFIDENCE
    statement: str | None = Field(description="What is proved, in plain words.")
    verdict: Outcome | None = Field(description="On the exam's standard; null like the bound.")
    lean: str | None = Field(description="`harsh` or `kind`, where the machine clearly is.")
    verdict_statement: str | None = Field(description="Both in plain words.")
    standing: Standing | None = Field(description="The counts behind `lower_bound`.")
    number: int = Field(description="From 1 within the exam.")
    alpha: float = Field(description="The risk that this audit may take: 5% / 2^number.")
    population: int = Field(description="What the sample was drawn from.")
    opened_at: datetime
    closed_at: datetime | None
    ended: str | None = Field(description="Why its bound has ended, or was withdrawn.")

    @classmethod
    def of(cls, db: Session, caller: Caller, exam: Exam, audit: Audit) -> "AuditOut":
        sample = audit.sample
        findings = findings_for(db, caller, exam) if sample.status is SampleStatus.DONE else []
        own = next((one for one in findings if one.audit.id == audit.id), None)
        scope = (audit.unit, audit.prompt_id)
        rivals = [one for one in findings if (one.audit.unit, one.audit.prompt_id) == scope]
        strongest = best(rivals)[0] if own and own.standing else own
        standing = strongest.standing if strongest else None
        verdict = strongest.verdict if strongest else None
        return cls(
            id=audit.id,
            status=sample.status,
            unit=service.unit_of(audit),
            prompt=audit.prompt_id,
            size=audit.size,
            checked=checked_so_far(db, exam, audit),
            wrong=own.wrong if own else None,
            lower_bound=standing.share_with_late if standing else None,
            statement=strongest.statement if strongest else None,
            verdict=verdict.outcome if verdict else None,
            lean=verdict.lean if verdict else None,
            verdict_statement=verdict.text if verdict else None,
            standing=standing,
            number=audit.number,
            alpha=audit.alpha,
            population=audit.population,
            opened_at=sample.opened_at,
            closed_at=sample.closed_at,
            ended=audit.why_ended or None,
        )


class ConfusionOut(BaseModel):
    prompts: list[str] = Field(description="The names of those that share this scale.")
    levels: list[Points]
    counts: list[list[int]] = Field(description="The human's level by the machine's.")


class ReportOut(BaseModel):
    """Apart from the audit's bound, these are estimates from the sample."""

    audit: AuditOut
    graders: list[Grader]
    sightings: list[Sighting] = Field(description="Who had viewed or exported machine marks.")
    responses: int
    exact: float | None
    qwk: Measure
    difference: Measure = Field(description="Standardised mean difference, machine minus human.")
    humans: BesideHumans | None = Field(description="The QWK beside that of second markers.")
    confusions: list[ConfusionOut]
    breakdowns: list[Breakdown] = Field(description="That difference by student group.")


@router.get("/exams/{exam_id}/audits")
def list_audits(db: Db, caller: TokenHolder, exam_id: Id) -> Listing[AuditOut]:
    """An exam's audits, abandoned ones included."""
    exam = exam_for(db, caller, exam_id)
    return Listing(items=[AuditOut.of(db, caller, exam, a) for a in service.audits_of(db, exam)])


@router.get("/exams/{exam_id}/audit-sizes")
def audit_sizes(
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    unit: Unit = "response",
    prompt: Id | None = None,
    size: Annotated[int | None, Query(ge=1, le=MAX_SIZE, description="To add to the list.")] = None,
) -> Sizes:
    """The share of the machine's marks, or students, that the next audit could prove right."""
    return sizes_for(db, caller, exam_for(db, caller, exam_id), unit, prompt, size)


@router.get("/audits/{audit_id}/report")
def get_report(db: Db, caller: TokenHolder, audit_id: Id) -> ReportOut:
    """A finished audit's agreement statistics, beside the usual sign-off levels."""
    exam, audit = service.audit_for(db, caller, audit_id)
    report = report_for(db, caller, exam, audit)
    confusions = [ConfusionOut(**vars(one)) for one in report.confusions]
    return ReportOut(
        **{**vars(report), "confusions": confusions}, audit=AuditOut.of(db, caller, exam, audit)
    )


@router.delete("/exams/{exam_id}/freeze", status_code=204)
def retrain(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Let the machine mark again from all grades. That ends the bound, and any open audit."""
    with writing(db):
        service.retrain(db, caller, exam_id)


@router.post("/exams/{exam_id}/audits", status_code=201)
def start_audit(db: Db, caller: TokenHolder, once: Once, exam_id: Id, body: AuditIn) -> AuditOut:
    """Freeze the marks and draw a random sample. You see no mark until it is graded."""
    exam = exam_for(db, caller, exam_id, Can.RUN_CHECKS)

    def start() -> AuditOut:
        audit = service.start_audit(db, caller, exam_id, body.size, body.unit, body.prompt)
        return AuditOut.of(db, caller, exam, audit)

    return once.run(AuditOut, start)


@router.get("/audits/{audit_id}")
def get_audit(db: Db, caller: TokenHolder, audit_id: Id) -> AuditOut:
    """An audit's progress, and what it proves.

    `lower_bound` counts a late machine mark as wrong, while `statement` leaves late ones out and
    names them.
    """
    return AuditOut.of(db, caller, *service.audit_for(db, caller, audit_id))


@router.get("/audits/{audit_id}/next", **NEXT_CARD)
def next_to_audit(db: Db, caller: TokenHolder, audit_id: Id) -> CardOut | Response:
    """The next response of the sample. Asking makes you one of its auditors."""
    return next_card(AuditQueue(db, caller, audit_id))


@router.post("/audits/{audit_id}/abandon")
def abandon_audit(db: Db, caller: TokenHolder, once: Once, audit_id: Id) -> AuditOut:
    """Give an audit up. It stays on record, and later audits prove a little less for it."""
    return once.run(
        AuditOut, lambda: AuditOut.of(db, caller, *service.abandon(db, caller, audit_id))
    )
