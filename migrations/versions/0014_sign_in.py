"""Two-step sign-in, the admins' rules, the provider's word, and sign-ins confined to a launch."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for column in (
        sa.Column("code_key", sa.Text()),
        sa.Column("code_step", INT),
        sa.Column("vouched_at", sa.DateTime()),
        sa.Column("voucher", sa.Text()),
        sa.Column("refresh_token", sa.Text()),
        sa.Column("asked_at", sa.DateTime()),
        sa.Column("is_disowned", sa.Boolean(), nullable=False, server_default=sa.false()),
    ):
        op.add_column("users", column)
    op.add_column("credentials", sa.Column("launched", sa.JSON()))
    op.add_column("credentials", sa.Column("offered_key", sa.Text()))
    op.create_table(
        "sign_in_rules",
        sa.Column("number", INT, autoincrement=False, nullable=False),
        sa.Column("needs_two_steps", sa.Boolean(), nullable=False),
        sa.Column("only_issuer", sa.Text()),
        sa.PrimaryKeyConstraint("number", name="pk_sign_in_rules"),
    )
    # Those who have used single sign-on get the usual days of grace, from now.
    op.execute(
        sa.text(
            "UPDATE users SET vouched_at = :now "
            "WHERE id IN (SELECT user_id FROM identities WHERE issuer NOT LIKE 'LTI %')"
        ).bindparams(sa.bindparam("now", datetime.now(UTC).replace(tzinfo=None), sa.DateTime()))
    )
    # Any of these may have come from a launch.
    op.execute(
        "DELETE FROM credentials WHERE kind IN ('session', 'browser') "
        "AND user_id IN (SELECT user_id FROM identities WHERE issuer LIKE 'LTI %')"
    )
