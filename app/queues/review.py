"""The review queue: the responses whose correction would most likely change an overall grade."""

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.exams.models import Exam, Response
from app.exams.service import exam_for
from app.marks.blindness import is_blind
from app.marks.machine import live_marks
from app.marks.models import Kind
from app.marks.other_system import external_marks_of, informed_table
from app.marks.roster import twins_among
from app.marks.samples import open_sample
from app.queues.budget import budget_of
from app.queues.pick_reasons import RANDOM_BATCH, PickReason, keep_reason, reason_for
from app.queues.queue import Queue
from app.scoring.arrays import Ints, Source
from app.scoring.review.reward import DEFAULT_STRATEGY, next_review


def strategy_of(exam: Exam) -> str:
    return exam.review_strategy or DEFAULT_STRATEGY


class ReviewQueue(Queue):
    kind = Kind.REVIEW

    def __init__(self, db: Session, caller: Caller, exam_id: int) -> None:
        super().__init__(db, caller, exam_for(db, caller, exam_id, Can.GRADE))
        self._reasons: dict[int, PickReason] = {}

    def next_id(self, avoid: Ints) -> int | None:
        db, exam = self.db, self.exam
        if budget_of(db, exam).left == 0:
            return None
        marks, strategy = live_marks(db, exam), strategy_of(exam)
        table = marks.table
        if sample := open_sample(db, exam):
            # Those are for the auditors: a reviewer may have seen their marks.
            avoid = np.concatenate([avoid, sample.response_ids])
            if is_blind(db, self.caller, exam):
                # Any other order would tell an auditor which marks the machine doubts.
                strategy = "random"
        available = ~table.settled & (table.source != Source.KEY)
        if len(avoid):
            available &= ~twins_among(table.response, table.group, avoid)
        external = external_marks_of(db, exam, marks)
        if external and (row := external.next_in_batch(available)) is not None:
            strategy = RANDOM_BATCH
        else:
            suspect = available & marks.suspect
            is_all_marked = not (available & (table.source == Source.NONE)).any()
            if strategy != "random" and is_all_marked and suspect.any():
                available = suspect
            table, _ = informed_table(marks, external)
            row = next_review(table, marks.rule, strategy, exam.seed, available)
        if row is None:
            return None
        response_id = int(table.response[row])
        self._reasons[response_id] = reason_for(marks, table, row, strategy)
        return response_id

    def note_offer(self, response_id: int) -> None:
        super().note_offer(response_id)
        if reason := self._reasons.get(response_id):
            keep_reason(self.db, self.db.get_one(Response, response_id), reason)
