"""Questions can have a rubric, and grades, examples and sheets its ticks."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("prompts", sa.Column("stored_rubric", sa.JSON()))
    op.add_column("sheets", sa.Column("rubric", sa.JSON()))
    op.add_column("grades", sa.Column("ticks", sa.Text()))
    op.add_column("grades", sa.Column("adjustment", sa.BigInteger()))
    op.add_column("examples", sa.Column("ticks", sa.Text()))
