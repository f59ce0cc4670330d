"""The review queue."""

from contextlib import suppress
from typing import Any

from app.errors import Conflict
from app.exams.models import Response
from app.exams.service import prompts_of
from app.marks.blindness import is_blind
from app.marks.models import Grade
from app.queues.budget import budget_of
from app.queues.pages.card import add_queue_pages
from app.queues.pick_reasons import tell_reason
from app.queues.review import ReviewQueue
from app.web.pages import page_router

router = page_router()


def describe_review(queue: ReviewQueue, last: Grade | None) -> dict[str, Any]:
    db, caller, exam, reason = queue.db, queue.caller, queue.exam, None
    if last is not None:
        # An auditor is told nothing; nor is anyone about an answer that is to be graded again.
        with suppress(Conflict):
            reason = tell_reason(db, caller, exam, db.get_one(Response, last.response_id))
    return {
        "budget": budget_of(db, exam),
        "blind": is_blind(db, caller, exam),
        "reason": reason,
        "has_keys": any(prompt.key for prompt in prompts_of(db, exam)),
    }


add_queue_pages(router, "/exams/{id}/review", ReviewQueue, "queues/review.html", describe_review)
