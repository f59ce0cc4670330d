"""Launches DBOS, and takes over what a process that died has left, which DBOS does not."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from threading import Thread, Timer

from dbos import DBOS, WorkflowStatus
from sqlalchemy import Engine

from app import jobs
from app.db import session_factory
from app.jobs import Lane, Workplace, running_steps, running_workflows
from app.presence import Presence, living_workers
from app.settings import Settings
from app.tables import now

# Jobs mostly wait for their chunks. Embedding keeps a core busy, so a worker does one at a time.
AT_ONCE = {Lane.JOBS: 16, Lane.READING: 4, Lane.ROWS: 2, Lane.EMBEDDING: 1}
SYSTEM_CONNECTIONS = 8
ANNOUNCE_SECONDS, WATCH_SECONDS = 1.0, 2.0
FINISH_SECONDS = 20
UNFINISHED = ["ENQUEUED", "PENDING"]

Upkeep = Callable[[datetime, None], None]

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.place, self.presence = Workplace(settings, session_factory(engine)), Presence(engine)
        self.suspects: set[tuple[str | None, str]] = set()

    @contextmanager
    def running(self, upkeep: Upkeep) -> Iterator[None]:
        """On this process's threads, until Ctrl-C. Running steps then get FINISH_SECONDS."""
        self.presence.announce()
        self._launch(upkeep)
        # Apart, or it would seem dead for as long as DBOS waits out an outage.
        for duty in ((self.presence.announce, ANNOUNCE_SECONDS), (self.take_over, WATCH_SECONDS)):
            Thread(target=self._repeat, args=duty, daemon=True).start()
        status = 1
        try:
            with suppress(KeyboardInterrupt):
                log.info("The worker has started.", extra={"worker": self.presence.executor_id})
                yield
            status = 0
        finally:
            self.place.stopping.set()
            deadline = time.monotonic() + FINISH_SECONDS
            while running_steps and time.monotonic() < deadline:
                time.sleep(0.05)
            log.info("The worker has stopped.", extra={"unfinished": len(running_steps)})
            # Python would wait for the workflows' threads. Another worker takes those over.
            last_resort = Timer(1, os._exit, [status])
            last_resort.daemon = True
            last_resort.start()
            if not running_workflows:
                DBOS.destroy()

    def _launch(self, upkeep: Upkeep) -> None:
        Workplace.of_worker = self.place
        DBOS(
            config={
                "name": jobs.APPLICATION,
                "system_database_url": jobs.system_database(self.place.settings),
                "application_version": jobs.VERSION,
                "executor_id": self.presence.executor_id,
                "sys_db_pool_size": SYSTEM_CONNECTIONS,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        for lane, most in AT_ONCE.items():
            DBOS.register_queue(
                lane.value, worker_concurrency=most, polling_interval_sec=jobs.POLL_SECONDS
            )
        for one in DBOS.list_workflows(status=UNFINISHED):
            if one.app_version != jobs.VERSION:
                _start_afresh(one)
        DBOS.apply_schedules(
            [{"schedule_name": "upkeep", "workflow_fn": upkeep, "schedule": "*/10 * * * *"}]
        )
        # A laptop's server may never be running when the schedule is due.
        DBOS.start_workflow(upkeep, now(), None)

    def _repeat(self, duty: Callable[[], None], seconds: float) -> None:
        """Not a DBOS schedule: no workflow may recover others, and each run would write to disk."""
        while not self.place.stopping.is_set():
            try:
                duty()
            except Exception:
                log.warning("The worker failed to %s.", duty.__name__, exc_info=True)
                self.suspects = set()
            self.place.stopping.wait(seconds)

    def take_over(self) -> None:
        own = self.presence.executor_id
        started = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self.place.sessions() as db:
            others, due = living_workers(db) - {own}, jobs.due_jobs(db, self.place.settings)
        left = {
            (one.executor_id, one.workflow_id)
            for one in started
            if one.executor_id not in others and one.workflow_id not in running_workflows
        }
        # Twice running, since after a restart of Postgres the living need a moment to announce.
        abandoned, self.suspects = left & self.suspects, left - self.suspects
        if gone := sorted({worker for worker, _ in abandoned if worker and worker != own}):
            log.info("Taking over from workers that are gone.", extra={"workers": gone})
            DBOS.recover_workflows(gone)
        # A full disk kept DBOS from noting their end. Whatever they still owe is due.
        if ended := [workflow_id for worker, workflow_id in abandoned if worker == own]:
            DBOS.cancel_workflows(ended)
        for name, row_ids in due.items():
            for row_id in row_ids:
                _enqueue(name, row_id)


def _enqueue(name: str, row_id: int) -> None:
    DBOS.enqueue_workflow_with_options(jobs.queued_once(name, jobs.JOBS[name].lane, row_id), row_id)


def _start_afresh(old: WorkflowStatus) -> None:
    """A job finds what is left to do, so its chunks can go. Version 1 named it by an argument."""
    match (old.name, *(old.input["args"] if isinstance(old.input, dict) else ())):
        case (*_, str(name), int(row_id)) if name in jobs.JOBS:
            _enqueue(name, row_id)
    DBOS.cancel_workflow(old.workflow_id)
