"""Brings a database to the format that this release uses."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from glob import escape
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from app.errors import Conflict
from app.resources import resource_dir

MIGRATION_LOCK = int.from_bytes(b"markbnd")


def _config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resource_dir("migrations")).replace("%", "%%"))
    return config


def format_of(connection: Connection) -> str | None:
    """None for an empty database. Refuses a format that this release doesn't know."""
    found = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}
    if found is not None and found not in known:
        raise Conflict(
            f"This data was written by a newer release of Markbound (format {found}). "
            "Nothing was changed. Install that release, or a later one."
        )
    return found


def migrate(engine: Engine, target: str | None = None) -> None:
    """All or nothing, and one process at a time. `target` defaults to the newest format."""
    target = target or ScriptDirectory.from_config(_config()).get_current_head()
    is_sqlite = engine.dialect.name == "sqlite"
    with (_locked_sqlite if is_sqlite else _locked_postgres)(engine) as connection:
        found = format_of(connection)
        if found == target:
            return
        if found and is_sqlite:
            _copy_aside(Path(str(engine.url.database)), found)
        command.upgrade(_config(connection), str(target))
        if is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise Conflict("The migration would leave broken references, so it was undone.")


@contextmanager
def _locked_postgres(engine: Engine) -> Iterator[Connection]:
    with engine.execution_options(isolation_level="READ COMMITTED").begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        yield connection


@contextmanager
def _locked_sqlite(engine: Engine) -> Iterator[Connection]:
    with engine.execution_options(writes=True).connect() as connection:
        # SQLite alters a table by dropping it, which with foreign keys on deletes its children.
        connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        connection.detach()
        with connection.begin():
            yield connection


def _copy_aside(file: Path, found: str) -> None:
    copy = file.with_name(_name_aside(file, found))
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def _name_aside(file: Path, found: str) -> str:
    return f"{file.stem}-format-{found}{file.suffix}"


def remove_copies_aside(engine: Engine) -> None:
    """Those made before upgrades. Nobody can be erased from them, as they are in older formats."""
    if engine.dialect.name == "sqlite":
        file = Path(str(engine.url.database))
        copies = _name_aside(Path(escape(file.name)), "[0-9]" * 4)
        for ending in ("", "-wal", "-shm"):
            for copy in file.parent.glob(copies + ending):
                copy.unlink(missing_ok=True)
