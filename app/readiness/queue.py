"""The queue behind Continue."""

from app.marks.blindness import is_blind
from app.queues.review import ReviewQueue
from app.readiness.service import readiness_of
from app.scoring.arrays import Ints


class UntilReadyQueue(ReviewQueue):
    """Review that stops once the marks need no more. For an auditor, stopping would tell."""

    def next_id(self, avoid: Ints) -> int | None:
        who = self.db, self.caller, self.exam
        return (
            super().next_id(avoid) if is_blind(*who) or readiness_of(*who).needs_grading else None
        )
