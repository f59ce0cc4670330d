"""How many answers the teacher has time to review."""

import math
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import func
from sqlalchemy.orm import Session

from app.exams.models import Exam
from app.exams.service import response_counts
from app.marks.hand_marks import kept_grades
from app.marks.models import Grade, Kind


@dataclass(frozen=True)
class Budget:
    total: int | None
    spent: int

    @property
    def left(self) -> int | None:
        return None if self.total is None else max(0, self.total - self.spent)


def budget_of(db: Session, exam: Exam) -> Budget:
    answers = func.count(Grade.response_id.distinct())
    spent = db.execute(kept_grades(exam, Kind.REVIEW).with_only_columns(answers)).scalar_one()
    return Budget(exam.review_budget, spent)


def count_for_share(db: Session, exam: Exam, share: Decimal) -> int:
    """A share of all the exam's answers, rounded up."""
    return math.ceil(share * sum(response_counts(db, exam).values()))
