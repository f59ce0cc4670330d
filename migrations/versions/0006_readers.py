"""Readers and their readings; consent to a language model; what made each sheet."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("prompts", sa.Column("readings_version", INT))
    op.add_column("sheets", sa.Column("made_by", sa.JSON()))
    op.create_table(
        "readers",
        sa.Column("id", INT, primary_key=True),
        _part_of("prompts", "prompt_id"),
        *_required(kind=sa.String(20), name=sa.Text(), brief=sa.Text(), scale_version=INT),
        *_required(items=sa.JSON(), in_use_to=INT),
        sa.Column("caught_up", INT),
        sa.UniqueConstraint("prompt_id", "kind", "name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "readings",
        sa.Column("id", INT, primary_key=True),
        _part_of("readers", "reader_id"),
        _part_of("responses", "response_id"),
        sa.Column("level", INT),
        sa.Column("confidence", sa.Double()),
        sa.Column("merit", sa.Double()),
        sa.Column("ticks", sa.JSON()),
        *_required(quotes=sa.JSON(), is_example=sa.Boolean(), problem=sa.Text(), tries_left=INT),
        sa.UniqueConstraint("reader_id", "response_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_readings_response_id", "readings", ["response_id"])
    op.create_table(
        "reader_consents",
        _part_of("exams", "exam_id"),
        *_required(url=sa.Text(), model=sa.Text(), problem=sa.Text()),
        sa.Column("paused_until", sa.DateTime()),
        sa.PrimaryKeyConstraint("exam_id"),
    )
    # Other encoders now get their own pooling and prefix, so their old vectors would not match.
    op.execute(
        "DELETE FROM embeddings WHERE prompt_id IN "
        "(SELECT id FROM prompts WHERE encoder <> 'Xenova/all-MiniLM-L6-v2')"
    )


def _required(**columns: sa.types.TypeEngine) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name, kind in columns.items()]


def _part_of(table: str, name: str) -> sa.Column:
    return sa.Column(name, INT, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)
