"""Runs jobs and their chunks from the DBOS queues, and takes over what others left."""

import logging
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from threading import Event, Thread

from dbos import DBOS
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from app import jobs
from app.db import Interrupted, is_passing, session_factory, stop_reading
from app.jobs import Chunk, Job, Jobs, Lane, QueuedJobs
from app.operations.presence import Presence
from app.settings import Settings
from app.tables import now

# Jobs mostly wait for their chunks. Embedding keeps a core busy, so a worker does one at a time.
AT_ONCE = {Lane.JOBS: 16, Lane.READING: 4, Lane.ROWS: 2, Lane.EMBEDDING: 1}
POLL_SECONDS = 0.25
WATCH_SECONDS = 2.0
FINISH_SECONDS = 20
UNQUEUED_SECONDS = 1.0
"""A job does this little work by itself, so that a small exam waits for no other."""
LAST = 10_000_000
MOST_TAKEOVERS = 10
"""A chunk that was running at the death of so many workers is what kills them."""
UPKEEP_SCHEDULE = "*/10 * * * *"
FINISHED_LIFETIME = timedelta(days=1)

DONE, INTERRUPTED, FAILED = "done", "interrupted", "failed"
UNFINISHED = ("ENQUEUED", "PENDING")
GIVEN_UP = "MAX_RECOVERY_ATTEMPTS_EXCEEDED"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Duties:
    jobs: Mapping[str, Job]
    chunks: Sequence[Callable[..., None]]
    restart: Sequence[Callable[[Session, Settings, Jobs], None]]
    """These start every job that has work left. One that is queued or running stays as it is."""
    upkeep: Sequence[Callable[[Session], object]]


class ChunkFailed(Exception):
    """Trying again would not help. The log of the worker that ran it says why."""


