"""Takes a student out of everything that pins marks, and leaves the others' marks as they were."""

import hashlib

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.arrays import pack, unpack
from app.audits.models import Audit
from app.audits.service import audits_of, order_of
from app.exams.models import Exam, Prompt
from app.marks.models import BlindSample, Freeze, FreezeKind, StoredSheet
from app.marks.pins import pinned_marks
from app.releases.changes import count_changes
from app.releases.editions import released_edition
from app.releases.feed import forget_marks
from app.releases.models import Release
from app.scoring.arrays import Ints
from app.tables import random_stamp

LEFT_OUT = "A student has been erased since, and is left out of this check’s figures."


def remove_from_pinned(db: Session, exam: Exam, student_id: int, response_ids: Ints) -> None:
    forget_marks(db, exam, response_ids)
    freezes = select(Freeze).where(Freeze.exam_id == exam.id)
    db.execute(delete(Freeze).where(Freeze.exam_id == exam.id, Freeze.kind == FreezeKind.LISTING))
    positions = {freeze.id: _leave_cohort(freeze, student_id) for freeze in db.scalars(freezes)}
    sheets = select(StoredSheet.id).join(Prompt).where(Prompt.exam_id == exam.id)
    for sheet_id in db.scalars(sheets).all():
        _leave_sheet(db.get_one(StoredSheet, sheet_id, populate_existing=True), student_id)
        db.flush()
    for audit in audits_of(db, exam):
        if (position := positions[audit.sample.freeze_id]) is not None:
            _leave_audit(audit, position, response_ids)
    gone = set(response_ids.tolist())
    for sample in db.scalars(select(BlindSample).where(BlindSample.exam_id == exam.id)):
        sample.response_ids = [one for one in sample.response_ids if one not in gone]
    releases = select(Release).where(Release.exam_id == exam.id).order_by(Release.number)
    before, every = None, db.scalars(releases).all()
    for release in every:
        _leave_release(release, student_id, response_ids)
    for release in every if len(every) > 1 else ():
        edition = released_edition(db, exam, release, pinned_marks(db, release.freeze_id))
        release.changes = count_changes(before, edition) if before else 0
        before = edition


def _leave_cohort(freeze: Freeze, student_id: int) -> int | None:
    """The position that the student had, if they were in it."""
    cohort = unpack(freeze.cohort)
    theirs = cohort["ids"] == student_id
    if not theirs.any():
        return None
    freeze.cohort = pack(**{name: array[~theirs] for name, array in cohort.items()})
    return int(theirs.argmax())


def _leave_sheet(sheet: StoredSheet, student_id: int) -> None:
    arrays = unpack(sheet.arrays)
    others = arrays["student"] != student_id
    arrays = {name: array[others] for name, array in arrays.items()}
    # A group of twins goes by its first response's id, which may have been this student's.
    _, first, group = np.unique(arrays["group"], return_index=True, return_inverse=True)
    arrays["group"] = arrays["response"][first][group]
    # The new version keeps every process from serving its cached copy.
    sheet.arrays, sheet.version = pack(**arrays), random_stamp()


def _leave_audit(audit: Audit, position: int, response_ids: Ints) -> None:
    order = order_of(audit)
    if audit.unit == "student":
        theirs, order = order == position, order - (order > position)
    else:
        theirs = np.isin(order, response_ids)
    audit.size -= int(np.count_nonzero(theirs[: audit.size]))
    audit.population -= int(np.count_nonzero(theirs))
    audit.order = pack(order=order[~theirs])
    freeze = audit.sample.freeze
    if LEFT_OUT not in freeze.end_reason:
        freeze.end_reason = f"{freeze.end_reason} {LEFT_OUT}".strip()


def _leave_release(release: Release, student_id: int, response_ids: Ints) -> None:
    arrays = unpack(release.arrays)
    release.arrays = pack(
        audited=np.setdiff1d(arrays["audited"], response_ids),
        audited_students=np.setdiff1d(arrays["audited_students"], [student_id]),
    )
    # Clients that poll with an ETag must see that a line has gone.
    release.stamp = hashlib.sha256(str(random_stamp()).encode()).hexdigest()
