"""Connections and transactions that behave alike on SQLite and Postgres.

A session reads from one snapshot and takes no lock. Changes go inside `writing`, or through
`patiently` if they may need a model or a forecast.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Lock
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session, sessionmaker

SQLITE_BUSY_SECONDS = 30
ROWS_PER_QUERY = 5_000
"""Well below either database's limit on parameters."""
MOST_STEPS_OUT = 3
"""For one need. Past that, others change what it rests on faster than it is worked out."""

Result = TypeVar("Result")

_sqlite_writers: dict[URL, Lock] = {}


def connect(url: URL) -> Engine:
    # Parameters hold students' answers, which must stay out of tracebacks.
    shared: dict[str, Any] = {"hide_parameters": True, "pool_size": 10}
    if url.get_backend_name() != "sqlite":
        engine = create_engine(url, isolation_level="REPEATABLE READ", pool_pre_ping=True, **shared)
        event.listen(engine, "connect", _configure_postgres)
        return engine
    engine = create_engine(
        url,
        max_overflow=-1,
        connect_args={"timeout": SQLITE_BUSY_SECONDS, "isolation_level": None},
        **shared,
    )
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _configure_postgres(connection: Any, _record: object) -> None:
    # By default a machine that vanishes in mid-transaction keeps its exam locked for two hours.
    connection.execute(
        "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
        "SET tcp_keepalives_count = 3"
    )
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # FULL: an acknowledged grade survives a power cut, not only a crash.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A deferred transaction that later writes fails at once if another wrote in between.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


class Interrupted(Exception):
    """Work was cut short by something that will pass."""


def is_passing(error: Exception) -> bool:
    """Whether the same work may succeed later, as after a restart or once the disk has room."""
    if isinstance(error, DBAPIError):
        is_over_a_limit = (getattr(error.orig, "sqlstate", None) or "").startswith("54")
        is_outage = isinstance(error, OperationalError) or error.connection_invalidated
        return is_outage and not is_over_a_limit
    return isinstance(error, Interrupted | PoolTimeout)


def session_factory(engine: Engine) -> sessionmaker[Session]:
    sessions = sessionmaker(engine, expire_on_commit=False)
    event.listen(sessions, "after_flush", lambda db, _context: db.info.update(has_changed=True))
    return sessions


def is_writing(db: Session) -> bool:
    return bool(db.info.get("writing"))


@contextmanager
def writing(db: Session) -> Iterator[None]:
    """One transaction, committed at the end or not at all. A nested use joins the outer one.

    Rows loaded earlier are not refreshed: look up again whatever the change depends on.
    """
    if is_writing(db):
        yield
        return
    stop_reading(db)
    is_sqlite = db.get_bind().dialect.name == "sqlite"
    # On Postgres, writers queue on a row lock and must then see what the last one wrote.
    options = {"writes": True} if is_sqlite else {"isolation_level": "READ COMMITTED"}
    with _in_line(db.get_bind().engine.url) if is_sqlite else nullcontext():
        db.info.update(writing=True, has_changed=False, touched=set())
        try:
            db.connection(execution_options=options)
            yield
            db.commit()
        except BaseException:
            db.rollback()
            raise
        finally:
            db.info.update(writing=False, touched=set())


@contextmanager
def _in_line(url: URL) -> Iterator[None]:
    """SQLite's own waiting is a poll, which can miss every gap between a big upload's steps."""
    line = _sqlite_writers.setdefault(url, Lock())
    if not line.acquire(timeout=SQLITE_BUSY_SECONDS):
        raise PoolTimeout("Another change has kept the database locked.")
    try:
        yield
    finally:
        line.release()


class _SteppingOut(BaseException):
    def __init__(self, work: Callable[[], object]) -> None:
        self.work = work


def patiently(db: Session, change: Callable[[], Result]) -> Result:
    """`change` inside `writing`. Where it would `step_out`, it is undone and later run again."""
    if is_writing(db):
        return change()
    needs = Counter[Hashable]()
    while True:
        db.info["needs"] = needs
        try:
            with writing(db):
                return change()
        except _SteppingOut as out:
            work = out.work
        finally:
            del db.info["needs"]
        work()


def has_changed(db: Session) -> bool:
    """Whether the change under way has added or altered a row that it had loaded."""
    return bool(db.info.get("has_changed") or db.new or db.dirty)


def is_overtaken(db: Session) -> bool:
    """Whether the change under way has given up stepping out, and now does its work in the lock."""
    return any(times > MOST_STEPS_OUT for times in db.info.get("needs", {}).values())


def may_step_out(db: Session) -> bool:
    return "needs" in db.info and not is_overtaken(db)


def step_out(db: Session, need: Hashable, work: Callable[[], object]) -> None:
    """Call before slow work. Inside `patiently`, it leaves the lock, and `work` fills the cache."""
    if may_step_out(db):
        db.info["needs"][need] += 1
        if not is_overtaken(db):
            raise _SteppingOut(work)


def stop_reading(db: Session) -> None:
    """Give the connection back before slow work, unless a change is under way."""
    if not is_writing(db):
        db.commit()


def upsert(db: Session, table: Any) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    is_sqlite = db.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)
