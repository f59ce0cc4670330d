"""Students can have several attempts, pins say what each lacks, and uploads keep their rows."""

from io import BytesIO

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
AUTO = 1
TAKEN_FOR_GRANTED = {"attempt": "latest", "code_page": "cp1252", "zeros": "unmarked"}


def upgrade() -> None:
    db = op.get_bind()
    _settle_unread_uploads(db)
    _add(
        "students",
        attempt=(INT, "1"),
        sitting=(sa.Text(), "''"),
        spared=(INT, "0"),
        waived=(INT, "0"),
    )
    empty = "X''" if db.dialect.name == "sqlite" else "''"
    blob = (sa.LargeBinary(), empty)
    _add("uploads", rows=blob, grades_data=blob, worths=(sa.JSON(), "'{}'"))
    _add("origins", essays=(sa.JSON(), "'[]'"))
    _extend_pins(db)


def _settle_unread_uploads(db: sa.Connection) -> None:
    """A file that waits for the worker can't be asked about, so it is read as it was previewed."""
    options = sa.column("options", sa.JSON())
    uploads = sa.table("uploads", sa.column("id"), sa.column("exam_id"), options)
    origins = sa.table("origins", sa.column("exam_id"), sa.column("options", sa.JSON()))
    waiting = sa.select(uploads.c.id, origins.c.options).where(
        uploads.c.exam_id == origins.c.exam_id
    )
    for upload_id, chosen in db.execute(waiting).all():
        own = uploads.update().where(uploads.c.id == upload_id)
        db.execute(own.values(options=TAKEN_FOR_GRANTED | chosen))


def _add(table: str, **columns: tuple[sa.types.TypeEngine, str]) -> None:
    """Columns with no default, filled with the given SQL."""
    db = op.get_bind()
    for name, (kind, value) in columns.items():
        op.add_column(table, sa.Column(name, kind))
        db.execute(sa.text(f'UPDATE {table} SET "{name}" = {value}'))
    # SQLite rebuilds the table, and would forget the ids of rows that were deleted.
    sequence = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    own = sa.select(sequence.c.seq).where(sequence.c.name == table)
    last_id = db.scalar(own) if db.dialect.name == "sqlite" else None
    numbered = {"sqlite_autoincrement": table != "origins"}
    with op.batch_alter_table(table, table_kwargs=numbered) as batch:
        for name, (kind, _) in columns.items():
            batch.alter_column(name, existing_type=kind, nullable=False)
        if table == "students":
            batch.drop_constraint(op.f("uq_students_exam_id_key"), type_="unique")
            key = ["exam_id", "key", "attempt"]
            batch.create_unique_constraint(op.f("uq_students_exam_id_key_attempt"), key)
    if last_id is not None:
        db.execute(sequence.delete().where(sequence.c.name == table))
        db.execute(sequence.insert().values(name=table, seq=last_id))


def _extend_pins(db: sa.Connection) -> None:
    """What is pinned goes on giving the totals that it gave, so it gains no new gap."""
    freezes = sa.table("freezes", sa.column("id"), sa.column("cohort", sa.LargeBinary()))
    for freeze_id in db.scalars(sa.select(freezes.c.id)).all():
        own = freezes.c.id == freeze_id
        stored = db.scalar(sa.select(freezes.c.cohort).where(own))
        with np.load(BytesIO(stored), allow_pickle=False) as old:
            ids, outside, gaps = old["ids"], old["outside"], old["lacking"].astype(np.int64) * AUTO
        others, packed = gaps | (outside != 0) * AUTO, BytesIO()
        arrays = {"first": ids, "others": others, "gaps": gaps, "waived": np.zeros_like(gaps)}
        np.savez(packed, allow_pickle=False, ids=ids, outside=outside, **arrays)
        db.execute(freezes.update().where(own).values(cohort=packed.getvalue()))
