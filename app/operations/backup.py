"""A backup is a SQLite file in the format of the install that it came from, whichever database."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    Engine,
    LargeBinary,
    MetaData,
    Table,
    Text,
    cast,
    event,
    func,
    select,
)
from sqlalchemy.types import NullType

from app.db import connect
from app.errors import Conflict, Invalid, Refusal
from app.migrate import format_of, migrate
from app.operations.later_erasures import LaterErasures, Source
from app.operations.sealing import Damaged, check_file, is_backup, is_sealed, read_every_value, seal
from app.privacy import erased
from app.settings import Settings

UNSEALED = (
    "This backup is from before they had checksums. Its length, structure and values are sound, "
    "but a changed letter or number can’t be noticed."
)
ROWS_PER_COPY, BLOB_ROWS_PER_COPY = 5_000, 100


def back_up(engine: Engine, file: Path) -> None:
    """From one snapshot, so the service can keep running. `file` appears whole or not at all."""
    if file.exists() and not (file.is_file() and (is_backup(file) or not file.stat().st_size)):
        raise Invalid(f"{file} exists and is not a backup, so it was left alone.")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder, engine.connect() as source:
        if (found := format_of(source)) is None:
            raise Invalid("There is no data here. Check DATABASE_URL and MARKBOUND_DATA_DIR.")
        draft = Path(folder, "backup")
        draft.touch(mode=0o600)
        with _opened(draft) as copy:
            migrate(copy, found)
            with copy.begin() as target:
                _copy_rows(source, target)
        seal(draft)
        draft.replace(file)


def restore(
    engine: Engine, settings: Settings, file: Path, erasures_from: Sequence[Source] = ()
) -> list[str]:
    """Into an install with no accounts, in one transaction. Returns what the admin must be told.

    The backup is checked, upgraded and rid of erased students in a copy, before anything changes.
    """
    if not is_backup(file):
        raise Invalid(f"{file} is not a Markbound backup, or its start is damaged.")
    later, remarks = LaterErasures(), [] if is_sealed(file) else [UNSEALED]
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(file, Path(folder, "backup"))
        check_file(copy)
        with _opened(copy) as backup:
            with _as_damage(unless=not remarks):
                later.gather(backup, erasures_from, _nearby(settings, file))
                migrate(backup)
                if remarks:
                    read_every_value(backup)
            later.repeat(backup, settings)
            _load(backup, engine)
    if later.lines:
        erased.add(settings.data_dir, later.lines)
    return [*remarks, *later.report()]


def _nearby(settings: Settings, file: Path) -> Iterator[Path]:
    """The install's list of erasures, and any list or other backup beside this one."""
    for other in dict.fromkeys([settings.data_dir / erased.NAME, *sorted(file.parent.iterdir())]):
        is_readable = os.access(other, os.R_OK) and other.is_file()
        if is_readable and other != file and (other.name == erased.NAME or is_backup(other)):
            yield other


@contextmanager
def _as_damage(*, unless: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        is_full = getattr(getattr(error, "orig", None), "sqlite_errorname", "") == "SQLITE_FULL"
        if unless or is_full or isinstance(error, Refusal | OSError):
            raise
        raise Damaged("some of it can’t be read") from error


def _load(backup: Engine, engine: Engine) -> None:
    migrate(engine)
    with backup.connect() as source, engine.execution_options(writes=True).begin() as target:
        tables = {table.name: table for table in _tables(target)}
        if target.scalar(select(tables["users"]).limit(1)):
            raise Conflict("This install has accounts already. Restore into an empty one.")
        _copy_rows(source, target)


@contextmanager
def _opened(file: Path) -> Iterator[Engine]:
    engine = connect(URL.create("sqlite", database=str(file)))
    try:
        yield engine
    finally:
        engine.dispose()


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, parents first. JSON is left as the text that it is stored as."""
    metadata = MetaData()

    @event.listens_for(metadata, "column_reflect")
    def untyped_json(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        if isinstance(column["type"], JSON):
            column["type"] = NullType()

    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name != "alembic_version"]


def _copy_rows(source: Connection, target: Connection) -> None:
    originals, tables = {table.name: table for table in _tables(source)}, _tables(target)
    # An unused install can hold a set-up link, and the like.
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        original = originals[table.name]
        columns = [
            cast(column, Text).label(column.name) if isinstance(column.type, NullType) else column
            for column in original.columns
        ]
        has_blobs = any(isinstance(column.type, LargeBinary) for column in original.columns)
        rows = (
            select(*columns)
            .order_by(*original.primary_key)
            .execution_options(yield_per=BLOB_ROWS_PER_COPY if has_blobs else ROWS_PER_COPY)
        )
        for batch in source.execute(rows).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
        if target.dialect.name == "postgresql" and "id" in table.columns:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
