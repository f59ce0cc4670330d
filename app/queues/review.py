"""The review queue: what teaches most while that pays, then what most likely changes a grade."""

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.exams.models import Exam, Response
from app.exams.overall import standard_of
from app.exams.service import exam_for, prompts_of
from app.marks.blindness import is_blind
from app.marks.exam_marks import ExamMarks
from app.marks.holds import frozen_prompt_ids
from app.marks.machine.live import live_marks
from app.marks.models import Kind
from app.marks.other_system import external_marks_of, informed_table
from app.marks.progress import progress_of, to_teach
from app.marks.roster import twins_among
from app.marks.samples import open_sample
from app.marks.trust import trust_in
from app.queues.budget import budget_of
from app.queues.pick_reasons import RANDOM_BATCH, TEACHING, PickReason, keep_reason, reason_for
from app.queues.queue import Queue
from app.queues.teach import next_to_teach
from app.scoring.arrays import Ints, Source
from app.scoring.review.readiness import stakes_for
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
        if budget_of(db, exam).is_spent:
            return None
        marks, strategy = live_marks(db, exam), strategy_of(exam)
        external = external_marks_of(db, exam, marks)
        trust = trust_in(db, exam, marks, external)
        table = trust.case.table
        if sample := open_sample(db, exam):
            # Those are for the auditors: a reviewer may have seen their marks.
            avoid = np.concatenate([avoid, sample.response_ids])
            if is_blind(db, self.caller, exam):
                # Any other order would tell an auditor which marks the machine doubts.
                strategy, table = "random", informed_table(marks, None)[0]
        available = ~table.settled
        if len(avoid):
            available &= ~twins_among(table.response, table.group, avoid)
        if external and (row := external.next_in_batch(available)) is not None:
            strategy = RANDOM_BATCH
        elif strategy == DEFAULT_STRATEGY and (row := self._lesson(marks, avoid)) is not None:
            strategy = TEACHING
        else:
            suspect = available & marks.suspect
            is_all_marked = not (available & (table.source == Source.NONE)).any()
            if strategy != "random" and is_all_marked and suspect.any():
                available = suspect
            stakes = stakes_for(trust.risk, standard_of(exam))
            row = next_review(table, marks.rule, strategy, exam.seed, available, stakes)
        if row is None:
            return None
        response_id = int(table.response[row])
        self._reasons[response_id] = reason_for(marks, table, row, strategy)
        return response_id

    def _lesson(self, marks: ExamMarks, avoid: Ints) -> int | None:
        """The row that would teach most, while that does more for the marks than review."""
        prompts = {prompt.id: prompt for prompt in prompts_of(self.db, self.exam)}
        wanted = to_teach([progress_of(prompts[one.prompt_id], one) for one in marks.sheets])
        frozen = frozen_prompt_ids(self.db, self.exam) if wanted else set()
        for prompt in (one.prompt for one in wanted if one.prompt.id not in frozen):
            picked = next_to_teach(self.db, prompt, avoid)
            for row in np.flatnonzero(marks.table.response == picked):
                return int(row)
        return None

    def note_offer(self, response_id: int) -> None:
        super().note_offer(response_id)
        if reason := self._reasons.get(response_id):
            keep_reason(self.db, self.db.get_one(Response, response_id), reason)
