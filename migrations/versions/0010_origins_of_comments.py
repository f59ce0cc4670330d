"""A reused comment knows the question that it came from, so that an erasure can reach it."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("reusable_comments", sa.Column("first_prompt_id", INT))
