"""Starting a check, grading its sample, and reading its report."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.audits import service
from app.audits.findings import best, findings_for
from app.audits.humans import FEWEST_PAIRS
from app.audits.queue import AuditQueue
from app.audits.report import report_for
from app.audits.service import MAX_SIZE
from app.db import patiently, writing
from app.marks.models import Grade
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


def unit_and_prompt(scope: Scope) -> tuple[Unit, int | None]:
    return ("response", scope) if isinstance(scope, int) else (scope, None)


@router.post("/exams/{exam_id}/check")
def start(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    size: Annotated[int, Form(ge=1, le=MAX_SIZE)],
    scope: Annotated[Scope, Form()] = "response",
) -> Response:
    audit = patiently(
        db, lambda: service.start_audit(db, caller, exam_id, size, *unit_and_prompt(scope))
    )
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
    exam, _ = patiently(db, lambda: service.abandon(db, caller, audit_id))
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
