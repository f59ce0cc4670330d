"""Starting a check, grading its sample, and reading its result."""

from typing import Annotated, Any

from fastapi import Form, Query, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.audits import service
from app.audits.findings import best, findings_for, withdrawn_from
from app.audits.humans import FEWEST_PAIRS
from app.audits.queue import AuditQueue
from app.audits.report import report_for
from app.audits.service import MAX_SIZE
from app.audits.sizes import sizes_for
from app.db import writing
from app.exams.service import exam_for, prompts_of
from app.marks.holds import frozen_prompt_ids
from app.marks.models import Grade, SampleStatus
from app.marks.reading import mark_ahead, progress_for
from app.queues.pages.card import add_queue_pages
from app.scoring.audit.bounds import Unit
from app.scoring.audit.signoff import SMALLEST_GROUP
from app.tables import now
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, redirect, render

router = page_router()


Scope = Unit | Id
"""All responses, all students, or the id of one prompt."""


def _unit_and_prompt(scope: Scope) -> tuple[Unit, int | None]:
    return ("response", scope) if isinstance(scope, int) else (scope, None)


@router.get("/exams/{exam_id}/check")
def check(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    scope: Scope = "response",
    size: Annotated[int | None, Query(ge=1, le=MAX_SIZE)] = None,
) -> Response:
    exam = exam_for(db, caller, exam_id)
    audits, prompts = service.audits_of(db, exam), prompts_of(db, exam)
    findings, progress = findings_for(db, caller, exam), progress_for(db, caller, exam, prompts)
    open_audit = next((one for one in audits if one.sample.status is SampleStatus.OPEN), None)
    return render(
        request,
        "audits/check.html",
        exam=exam,
        prompts=prompts,
        audits=audits,
        withdrawn=withdrawn_from(audits),
        open_audit=open_audit,
        findings=best(findings),
        wrong={finding.audit.id: finding.wrong for finding in findings},
        scope=scope,
        size=size,
        sizes=None if open_audit else sizes_for(db, caller, exam, *_unit_and_prompt(scope), size),
        unmarked=sum(one.unmarked for one in progress),
        frozen=frozen_prompt_ids(db, exam),
    )


@router.post("/exams/{exam_id}/check")
def start(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    size: Annotated[int, Form(ge=1, le=MAX_SIZE)],
    scope: Annotated[Scope, Form()] = "response",
) -> Response:
    mark_ahead(db, prompts_of(db, exam_for(db, caller, exam_id, Can.RUN_CHECKS)))
    with writing(db):
        audit = service.start_audit(db, caller, exam_id, size, *_unit_and_prompt(scope))
    return redirect(request, f"/audits/{audit.id}/grade")


@router.get("/audits/{audit_id}/report")
def report(request: Request, db: Db, caller: SignedIn, audit_id: Id) -> Response:
    exam, audit = service.audit_for(db, caller, audit_id)
    found = report_for(db, caller, exam, audit)
    return render(
        request,
        "audits/report.html",
        exam=exam,
        audit=audit,
        report=found,
        audits=service.audits_of(db, exam),
        wrong={one.audit.id: one.wrong for one in findings_for(db, caller, exam)},
        smallest_group=SMALLEST_GROUP,
        fewest_pairs=FEWEST_PAIRS,
        printed_at=now(),
    )


@router.post("/audits/{audit_id}/abandon")
def abandon(request: Request, db: Db, caller: SignedIn, audit_id: Id) -> Response:
    with writing(db):
        exam, _ = service.abandon(db, caller, audit_id)
    return redirect(request, f"/exams/{exam.id}/check", "The check was abandoned.")


@router.post("/exams/{exam_id}/retrain")
def retrain(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        service.retrain(db, caller, exam_id)
    return redirect(request, f"/exams/{exam_id}", "The machine now marks from all your grades.")


def _describe(queue: AuditQueue, _last: Grade | None) -> dict[str, Any]:
    size = len(queue.audit.sample.response_ids)
    findings = [] if queue.is_open else findings_for(queue.db, queue.caller, queue.exam)
    return {
        "audit": queue.audit,
        "size": size,
        "graded": size - len(queue.waiting()),
        "findings": best(findings),
    }


add_queue_pages(router, "/audits/{id}/grade", AuditQueue, "audits/grade.html", _describe)
