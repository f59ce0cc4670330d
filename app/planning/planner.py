"""What a teacher's time would buy, and how best to share it out."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember
from app.errors import Conflict, Invalid
from app.exams.models import Exam
from app.exams.service import prompts_of
from app.marks.exam_marks import ExamMarks, fingerprint
from app.marks.holds import frozen_prompt_ids
from app.marks.other_system import external_marks_of, informed_table
from app.marks.progress import PromptProgress, progress_of
from app.marks.reading import marks_to_forecast
from app.planning.models import AgreedSplit
from app.planning.pace import pace_of
from app.queues.budget import budget_of, count_for_share
from app.scoring.review.budget_split import propose_split
from app.scoring.review.planner import Plan, plan

Measure = Literal["answers", "percent", "minutes", "goal"]
StrategyName = Literal["look-ahead", "reward", "uncertainty", "random"]


@dataclass(frozen=True)
class _Rehearsed:
    plan: Plan

    @property
    def nbytes(self) -> int:
        return 100 * len(self.plan.budgets) * len(self.plan.curves)


def _plan(db: Session, exam: Exam, marks: ExamMarks) -> Plan:
    def rehearse() -> _Rehearsed:
        table, other = informed_table(marks, external_marks_of(db, exam, marks))
        return _Rehearsed(plan(table, marks.rule, exam.seed, other))

    return remember(("plan", exam.id), fingerprint(exam, marks), rehearse).plan


def forecast_for(db: Session, caller: Caller, exam: Exam) -> Plan:
    return _plan(db, exam, marks_to_forecast(db, caller, exam))


def grades_for(
    db: Session, caller: Caller, exam: Exam, amount: Decimal, measure: Measure, strategy: str
) -> int:
    """How many grades that comes to. A share of the answers and a goal are in per cent."""
    if measure == "answers":
        return int(amount)
    if measure == "minutes":
        return pace_of(db, caller, exam).grades_in(float(amount))
    if amount > 100:
        raise Invalid("A share can’t be more than 100%.")
    if measure == "percent":
        return count_for_share(db, exam, amount / 100)
    grades = forecast_for(db, caller, exam).budget_for(float(amount / 100), strategy)
    if grades is None:
        raise Conflict(
            "No review reaches that goal: the look-up table leaves some without a grade."
        )
    return grades


@dataclass(frozen=True)
class Proposal:
    teaching: list[tuple[PromptProgress, int]]
    """The prompts that more teaching would pay for, each with its further grades."""
    review: int
    audit: int
    expected: float
    """The share of students with the right overall grade afterwards."""
    can_teach: bool


def propose(db: Session, caller: Caller, exam: Exam, grades: int, strategy: str) -> Proposal:
    marks = marks_to_forecast(db, caller, exam)
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    progress = [progress_of(prompts[sheet.prompt_id], sheet) for sheet in marks.sheets]
    frozen = frozen_prompt_ids(db, exam)
    gains = {
        at: one.gain
        for at, one in enumerate(progress)
        if one.prompt.id not in frozen and one.is_teachable
    }
    split = propose_split(marks.table, marks.rule, _plan(db, exam, marks), grades, gains, strategy)
    teaching = [(one, more) for one, more in zip(progress, split.teaching, strict=True) if more]
    return Proposal(teaching, split.review, split.audit, split.expected, can_teach=bool(gains))


def set_budget(db: Session, exam: Exam, total: int | None) -> None:
    """Spent grades count towards `total`. Like what follows, it needs `writing`."""
    exam.review_budget = total
    db.execute(delete(AgreedSplit).where(AgreedSplit.exam_id == exam.id))


def allow_more(db: Session, exam: Exam, grades: int) -> None:
    set_budget(db, exam, budget_of(db, exam).spent + grades)


def agree(db: Session, exam: Exam, proposal: Proposal) -> None:
    allow_more(db, exam, proposal.review)
    until = {str(one.prompt.id): one.graded + more for one, more in proposal.teaching}
    db.add(AgreedSplit(exam_id=exam.id, teach_until=until, audit_size=proposal.audit))
