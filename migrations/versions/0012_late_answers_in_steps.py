"""An exam knows how far a late upload has come, since a big one is stored in steps."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("exams", sa.Column("late_answers", sa.String(20)))
