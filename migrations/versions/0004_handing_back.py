"""Students get pages of their own, and can ask for another look."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "hand_back_terms",
        _part_of("exam_id", "exams", primary_key=True),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("show_model_answers", sa.Boolean(), nullable=False),
        sa.Column("show_missed_items", sa.Boolean(), nullable=False),
        sa.Column("requests_until", sa.DateTime()),
    )
    _create_numbered(
        "student_passes",
        _part_of("student_id", "students", nullable=False, index=True),
        sa.Column("digest", sa.Text(), nullable=False, unique=True),
        sa.Column("is_link", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False, index=True),
    )
    _create_numbered(
        "regrade_requests",
        _part_of("exam_id", "exams", nullable=False, index=True),
        _part_of("response_id", "responses", nullable=False, index=True),
        sa.Column("points", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    _create_numbered(
        "saved_replies",
        _part_of("exam_id", "exams", nullable=False, index=True),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_table(
        "decisions",
        _part_of("grade_id", "grades", primary_key=True),
        _part_of("exam_id", "exams", nullable=False, index=True),
        _part_of("request_id", "regrade_requests", index=True),
        sa.Column("reply", sa.Text(), nullable=False),
        _part_of("release_id", "releases", index=True),
    )


def _part_of(name: str, table: str, **options: bool) -> sa.Column:
    return sa.Column(name, INT, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _create_numbered(name: str, *columns: sa.Column) -> None:
    own = sa.Column("id", INT, primary_key=True)
    op.create_table(name, own, *columns, sqlite_autoincrement=True)
