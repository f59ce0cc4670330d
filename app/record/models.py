"""The record of who did what, and when."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import event
from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Numbered, now


class Action(StrEnum):
    """Each value is shown as it stands, and has at most 20 characters."""

    ACCOUNT_CREATED = "account created"
    DEACTIVATED = "account deactivated"
    REACTIVATED = "account reactivated"
    ADMIN_GRANTED = "made admin"
    ADMIN_REMOVED = "no longer admin"
    ADDRESS_CONFIRMED = "address confirmed"
    ADDRESS_FREED = "address freed"
    SIGNED_IN = "signed in"
    SESSION_ENDED = "sign-in ended"
    PASSWORD_CHANGED = "password changed"
    RESET_LINK_MADE = "reset link made"
    TWO_STEP_ON = "two-step set up"
    TWO_STEP_OFF = "two-step turned off"
    RECOVERY_CODE_USED = "recovery code used"
    SIGN_IN_RULES_SET = "sign-in rules set"
    SSO_REFUSED = "SSO access ended"
    SSO_LINKED = "SSO linked"
    SSO_UNLINKED = "SSO unlinked"
    TOKEN_CREATED = "token created"
    TOKEN_REVOKED = "token revoked"
    LMS_ADDED = "platform added"
    LMS_CHANGED = "platform changed"
    LMS_REMOVED = "platform removed"
    LMS_KEY_ROTATED = "LTI key rotated"
    LMS_LINKED = "linked to the LMS"
    LMS_UNLINKED = "unlinked from LMS"
    INVITED = "invited"
    INVITATION_ACCEPTED = "invitation accepted"
    INVITATION_WITHDRAWN = "invitation withdrawn"
    COURSE_CREATED = "course created"
    COURSE_RENAMED = "course renamed"
    MEMBER_ADDED = "member added"
    ROLE_CHANGED = "role changed"
    MEMBER_REMOVED = "member removed"
    UPLOADED = "answers uploaded"
    FILE_UPLOADED = "file uploaded"
    REUSED = "grades reused"
    EXPORTED = "marks exported"
    RELEASED = "marks released"
    HAND_BACK_SET = "student pages set"
    LINKS_MADE = "student links made"
    REGRADE_REQUESTED = "regrade requested"
    REQUEST_DECIDED = "request decided"
    CHECK_STARTED = "check started"
    CHECK_FINISHED = "check finished"
    CHECK_ABANDONED = "check abandoned"
    CHECK_WITHDRAWN = "check withdrawn"
    RETRAINED = "marks unfrozen"
    SCALE_CHANGED = "scale changed"
    KEY_CHANGED = "key changed"
    RUBRIC_CHANGED = "rubric changed"
    RULE_CHANGED = "rule changed"
    READER_AGREED = "reader agreed to"
    READER_STOPPED = "reader stopped"
    READINGS_CHANGED = "readings changed"
    STANDARD_CHANGED = "standard changed"
    ASSIGNED = "question assigned"
    SECOND_MARKING_SET = "second marking set"
    EXAM_DELETED = "exam deleted"
    EXAM_RESTORED = "exam restored"
    EXAM_PURGED = "exam purged"
    STUDENT_EXPORTED = "student exported"
    STUDENT_ERASED = "student erased"


class Event(Numbered):
    """It has no foreign keys, because it outlives what it tells of."""

    __tablename__ = "events"

    at: Mapped[datetime] = mapped_column(default=now)
    user_id: Mapped[int | None]
    who: Mapped[str]
    action: Mapped[Action]
    detail: Mapped[str]
    course_id: Mapped[int | None] = mapped_column(index=True)
    exam_id: Mapped[int | None] = mapped_column(index=True)


@event.listens_for(Event, "before_update")
@event.listens_for(Event, "before_delete")
def _refuse_change(*_arguments: object) -> None:
    raise TypeError("The record is append-only.")
