"""Which workers are alive, as told by the Postgres advisory lock that each holds on its id."""

import secrets

from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

SILENCE_SECONDS = 60
"""After this Postgres drops the session, and so the lock, of a worker that is frozen or cut off."""
WORKER_LOCKS = int.from_bytes(b"MkBw")
ONLY = "only"
"""On SQLite the one server runs the jobs, and DBOS recovers this id's work when it next starts."""

_HOLDERS = text(f"""
    SELECT objid FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND classid = {WORKER_LOCKS} AND objsubid = 2
    AND datname = current_database()
""")


def living_workers(db: Session) -> set[str]:
    if db.get_bind().dialect.name == "sqlite":
        return {ONLY}
    return set(map(str, db.scalars(_HOLDERS)))


class Presence:
    """For use by one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._session: Connection | None = None
        self.executor_id = ONLY if engine.dialect.name == "sqlite" else str(secrets.randbits(31))

    def announce(self) -> None:
        """Take the lock, or keep it. Call more often than every SILENCE_SECONDS."""
        if self._session is not None:
            try:
                self._session.exec_driver_sql("SELECT 1")
            except DBAPIError:
                self.leave()
        if self.executor_id != ONLY and self._session is None:
            self._session = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            self._session.exec_driver_sql(
                f"SET idle_session_timeout = '{SILENCE_SECONDS}s'; "
                f"SELECT pg_advisory_lock({WORKER_LOCKS}, {self.executor_id})"
            )

    def leave(self) -> None:
        if self._session is not None:
            # Back in the pool, the connection would keep the lock.
            self._session.invalidate()
            self._session.close()
            self._session = None
