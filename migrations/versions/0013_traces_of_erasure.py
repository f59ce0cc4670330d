"""What lets an erasure reach a backup, and the examples of an exam that is gone."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("students", sa.Column("stamp", INT))
    op.add_column("examples", sa.Column("author", sa.Text()))
