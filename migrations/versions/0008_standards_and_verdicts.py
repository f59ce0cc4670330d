"""An exam has a standard, and a release says whether it was met. Readiness replaces a split."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("exams", sa.Column("standard", sa.JSON()))
    op.add_column("releases", sa.Column("verdict", sa.JSON()))
    op.drop_table("agreed_splits")
