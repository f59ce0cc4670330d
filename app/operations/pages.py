"""What load balancers and monitoring ask for."""

import os

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, Gauge
from prometheus_client import generate_latest as as_text
from prometheus_client.multiprocess import MultiProcessCollector
from sqlalchemy import func, select
from sqlalchemy.orm import object_session

from app.accounts.auth import TokenHolder
from app.accounts.models import User
from app.errors import Forbidden
from app.exams.models import Exam, ExamStatus
from app.jobs import due_jobs
from app.operations.waiting import UNATTENDED, is_unattended
from app.presence import living_workers
from app.tables import Base
from app.web.context import AppSettings, Db
from app.web.pages import templates

router = APIRouter(include_in_schema=False)

exams = Gauge("markbound_exams", "Exams by status.", ["status"], multiprocess_mode="mostrecent")
workers = Gauge("markbound_workers", "Living workers.", multiprocess_mode="mostrecent")
jobs_due = Gauge("markbound_jobs_due", "Unfinished jobs.", ["job"], multiprocess_mode="mostrecent")


def _lacks_worker(row: Base) -> bool:
    db = object_session(row)
    return db is not None and not living_workers(db)


templates.globals["lacks_worker"] = _lacks_worker


@router.get("/livez")
async def alive() -> dict[str, str]:
    """Whether the process answers. Restarting it would not mend a database that is down."""
    return {"status": "ok"}


@router.get("/healthz")
@router.get("/readyz")
def ready(db: Db, settings: AppSettings) -> dict[str, str]:
    """Without a worker it only warns: taking this replica away would stop grading too."""
    db.execute(select(Exam.id).limit(1))
    return {"status": "ok"} | ({"warning": UNATTENDED} if is_unattended(db, settings) else {})


@router.get("/workz")
def working(db: Db, settings: AppSettings) -> Response:
    if is_unattended(db, settings):
        return JSONResponse({"status": "stalled", "warning": UNATTENDED}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/metrics")
def metrics(db: Db, settings: AppSettings, caller: TokenHolder) -> Response:
    # The account, not the caller, so that monitoring can hold a read-only token.
    if caller.only_course_id or not db.get_one(User, caller.id).is_admin:
        raise Forbidden("Metrics need an admin’s token.")
    counts = dict(db.execute(select(Exam.status, func.count()).group_by(Exam.status)).all())
    for status in ExamStatus:
        exams.labels(status.value).set(counts.get(status, 0))
    workers.set(len(living_workers(db)))
    for name, row_ids in due_jobs(db, settings).items():
        jobs_due.labels(name).set(len(row_ids))
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
    return Response(as_text(registry), media_type=CONTENT_TYPE_LATEST)
