"""The teaching queue."""

from typing import Any

import numpy as np

from app.exams.service import prompts_of
from app.grading.assignments import closed_prompt_ids
from app.marks.hand_marks import hand_marks
from app.marks.models import Grade
from app.queues.pages.card import add_queue_pages
from app.queues.teach import TeachQueue
from app.web.pages import page_router

router = page_router()


def _describe(queue: TeachQueue, _last: Grade | None) -> dict[str, Any]:
    db, prompt = queue.db, queue.prompt
    hand = hand_marks(db, prompt)
    cards = np.where(hand.apart, hand.roster.response, hand.roster.group)
    closed = closed_prompt_ids(db, queue.caller, queue.exam)
    mine = [one for one in prompts_of(db, queue.exam) if one.id not in closed]
    return {
        "prompt": prompt,
        "to_judge": len(np.unique(cards[hand.half_judged])),
        "answers": len(hand.level),
        "by_hand": int(np.count_nonzero(~hand.unsettled)),
        "by_key": int(np.count_nonzero(hand.keyed)),
        "following": next((one for one in mine if one.id > prompt.id), None),
    }


add_queue_pages(router, "/prompts/{id}/teach", TeachQueue, "queues/teach.html", _describe)
