"""Slow work, as DBOS workflows of steps. They pass only ids and numbers, and are safe to repeat.

Outside a worker, as in `markbound import`, a job and its steps are plain functions.
"""

import logging
import math
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, wraps
from itertools import accumulate, groupby
from threading import Event, get_ident
from typing import ClassVar, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from dbos import DBOS, DBOSClient, EnqueueOptions
from dbos import error as dbos_error
from sqlalchemy.orm import Session, sessionmaker

from app.db import Interrupted, is_passing
from app.settings import Settings

APPLICATION = "markbound"
VERSION = "2"
"""Raise it when a workflow's steps change. A worker starts another version's jobs afresh."""
POLL_SECONDS = 0.25
BATCH_SECONDS = 1.0
"""Less work than this isn't worth a place in a queue."""
LAST = 10_000_000
MOST_TAKEOVERS = 10
"""What was running at the death of so many workers is what kills them."""

P = ParamSpec("P")
R = TypeVar("R")
Due = Callable[[Session, Settings], Sequence[int]]

log = logging.getLogger(__name__)


class Lane(StrEnum):
    """The queues. They are apart so that hours of embedding hold up nothing else."""

    JOBS = "jobs"
    READING = "reading"
    """Jobs too, which can wait on a language model for hours."""
    ROWS = "rows"
    EMBEDDING = "embedding"


class Failed(Exception):
    """Trying again would not help. The log says why."""


@dataclass
class Workplace:
    """What steps work with."""

    of_worker: ClassVar["Workplace"]

    settings: Settings
    sessions: sessionmaker[Session]
    stopping: Event = field(default_factory=Event)

    def start(self, job: str, row_id: int) -> None:
        """Do the job now, in this thread."""
        before = _borrowed.set(self)
        try:
            JOBS[job].run(row_id)
        finally:
            _borrowed.reset(before)


_borrowed: ContextVar[Workplace] = ContextVar("workplace")
running_workflows: dict[str | None, int] = {}
"""By id, the thread of each one's newest run in this process."""
running_steps: set[int] = set()


def workplace() -> Workplace:
    return _borrowed.get(None) or Workplace.of_worker


def stop_if_asked() -> None:
    """A long step calls this wherever it can be left, and before it calls another server."""
    if workplace().stopping.is_set() or _is_taken_over():
        raise Interrupted


def _is_taken_over() -> bool:
    """As after this worker was cut off. DBOS itself would notice only when the step ends."""
    if (own := DBOS.workflow_id) is None:
        return False
    found = DBOS.get_workflow_status(own)
    is_here = found and (found.status, found.executor_id) == ("PENDING", DBOS.executor_id)
    return not is_here or running_workflows.get(own) != get_ident()


def workflow(name: str, run: Callable[P, None]) -> Callable[P, None]:
    @DBOS.workflow(name=name, max_recovery_attempts=MOST_TAKEOVERS)
    def listed(*args: P.args, **kwargs: P.kwargs) -> None:
        running_workflows[DBOS.workflow_id] = get_ident()
        try:
            run(*args, **kwargs)
        finally:
            if running_workflows.get(DBOS.workflow_id) == get_ident():
                del running_workflows[DBOS.workflow_id]

    return listed


def step(do: Callable[Concatenate[Session, P], R]) -> Callable[P, R]:
    """It gets a session, and is tried again after a passing fault. Any other raises Failed.

    DBOS stores what a step raises, so the error itself, which can quote an answer, stays here.
    """

    @DBOS.step(
        name=do.__name__,
        retries_allowed=True,
        max_attempts=20,
        max_interval_seconds=4,
        should_retry=lambda error: isinstance(error, Interrupted) and not _is_taken_over(),
    )
    @wraps(do)
    def in_session(*args: P.args, **kwargs: P.kwargs) -> R:
        running_steps.add(get_ident())
        try:
            with workplace().sessions() as db:
                stop_if_asked()
                return do(db, *args, **kwargs)
        except Exception as error:
            if not is_passing(error):
                log.exception("The step %s%r failed.", do.__name__, args)
                raise Failed from None
            if DBOS.workflow_id is None:
                raise
            raise Interrupted from error
        finally:
            running_steps.discard(get_ident())

    return in_session


