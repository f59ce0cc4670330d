"""A prompt can have a key."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("prompts", sa.Column("key", sa.JSON(), nullable=True))
    op.add_column("prompts", sa.Column("capitals_since", sa.JSON(), nullable=True))
