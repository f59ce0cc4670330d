"""Erasing one student from one exam, with everything that was derived from their data."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, courses_owned_by
from app.accounts.permissions import Can
from app.caching import forget
from app.db import writing
from app.errors import Conflict
from app.exams.models import Exam, Response, Student
from app.exams.service import attempts_of, prompts_of, student_count, student_for
from app.grading.freezing import thaw
from app.grading.ledger import hand_over
from app.lti.roster import forget_unmatched
from app.marks.holds import frozen_prompt_ids
from app.marks.samples import open_sample
from app.migrate import remove_copies_aside
from app.privacy import copies, erased
from app.privacy.pinned import remove_from_pinned
from app.privacy.traces import scrub_files
from app.readers.readings import hand_over_readings
from app.record.models import Action
from app.record.service import note
from app.releases.models import Release
from app.settings import Settings
from app.tables import random_stamp

MOST_NAMESAKES = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Consequences:
    responses: int
    examples: int
    releases: int
    ends_freeze: bool
    abandons_audit: bool
    is_only_student: bool


def consequences(db: Session, exam: Exam, student: Student) -> Consequences:
    ids = [attempt.id for attempt in attempts_of(db, student)]
    responses = select(func.count()).where(Response.student_id.in_(ids))
    return Consequences(
        responses=db.execute(responses).scalar_one(),
        examples=sum(len(copies.examples_from(db, one)) for one in ids),
        releases=db.execute(select(func.count()).where(Release.exam_id == exam.id)).scalar_one(),
        ends_freeze=bool(frozen_prompt_ids(db, exam)),
        abandons_audit=open_sample(db, exam) is not None,
        is_only_student=student_count(db, exam) == 1,
    )


def namesakes(db: Session, caller: Caller, student: Student) -> list[tuple[Exam, Student]]:
    """The same id in the caller's other exams, deleted ones too. It may be another person."""
    owned = [course.id for course in courses_owned_by(db, caller)]
    same = select(Exam, Student).join(Student).where(Exam.course_id.in_(owned))
    same = same.where(Student.key == student.key, Student.attempt == 1, Exam.id != student.exam_id)
    return list(db.execute(same.order_by(Exam.id.desc()).limit(MOST_NAMESAKES)).all())


def erase(
    db: Session, settings: Settings, caller: Caller, student_id: int, *, end_freeze: bool
) -> Exam:
    """Commits, since the files can only be scrubbed afterwards."""
    digests = copies.digests_in(db, student_for(db, caller, student_id, Can.HANDLE_DATA)[0])
    with writing(db):
        exam, student = student_for(db, caller, student_id, Can.HANDLE_DATA)
        _require_erasable(consequences(db, exam, student), end_freeze)
        remembered = copies.remembered_rows(db, exam, attempts_of(db, student))
        lines = erase_rows(db, caller, exam, student, digests)
    forget(remembered)
    try:
        remove_copies_aside(db.get_bind().engine)
        erased.add(settings.data_dir, lines)
    except OSError:
        log.exception("The data folder can’t be changed, so a restore may undo this erasure.")
    scrub_files(db)
    return exam


def erase_rows(
    db: Session,
    caller: Caller | None,
    exam: Exam,
    student: Student,
    digests: Mapping[str, bytes] = {},
) -> list[str]:
    """Needs `writing`. Returns the lines for the list of erasures."""
    ids = [attempt.id for attempt in attempts_of(db, student)]
    lines = erased.lines_for(db, select(Student.id).where(Student.id.in_(ids)))
    # The first attempt goes last, since the others refer to it.
    for attempt_id in reversed(ids):
        _erase(db, exam, attempt_id, digests)
    forget_unmatched(db, exam)
    note(db, caller, Action.STUDENT_ERASED, course_id=exam.course_id, exam_id=exam.id)
    return list(lines)


def _require_erasable(ahead: Consequences, end_freeze: bool) -> None:
    if ahead.is_only_student:
        raise Conflict("This is the exam’s only student. Delete the exam, and empty the trash.")
    if ahead.ends_freeze and not end_freeze:
        raise Conflict(
            "This exam’s marks are frozen for a check, and erasing a student ends that. "
            "Reload the page to agree to it, or send `end_freeze=true`."
        )


def _erase(db: Session, exam: Exam, student_id: int, digests: Mapping[str, bytes]) -> None:
    own = db.execute(select(Response.id, Response.text).filter_by(student_id=student_id)).all()
    # Or erasing the students whom a check found wrongly marked would buy a better bound.
    thaw(db, exam, "The machine had to learn again.")
    copied = copies.remove_examples(db, student_id)
    copies.remove_reusable_comments(db, student_id)
    copies.remove_saved_replies(db, exam, student_id)
    copies.remove_waiting_files(db, exam)
    copies.void_kept_replies(db, exam)
    for prompt in prompts_of(db, exam):
        hand_over_readings(db, prompt, student_id)
        hand_over(db, prompt, student_id)
        prompt.touch(pool=True)
    db.execute(delete(Student).where(Student.id == student_id))
    exam.cohort_version = random_stamp()
    copies.remove_embeddings(db, [*copied, *(text for _, text in own if text)], digests)
    remove_from_pinned(db, exam, student_id, np.array([one.id for one in own], np.int64))