class Worker:
    def __init__(self, settings: Settings, engine: Engine, duties: Duties) -> None:
        self.settings, self.duties = settings, duties
        self.sessions, self.queued = session_factory(engine), QueuedJobs(settings)
        self.presence, self.stopping = Presence(engine), Event()
        self.at_work: list[str | None] = []
        self.suspects: set[tuple[str, str]] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """On this process's threads. At the end, running chunks get FINISH_SECONDS to finish."""
        self.presence.announce()
        self._launch()
        watch = Thread(target=self._watch, name="watch", daemon=True)
        watch.start()
        log.info("The worker has started.", extra={"worker": self.presence.executor_id})
        try:
            yield
        finally:
            self.stopping.set()
            watch.join(WATCH_SECONDS)
            DBOS.destroy(workflow_completion_timeout_sec=FINISH_SECONDS if self.at_work else 0)
            log.info("The worker has stopped.", extra={"unfinished": len(self.at_work)})
            if self.at_work:
                # Python would wait for those threads. Another worker takes their chunks over.
                os._exit(0)

    def _launch(self) -> None:
        DBOS(
            config={
                "name": jobs.APPLICATION,
                "system_database_url": jobs.system_database(self.settings),
                "application_version": jobs.VERSION,
                "executor_id": self.presence.executor_id,
                "sys_db_pool_size": 5,
                "log_level": "WARNING",
            }
        )
        chunks = {do.__name__: do for do in self.duties.chunks}

        # Each is one step, which DBOS never replays in part: it starts from what is left to do.
        @DBOS.workflow(name=jobs.JOB_WORKFLOW, max_recovery_attempts=None)
        def run_job(name: str, row_id: int) -> str:
            job = self.duties.jobs[name]
            return self._attempt(name, lambda db: job(db, self.settings, self._crew, row_id))

        @DBOS.workflow(name=jobs.CHUNK_WORKFLOW, max_recovery_attempts=MOST_TAKEOVERS)
        def run_chunk(name: str, *ids: int) -> str:
            return self._attempt(name, lambda db: chunks[name](db, *ids))

        @DBOS.workflow(name="upkeep")
        def upkeep(_due: datetime, _context: None) -> None:
            for chore in (*self.duties.upkeep, _forget_finished):
                self._attempt(chore.__name__, chore)

        DBOS.launch()
        for lane, most in AT_ONCE.items():
            DBOS.register_queue(
                lane.value, worker_concurrency=most, polling_interval_sec=POLL_SECONDS
            )
        DBOS.apply_schedules(
            [{"schedule_name": "upkeep", "workflow_fn": upkeep, "schedule": UPKEEP_SCHEDULE}]
        )
        # A laptop's server may never be running when the schedule is due.
        DBOS.start_workflow(upkeep, now(), None)

    def _attempt(self, name: str, work: Callable[[Session], object]) -> str:
        """It returns an outcome, since DBOS would store an error, and that can quote an answer."""

        def attempt() -> str:
            try:
                with self.sessions() as db:
                    work(db)
            except Exception as error:
                if not is_passing(error):
                    log.exception("%r failed.", name)
                    return FAILED
                log.warning("%r will be tried again.", name, exc_info=True)
                return INTERRUPTED
            return DONE

        self.at_work.append(DBOS.workflow_id)
        try:
            return DBOS.run_step({"name": name}, attempt)
        finally:
            self.at_work.remove(DBOS.workflow_id)

    def _crew(self, db: Session, chunks: Sequence[Chunk]) -> Iterator[Chunk]:
        if self.stopping.is_set():
            raise Interrupted
        seconds = sum(chunk.seconds for chunk in chunks)
        if seconds <= UNQUEUED_SECONDS:
            yield from jobs.alone(db, chunks)
            return
        stop_reading(db)
        # The lowest priority goes first, so the least work does.
        waiting = {
            self.queued.enqueue(
                chunk.lane, chunk.do.__name__, chunk.ids, math.ceil(seconds) + LAST * chunk.can_wait
            ): chunk
            for chunk in chunks
        }
        while waiting:
            if self.stopping.wait(POLL_SECONDS):
                raise Interrupted
            for workflow_id in self._done_among(list(islice(waiting, 20))):
                yield waiting.pop(workflow_id)

    def _done_among(self, ids: list[str]) -> list[str]:
        found = self.queued.client.list_workflows(workflow_ids=ids, load_input=False)
        ended = [one for one in found if one.status not in UNFINISHED]
        if any(one.output == FAILED or one.status == GIVEN_UP for one in ended):
            raise ChunkFailed
        if len(found) < len(ids) or any(one.output != DONE for one in ended):
            raise Interrupted
        return [one.workflow_id for one in ended]

    def _watch(self) -> None:
        """Not a DBOS schedule: a workflow may not recover others, and each worker must announce."""
        while not self.stopping.is_set():
            try:
                self.presence.announce()
                self._take_over()
                with self.sessions() as db:
                    for restart in self.duties.restart:
                        restart(db, self.settings, self.queued)
            except Exception:
                log.warning("The worker can’t look for work left undone.", exc_info=True)
                self.presence.leave()
                self.suspects = set()
            self.stopping.wait(WATCH_SECONDS)

    def _take_over(self) -> None:
        own_id = self.presence.executor_id
        started = {
            (one.executor_id or own_id, one.workflow_id)
            for one in self.queued.client.list_workflows(
                status="PENDING", load_input=False, load_output=False
            )
        }
        # This worker's own are left pending when a full disk keeps DBOS from noting their end.
        left = {
            (executor_id, workflow_id)
            for executor_id, workflow_id in started
            if self.presence.is_gone(executor_id)
            or (executor_id == own_id and workflow_id not in self.at_work)
        }
        # Twice running, since after a restart of Postgres the living need a moment to announce.
        abandoned, self.suspects = left & self.suspects, left - self.suspects
        if gone := sorted({executor_id for executor_id, _ in abandoned} - {own_id}):
            log.info("Taking over from workers that are gone.", extra={"workers": gone})
            DBOS.recover_workflows(gone)
        if own := [workflow_id for executor_id, workflow_id in abandoned if executor_id == own_id]:
            DBOS.resume_workflows(own)


def _forget_finished(_db: Session) -> None:
    while finished := DBOS.list_workflows(
        status=["SUCCESS", "ERROR", "CANCELLED", GIVEN_UP],
        end_time=(now() - FINISHED_LIFETIME).isoformat(),
        limit=1000,
        load_input=False,
        load_output=False,
    ):
        DBOS.delete_workflows([one.workflow_id for one in finished])
