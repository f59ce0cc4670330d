"""Releasing marks, and looking back at releases."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.arrays import pack
from app.errors import Conflict
from app.exams.models import Exam, Response
from app.grading.freezing import pin_for_release
from app.marks.blindness import refuse_auditor
from app.marks.hand_marks import is_kept
from app.marks.models import Freeze, Grade
from app.readiness.service import readiness_of
from app.readiness.words import ReadyVerdict, verdict_on
from app.record.models import Action
from app.record.service import note_of
from app.releases.changes import Change, changes_between, count_changes
from app.releases.editions import (
    LIVE,
    Edition,
    edition_for,
    latest_release,
    release_of,
)
from app.releases.models import Decision, Release, ReleasedComment


def release(
    db: Session,
    caller: Caller,
    exam: Exam,
    note: str,
    shown: str | None = None,
    *,
    accepted: bool = True,
) -> Release:
    """Needs `writing` and the exam's lock. `shown` is the stamp of the marks that were meant.

    Marks that are not ready go out only if the risk is `accepted`.
    """
    edition, last = edition_for(db, caller, exam, LIVE, "exported"), latest_release(db, exam)
    if shown not in (None, edition.stamp):
        raise Conflict("The marks have changed since this page was shown. Reload to see how.")
    if last and last.stamp == edition.stamp:
        raise Conflict(f"Nothing has changed since release {last.number}.")
    verdict = verdict_on(readiness_of(db, caller, exam))
    if not (verdict.ready or accepted):
        raise Conflict(
            f"Nothing was released. {verdict.statement} To release all the same, accept that risk."
        )
    freeze, told = pin_for_release(db, exam), pending_decisions(db, exam)
    return publish(db, caller, edition, freeze, note, told, verdict)


def pending_decisions(db: Session, exam: Exam) -> list[Decision]:
    """Those that no release has told yet, unless undone or overtaken by an upload."""
    pending = select(Decision).filter_by(exam_id=exam.id, release_id=None).join(Grade)
    standing = pending.join(Response).where(is_kept(), Response.replaced_at.is_(None))
    return list(db.scalars(standing.order_by(Decision.grade_id)))


def publish(
    db: Session,
    caller: Caller,
    edition: Edition,
    freeze: Freeze,
    note: str,
    told: list[Decision],
    verdict: ReadyVerdict | None,
) -> Release:
    """The one way that marks reach students. `freeze` pins the edition's."""
    exam, last = edition.exam, latest_release(db, edition.exam)
    made = Release(
        exam_id=exam.id,
        number=last.number + 1 if last else 1,
        freeze_id=freeze.id,
        user_id=caller.id,
        note=note,
        audits=edition.proofs,
        verdict=verdict.model_dump() if verdict else None,
        arrays=pack(audited=edition.audited, audited_students=edition.audited_students),
        stamp=edition.stamp,
        changes=count_changes_in(db, caller, edition),
    )
    db.add(made)
    db.flush()
    db.add_all(
        ReleasedComment(release_id=made.id, response_id=response_id, text=text)
        for response_id, text in edition.comments.items()
    )
    for decision in told:
        decision.release_id = made.id
    decided = f", with decisions: {len(told):,}" if told else ""
    early = ", early" if verdict and not verdict.ready else ""
    note_of(db, exam, Action.RELEASED, f"release {made.number}{early}{decided}")
    return made


def releases_for(db: Session, caller: Caller, exam: Exam) -> list[Release]:
    """Newest first. They tell no mark, but they do tell earlier audits' results."""
    refuse_auditor(db, caller, exam)
    releases = select(Release).where(Release.exam_id == exam.id)
    return list(db.scalars(releases.order_by(Release.number.desc())))


def changes_in(db: Session, caller: Caller, edition: Edition) -> list[Change]:
    """Since the release before it. The first has none."""
    before = _released_before(db, caller, edition)
    return changes_between(before, edition) if before else []


def count_changes_in(db: Session, caller: Caller, edition: Edition) -> int:
    before = _released_before(db, caller, edition)
    return count_changes(before, edition) if before else 0


def _released_before(db: Session, caller: Caller, edition: Edition) -> Edition | None:
    exam, own = edition.exam, edition.release
    if own is None:
        before = latest_release(db, exam)
    else:
        before = release_of(db, exam, str(own.number - 1)) if own.number > 1 else None
    return edition_for(db, caller, exam, str(before.number), "viewed") if before else None
