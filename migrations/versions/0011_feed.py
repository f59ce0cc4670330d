"""The feed of changed marks; which responses a model had before late ones came."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("prompts", sa.Column("earlier_pool", sa.JSON()))
    op.create_table(
        "feed_ledgers",
        _key_in("prompts", "prompt_id"),
        *_required(state=sa.Text(), turn=INT, version=INT, arrays=sa.LargeBinary()),
        sa.PrimaryKeyConstraint("prompt_id"),
    )
    op.create_table(
        "feed_turns",
        _key_in("exams", "exam_id"),
        *_required(number=INT, stamp=INT),
        sa.PrimaryKeyConstraint("exam_id", "number"),
    )
    commented = sa.text("comment IS NOT NULL")
    op.create_index(
        "ix_responses_commented",
        "responses",
        ["prompt_id"],
        sqlite_where=commented,
        postgresql_where=commented,
    )


def _required(**columns: sa.types.TypeEngine) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name, kind in columns.items()]


def _key_in(table: str, name: str) -> sa.Column:
    return sa.Column(name, INT, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)
