"""Everything that a worker does: the jobs, and removing what has been kept long enough."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dbos import DBOS
from sqlalchemy.orm import Session

from app.jobs import Failed, step, workflow
from app.lti import exchange
from app.lti.launches import expire_launches
from app.operations.worker import UNFINISHED
from app.privacy.trash import purge_expired
from app.readers import entailment, language_model
from app.releases.gradebooks import expire_gradebooks
from app.tables import now
from app.uploads import preparing
from app.uploads.expiry import expire_unsaved

WITH_JOBS = (preparing, language_model, entailment, exchange)
"""Importing these registers their workflows."""
CHORES = (expire_unsaved, expire_gradebooks, expire_launches, purge_expired)
FINISHED_LIFETIME = timedelta(days=1)
MISSED_AFTER = timedelta(minutes=10)


def forget_finished(_db: Session) -> None:
    before = now() - FINISHED_LIFETIME
    # A job that is still to collect a chunk's result would wait for ever on one that is gone.
    for oldest in DBOS.list_workflows(status=UNFINISHED, limit=1, load_input=False):
        before = min(before, datetime.fromtimestamp((oldest.created_at or 0) / 1000, UTC))
    while finished := DBOS.list_workflows(
        completed_before=before.isoformat(), limit=1000, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([one.workflow_id for one in finished])


def _keep_up(due: datetime, _context: None) -> None:
    # When a laptop wakes, DBOS starts every run that it slept through.
    if now() - due > MISSED_AFTER:
        return
    for chore in CHORES:
        with suppress(Failed):
            step(chore)()
    step(forget_finished)()


upkeep = workflow("upkeep", _keep_up)
