"""The page that proposes a check, and gives its verdict."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.accounts.auth import SignedIn
from app.audits import service
from app.audits.findings import best, findings_for, withdrawn_from
from app.audits.pages import Scope, unit_and_prompt
from app.audits.service import MAX_SIZE
from app.audits.sizes import sizes_for
from app.audits.verdicts import unit_for_standard
from app.exams.overall import rule_of, standard_of
from app.exams.service import exam_for, prompts_of
from app.marks.holds import frozen_prompt_ids
from app.marks.models import SampleStatus
from app.marks.reading import progress_for
from app.queues.pace import pace_of
from app.readiness.service import readiness_of
from app.readiness.words import verdict_on
from app.web.context import Db
from app.web.fields import Id
from app.web.pages import page_router, render

router = page_router()


@router.get("/exams/{exam_id}/check")
def check(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    scope: Scope | None = None,
    size: Annotated[int | None, Query(ge=1, le=MAX_SIZE)] = None,
) -> Response:
    exam = exam_for(db, caller, exam_id)
    scope = scope or unit_for_standard(rule_of(exam))
    audits, prompts = service.audits_of(db, exam), prompts_of(db, exam)
    findings, progress = findings_for(db, caller, exam), progress_for(db, caller, exam, prompts)
    open_audit = next((one for one in audits if one.sample.status is SampleStatus.OPEN), None)
    state = None if open_audit else readiness_of(db, caller, exam)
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
        standard=standard_of(exam),
        sizes=None if open_audit else sizes_for(db, caller, exam, *unit_and_prompt(scope), size),
        state=state,
        verdict=verdict_on(state) if state else None,
        pace=pace_of(db, caller, exam),
        keyed=[one.prompt for one in progress if one.by_key],
        by_other_system=any(one.by_other_system for one in progress),
        can_learn=any(one.is_teachable for one in progress),
        by_machine=any(one.by_machine for one in progress),
        frozen=frozen_prompt_ids(db, exam),
    )
