"""The open blind sample: which answers are in it, and which are left to grade."""

from functools import cache

import numpy as np
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from app.errors import Conflict
from app.exams.models import Exam, Response
from app.exams.service import prompts_of
from app.marks.hand_marks import HandMarks, hand_marks, twin_ids
from app.marks.models import BlindSample, SampleStatus
from app.scoring.arrays import NO_LEVEL, Flags, Ints


class InOpenCheck(Conflict):
    def __init__(self) -> None:
        super().__init__("This answer is in the open check, and must be graded blind there.")


@cache
def _open_in() -> Select[BlindSample]:
    found = select(BlindSample).filter_by(exam_id=bindparam("exam"), status=SampleStatus.OPEN)
    return found.execution_options(populate_existing=True)


def open_sample(db: Session, exam: Exam) -> BlindSample | None:
    return db.scalar(_open_in(), {"exam": exam.id})


def drawn_in(sample: BlindSample | None, hand: HandMarks) -> Flags:
    """A prompt's responses that are in the sample, with their twins."""
    if sample is None:
        return np.zeros(len(hand.level), bool)
    return hand.roster.twins_of(sample.response_ids)


def lacks_verdict(hand: HandMarks) -> Flags:
    """Only a blind grade settles a drawn answer, whatever mark it has by now."""
    return np.asarray(hand.verdict == NO_LEVEL)


def waiting_in(db: Session, exam: Exam, sample: BlindSample) -> Ints:
    """The ids of the sample's responses that are still to be graded, in its order."""
    hands = [hand_marks(db, prompt) for prompt in prompts_of(db, exam)]
    waiting = np.concatenate([hand.roster.response[lacks_verdict(hand)] for hand in hands])
    ids = np.array(sample.response_ids, np.int64)
    return ids[np.isin(ids, waiting)]


def require_not_drawn(db: Session, exam: Exam, response: Response) -> None:
    sample = open_sample(db, exam)
    if sample and np.isin(twin_ids(db, response), sample.response_ids).any():
        raise InOpenCheck
