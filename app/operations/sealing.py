"""Telling a whole backup from a damaged one.

A backup ends, after SQLite's last page, with the SHA-256 of all before it. Its header says that it
does, so that one which was cut short can't pass for one from before there were checksums.
"""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine, select

from app.arrays import unpack
from app.errors import Invalid
from app.schema import metadata

APPLICATION_ID, SEALED = b"MkBk", 1
"""For the two fields that SQLite's header leaves to applications, at bytes 68 and 60."""
CHECKSUM_BYTES = 32
PACKED = ("arrays", "cohort", "order")
"""Columns of zipped arrays, which have checksums of their own."""


class Damaged(Invalid):
    def __init__(self, sign: str) -> None:
        super().__init__(f"The backup is damaged or incomplete: {sign}. Nothing was restored.")


def header_of(file: Path) -> bytes:
    with file.open("rb") as start:
        return start.read(100)


def is_backup(file: Path) -> bool:
    return header_of(file)[68:72] == APPLICATION_ID


def is_sealed(file: Path) -> bool:
    return any(header_of(file)[60:64])


def read_only(file: Path) -> Engine:
    address = f"{file.resolve().as_uri()}?mode=ro"
    return create_engine(
        URL.create("sqlite"), creator=lambda: sqlite3.connect(address, uri=True), poolclass=NullPool
    )


def seal(file: Path) -> None:
    with closing(sqlite3.connect(file)) as finished:
        # One self-contained file, with no write-ahead log beside it.
        finished.execute("PRAGMA journal_mode=DELETE")
        finished.execute(f"PRAGMA application_id={int.from_bytes(APPLICATION_ID)}")
        finished.execute(f"PRAGMA user_version={SEALED}")
    with file.open("ab") as end:
        end.write(_checksum(file, end.tell()))
        end.flush()
        os.fsync(end.fileno())


def check_file(file: Path) -> None:
    """Raises Damaged. Without a checksum it goes by the file's length and structure."""
    header, size = header_of(file), file.stat().st_size
    pages = int.from_bytes(header[16:18]) * int.from_bytes(header[28:32])
    if size != (whole := pages + CHECKSUM_BYTES * is_sealed(file)):
        raise Damaged(f"it has {size:,} bytes, and should have {whole:,}")
    if is_sealed(file):
        with file.open("rb") as end:
            end.seek(pages)
            if end.read() != _checksum(file, pages):
                raise Damaged("it doesn’t match its checksum")
        return
    try:
        with closing(read_only(file).raw_connection()) as backup:
            cursor = backup.cursor()
            cursor.execute("PRAGMA integrity_check(1)")
            is_sound = cursor.fetchall() == [("ok",)]
            cursor.execute("PRAGMA foreign_key_check")
            is_sound = is_sound and not cursor.fetchone()
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        is_sound = False
    if not is_sound:
        raise Damaged("its tables don’t fit together")


def read_every_value(backup: Engine) -> None:
    """Of one in today's format. It raises whatever reading a damaged value raises."""
    with backup.connect() as connection:
        for table in metadata.sorted_tables:
            packed = [name for name in PACKED if name in table.columns]
            for row in connection.execute(select(table).execution_options(yield_per=100)):
                for name in packed:
                    unpack(getattr(row, name))


def _checksum(file: Path, length: int) -> bytes:
    digest = hashlib.sha256()
    with file.open("rb") as content:
        while part := content.read(min(1 << 20, length - content.tell())):
            digest.update(part)
    return digest.digest()