class Job(NamedTuple):
    run: Callable[[int], None]
    lane: Lane
    due: Due | None


JOBS: dict[str, Job] = {}


def job(
    name: str, lane: Lane = Lane.JOBS, due: Due | None = None
) -> Callable[[Callable[[int], None]], None]:
    """Registers a workflow on a row's id. `due` finds the rows that it has work left on."""

    def register(run: Callable[[int], None]) -> None:
        JOBS[name] = Job(run, lane, due)
        workflow(name, run)

    return register


def due_jobs(db: Session, settings: Settings) -> dict[str, Sequence[int]]:
    """The rows say what is owed, whether or not it reached a queue."""
    return {name: one.due(db, settings) for name, one in JOBS.items() if one.due}


def queued_once(name: str, lane: Lane, key: object, priority: int = 1) -> EnqueueOptions:
    """One of the same name and key that is waiting or running already stands in for it."""
    return {
        "queue_name": lane.value,
        "workflow_name": name,
        "app_version": VERSION,
        "deduplication_id": uuid.uuid5(uuid.NAMESPACE_OID, f"{name} {key}").hex,
        "duplication_policy": "return-existing",
        "priority": priority,
    }


class Chunk(NamedTuple):
    do: Callable[..., None]
    """Called with a session and `ids`."""
    ids: tuple[int, ...]
    seconds: float
    """A rough guess of how long it takes."""
    lane: Lane = Lane.ROWS
    can_wait: bool = False
    """Nobody is kept from grading until it is done, so it goes after all others."""


@step
def _do_chunks(db: Session, chunks: Sequence[Chunk]) -> None:
    for chunk in chunks:
        chunk.do(db, *chunk.ids)


workflow(CHUNKS := "do chunks", _do_chunks)


def share_out(chunks: Sequence[Chunk]) -> Iterator[float]:
    """Has any workers do the chunks, and yields the share that is done. May raise Failed."""
    ends = [*accumulate(chunk.seconds for chunk in chunks)]
    by_end = groupby(zip(ends, chunks, strict=True), lambda pair: pair[0] // BATCH_SECONDS)
    batches = [[chunk for _, chunk in pairs] for _, pairs in by_end]
    done: Iterator[None] = map(_do_chunks, batches)
    if DBOS.workflow_id and chunks and ends[-1] > BATCH_SECONDS:
        # The lowest priority goes first, so the least work does.
        lane, priority = chunks[0].lane, math.ceil(ends[-1]) + LAST * chunks[0].can_wait
        keys = ([(chunk.do.__name__, chunk.ids) for chunk in batch] for batch in batches)
        children = [
            DBOS.enqueue_workflow_with_options(queued_once(CHUNKS, lane, key, priority), batch)
            for key, batch in zip(keys, batches, strict=True)
        ]
        done = (child.get_result(polling_interval_sec=POLL_SECONDS) for child in children)
    try:
        yield from (count / len(batches) for count, _ in enumerate(done, start=1))
    except dbos_error.DBOSAwaitedWorkflowMaxRecoveryAttemptsExceeded:
        log.error("Workers keep dying on a chunk of %s.", chunks[0].do.__name__)
        raise Failed from None


class Jobs(Protocol):
    def start(self, job: str, row_id: int) -> None:
        """Call after the row is committed."""


def system_database(settings: Settings) -> str:
    url = settings.database
    if url.get_backend_name() == "sqlite":
        url = settings.sqlite_file("jobs.sqlite3")
    return url.render_as_string(hide_password=False)


class QueuedJobs:
    """Hands work from a web process to whichever worker is free."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def _client(self) -> DBOSClient:
        return DBOSClient(
            system_database_url=system_database(self.settings),
            application_name=APPLICATION,
            system_database_pool_size=2,
            retry_connection_errors=False,
        )

    def start(self, job: str, row_id: int) -> None:
        try:
            self._client.enqueue(queued_once(job, JOBS[job].lane, row_id), row_id)
            if hasattr(Workplace, "of_worker"):
                DBOS.wake_queue(JOBS[job].lane.value)
        except Exception:
            # The row is committed, so the request has succeeded. Workers look for such rows.
            log.warning("The job %r for %d is not queued yet.", job, row_id, exc_info=True)
