"""Slow work, queued with DBOS. Jobs and their chunks take row ids, and are safe to run twice.

A job looks at what is left to do, cuts it into chunks, and waits for them. So after any fault it
is simply started again. `app.operations.worker` runs both.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from sqlalchemy.orm import Session

from app.settings import Settings

if TYPE_CHECKING:
    from dbos import DBOSClient

APPLICATION = "markbound"
# Pinned: DBOS recovers only its own version's work, and by default that is a hash of the code.
VERSION = "1"
JOB_WORKFLOW, CHUNK_WORKFLOW = "run_job", "run_chunk"

log = logging.getLogger(__name__)


class Lane(StrEnum):
    """The queues. They are apart so that hours of embedding hold up nothing else."""

    JOBS = "jobs"
    READING = "reading"
    """Jobs too, which can wait on a language model for hours."""
    ROWS = "rows"
    EMBEDDING = "embedding"


@dataclass(frozen=True)
class Chunk:
    do: Callable[..., None]
    """Called with a session and `ids`."""
    ids: tuple[int, ...]
    seconds: float
    """A rough guess of how long it takes."""
    lane: Lane = Lane.ROWS
    can_wait: bool = False
    """Nobody is kept from grading until it is done, so it goes after all others."""


Crew = Callable[[Session, Sequence[Chunk]], Iterator[Chunk]]
"""Gets chunks done, in any order, and yields each once it is. Raises Interrupted at shutdown."""
Job = Callable[[Session, Settings, Crew, int], None]


def alone(db: Session, chunks: Sequence[Chunk]) -> Iterator[Chunk]:
    """The crew that is only the calling thread."""
    for chunk in chunks:
        chunk.do(db, *chunk.ids)
        yield chunk


class Jobs(Protocol):
    def start(self, job: str, row_id: int, lane: Lane = Lane.JOBS) -> None:
        """Call after the row is committed."""


def system_database(settings: Settings) -> str:
    url = settings.database
    if url.get_backend_name() == "sqlite":
        url = settings.sqlite_file("jobs.sqlite3")
    return url.render_as_string(hide_password=False)


class QueuedJobs:
    """Hands work to whichever worker is free."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def client(self) -> "DBOSClient":
        from dbos import DBOSClient

        return DBOSClient(
            system_database_url=system_database(self.settings),
            application_name=APPLICATION,
            system_database_pool_size=2,
            retry_connection_errors=False,
        )

    def start(self, job: str, row_id: int, lane: Lane = Lane.JOBS) -> None:
        try:
            self.enqueue(lane, job, (row_id,))
        except Exception:
            # The row is committed, so the request has succeeded. Workers look for such rows.
            log.warning("The job %r for %d is not queued yet.", job, row_id, exc_info=True)

    def enqueue(self, lane: Lane, name: str, ids: tuple[int, ...], priority: int = 1) -> str:
        """The id of the new workflow, or of the same one that is waiting or running already."""
        return self.client.enqueue(
            {
                "queue_name": lane.value,
                "workflow_name": JOB_WORKFLOW
                if lane in (Lane.JOBS, Lane.READING)
                else CHUNK_WORKFLOW,
                "app_version": VERSION,
                "deduplication_id": f"{name} {ids}",
                "duplication_policy": "return-existing",
                "priority": priority,
            },
            name,
            *ids,
        ).get_workflow_id()
