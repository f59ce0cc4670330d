"""Noticing that work waits while no worker lives."""

import logging
import time
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session, sessionmaker

from app.jobs import due_jobs
from app.presence import living_workers
from app.settings import Settings

UNATTENDED = "Work is waiting, and no worker is running. Start `markbound worker`."
LOOK_SECONDS, REPEAT_SECONDS = 5, 60

log = logging.getLogger(__name__)


def is_unattended(db: Session, settings: Settings) -> bool:
    return not living_workers(db) and any(due_jobs(db, settings).values())


def keep_warning(sessions: sessionmaker[Session], settings: Settings) -> None:
    """For a thread of a server that leaves its jobs to others."""
    while True:
        warns = False
        with suppress(SQLAlchemyError), sessions() as db:
            if warns := is_unattended(db, settings):
                log.error(UNATTENDED)
        time.sleep(REPEAT_SECONDS if warns else LOOK_SECONDS)
