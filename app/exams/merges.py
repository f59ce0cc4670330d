"""Keeps everyone from seeing half of a merge: they wait for its end, outside the lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Exists, select
from sqlalchemy.orm import Session

from app.db import Interrupted, is_writing, step_out, stop_reading
from app.errors import Conflict
from app.exams.models import Exam, LateAnswers
from app.turns import waiting

PATIENCE_SECONDS, POLL_SECONDS = 30.0, 0.1


class StillMerging(Conflict, Interrupted):
    def __init__(self) -> None:
        super().__init__("Late answers are still being added to this exam. Try again shortly.")


@contextmanager
def as_merger(db: Session, is_unfinished: Exists) -> Iterator[None]:
    """For finishing one merge once all its answers are stored. Another may follow it at once."""
    db.info["merger"] = is_unfinished
    try:
        yield
    finally:
        del db.info["merger"]


def is_half_merged(db: Session, exam_id: int) -> bool:
    stage = select(Exam.late_answers).filter_by(id=exam_id)
    if "merger" in db.info:
        stage = stage.where(~db.info["merger"])
    return db.scalar(stage) is LateAnswers.STORING


def wait_for_merge(db: Session, exam_id: int) -> None:
    """It ends the snapshot, so look everything up again."""
    step_out(db, ("merge", exam_id), lambda: wait_for_merge(db, exam_id))
    if is_writing(db):
        raise StillMerging
    deadline = time.monotonic() + PATIENCE_SECONDS
    with waiting(db):
        while is_half_merged(db, exam_id):
            stop_reading(db)
            if time.monotonic() >= deadline:
                raise StillMerging
            time.sleep(POLL_SECONDS)
        stop_reading(db)
