"""What deleting rows leaves behind in SQLite's files."""

import logging
import sqlite3
import time
from contextlib import closing

from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.orm import Session

from app.db import SQLITE_BUSY_SECONDS, is_writing

log = logging.getLogger(__name__)


def scrub_files(db: Session) -> None:
    """Rewrite SQLite's file without its unused space, and empty its log. Call after the commit.

    `secure_delete` would not do: it misses the copies that earlier changes left in free pages.
    """
    if db.get_bind().dialect.name != "sqlite" or is_writing(db):
        return
    db.commit()
    with closing(db.get_bind().engine.raw_connection()) as connection:
        cursor = connection.cursor()
        try:
            cursor.execute("VACUUM")
            if not _empty_log(cursor):
                log.warning("Erased data stays in SQLite's log until a long read has ended.")
        except sqlite3.OperationalError as error:
            log.warning("Erased data stays in unused parts of SQLite's file for now: %s", error)


def _empty_log(cursor: DBAPICursor) -> bool:
    """It keeps writers out while it waits for readers, so it waits a little at a time."""
    deadline = time.monotonic() + SQLITE_BUSY_SECONDS
    cursor.execute("PRAGMA busy_timeout = 50")
    try:
        while time.monotonic() < deadline:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if not cursor.fetchall()[0][0]:
                return True
            time.sleep(0.2)
        return False
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {int(SQLITE_BUSY_SECONDS * 1000)}")
