"""The open blind sample: what is left to grade in it, and when it is done."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db import upsert
from app.exams.models import Exam
from app.exams.service import prompts_of
from app.grading.freezes import pin
from app.grading.hand_marks import hand_marks
from app.grading.models import Auditor, BlindSample, FreezeKind, SampleStatus
from app.scoring.arrays import Ints
from app.tables import now


def open_sample(db: Session, exam: Exam) -> BlindSample | None:
    query = select(BlindSample).where(
        BlindSample.exam_id == exam.id, BlindSample.status == SampleStatus.OPEN
    )
    return db.scalar(query.execution_options(populate_existing=True))


def waiting_in(db: Session, exam: Exam, sample: BlindSample) -> Ints:
    """The ids of the sample's responses that have no hand-given mark yet, in its order."""
    hands = [hand_marks(db, prompt) for prompt in prompts_of(db, exam)]
    unsettled = np.concatenate([hand.roster.response[hand.unsettled] for hand in hands])
    ids = np.array(sample.response_ids, np.int64)
    return ids[np.isin(ids, unsettled)]


def join_auditors(db: Session, sample: BlindSample, user_id: int) -> None:
    db.execute(
        upsert(db, Auditor).values(sample_id=sample.id, user_id=user_id).on_conflict_do_nothing()
    )


def close_if_graded(db: Session, exam: Exam, sample: BlindSample) -> None:
    """Pin the marks with the last grade, so that no later change can alter the sample's result."""
    if len(waiting_in(db, exam, sample)) == 0:
        sample.graded_freeze_id = pin(db, exam, FreezeKind.RECORD).id
        sample.status, sample.closed_at = SampleStatus.DONE, now()
