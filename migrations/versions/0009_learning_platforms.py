"""Learning platforms, and what of theirs is linked to courses, exams and students."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "lti_keys",
        sa.Column("number", INT, autoincrement=False, nullable=False),
        sa.Column("jwk", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_lti_keys")),
    )
    op.create_table(
        "lti_platforms",
        sa.Column("id", INT, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("deployments", sa.JSON(), nullable=False),
        sa.Column("auth_url", sa.Text(), nullable=False),
        sa.Column("token_url", sa.Text(), nullable=False),
        sa.Column("keys_url", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("realm", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_platforms")),
        sa.UniqueConstraint("issuer", "client_id", name=op.f("uq_lti_platforms_issuer_client_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_arrivals",
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("platform_id", INT, nullable=False),
        sa.Column("ticket", sa.Text(), nullable=True),
        sa.Column("claims", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_arrivals_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("state", name=op.f("pk_lti_arrivals")),
        sa.UniqueConstraint("ticket", name=op.f("uq_lti_arrivals_ticket")),
    )
    with op.batch_alter_table("lti_arrivals", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_lti_arrivals_expires_at"), ["expires_at"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_lti_arrivals_platform_id"), ["platform_id"], unique=False
        )

    op.create_table(
        "lti_courses",
        sa.Column("id", INT, nullable=False),
        sa.Column("platform_id", INT, nullable=False),
        sa.Column("deployment", sa.Text(), nullable=False),
        sa.Column("context", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("course_id", INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_lti_courses_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_courses_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_courses")),
        sa.UniqueConstraint(
            "platform_id",
            "deployment",
            "context",
            name=op.f("uq_lti_courses_platform_id_deployment_context"),
        ),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("lti_courses", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lti_courses_course_id"), ["course_id"], unique=False)

    op.create_table(
        "lti_activities",
        sa.Column("id", INT, nullable=False),
        sa.Column("lms_course_id", INT, nullable=False),
        sa.Column("resource", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("exam_id", INT, nullable=True),
        sa.Column("placed", sa.Text(), nullable=False),
        sa.Column("is_canvas", sa.Boolean(), nullable=False),
        sa.Column("roster_url", sa.Text(), nullable=True),
        sa.Column("columns_url", sa.Text(), nullable=True),
        sa.Column("column_url", sa.Text(), nullable=True),
        sa.Column("scopes", sa.JSON(), nullable=False),
        sa.Column("column_label", sa.Text(), nullable=False),
        sa.Column("column_maximum", sa.BigInteger(), nullable=True),
        sa.Column("read_at", sa.DateTime(), nullable=True),
        sa.Column("asked_at", sa.DateTime(), nullable=True),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("sent_release", INT, nullable=True),
        sa.Column("choices", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["exam_id"], ["exams.id"], name=op.f("fk_lti_activities_exam_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["lms_course_id"],
            ["lti_courses.id"],
            name=op.f("fk_lti_activities_lms_course_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_activities")),
        sa.UniqueConstraint(
            "lms_course_id", "resource", name=op.f("uq_lti_activities_lms_course_id_resource")
        ),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("lti_activities", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lti_activities_due_at"), ["due_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_lti_activities_exam_id"), ["exam_id"], unique=False)

    op.create_table(
        "lti_staff",
        sa.Column("lms_course_id", INT, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("role", sa.String(20), nullable=False),
        sa.Column("was_listed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lms_course_id"],
            ["lti_courses.id"],
            name=op.f("fk_lti_staff_lms_course_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_lti_staff_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lms_course_id", "user_id", name=op.f("pk_lti_staff")),
    )
    op.create_table(
        "lti_learners",
        sa.Column("id", INT, nullable=False),
        sa.Column("activity_id", INT, nullable=False),
        sa.Column("exam_id", INT, nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("identifiers", sa.JSON(), nullable=False),
        sa.Column("student_id", INT, nullable=True),
        sa.Column("by_hand", sa.Boolean(), nullable=False),
        sa.Column("found", sa.BigInteger(), nullable=True),
        sa.Column("ours", sa.BigInteger(), nullable=True),
        sa.Column("wanted", sa.BigInteger(), nullable=True),
        sa.Column("replaces", sa.BigInteger(), nullable=True),
        sa.Column("delivery", sa.String(20), nullable=True),
        sa.Column("tries", INT, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["lti_activities.id"],
            name=op.f("fk_lti_learners_activity_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["exam_id"], ["exams.id"], name=op.f("fk_lti_learners_exam_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["student_id"],
            ["students.id"],
            name=op.f("fk_lti_learners_student_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_learners")),
        sa.UniqueConstraint(
            "activity_id", "subject", name=op.f("uq_lti_learners_activity_id_subject")
        ),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("lti_learners", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lti_learners_exam_id"), ["exam_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_lti_learners_student_id"), ["student_id"], unique=False
        )
