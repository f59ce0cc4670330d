"""How many answers the teacher has time to review."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import func
from sqlalchemy.orm import Session

from app.exams.models import Exam
from app.exams.service import prompts_of, response_counts
from app.marks.hand_marks import hand_marks, kept_grades
from app.marks.models import Grade, Kind


@dataclass(frozen=True)
class Budget:
    total: int | None
    spent: int
    left: int | None
    """Never more than the grades that would settle every mark."""

    @property
    def is_spent(self) -> bool:
        return self.total is not None and self.spent >= self.total


def budget_of(db: Session, exam: Exam) -> Budget:
    answers = func.count(Grade.response_id.distinct())
    spent = db.execute(kept_grades(exam, Kind.REVIEW).with_only_columns(answers)).scalar_one()
    if (total := exam.review_budget) is None:
        return Budget(None, spent, None)
    hands = (hand_marks(db, prompt) for prompt in prompts_of(db, exam))
    ungraded = sum(len(np.unique(hand.roster.group[hand.left_open])) for hand in hands)
    return Budget(total, spent, min(max(0, total - spent), ungraded))


def count_for_share(db: Session, exam: Exam, share: Decimal) -> int:
    """A share of all the exam's answers, rounded up."""
    return math.ceil(share * sum(response_counts(db, exam).values()))
