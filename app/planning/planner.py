"""What a teacher's time would buy, and how best to share it out."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember_slow
from app.errors import Conflict, Invalid
from app.exams.models import Exam
from app.exams.overall import standard_of
from app.exams.service import prompts_of
from app.marks.holds import frozen_prompt_ids
from app.marks.progress import PromptProgress, progress_of
from app.marks.reading import marks_to_forecast
from app.marks.trust import Trust, trust_in
from app.queues.budget import budget_of, count_for_share
from app.queues.pace import pace_of
from app.scoring.review.budget_split import propose_split
from app.scoring.review.planner import Plan, plan
from app.scoring.review.readiness import stakes_for

Measure = Literal["answers", "percent", "minutes", "goal"]
StrategyName = Literal["look-ahead", "reward", "uncertainty", "random"]


@dataclass(frozen=True)
class _Rehearsed:
    plan: Plan

    @property
    def nbytes(self) -> int:
        return 100 * len(self.plan.budgets) * len(self.plan.curves)


def _plan(db: Session, exam: Exam, trust: Trust) -> Plan:
    def rehearse() -> _Rehearsed:
        case, stakes = trust.case, stakes_for(trust.risk, standard_of(exam))
        return _Rehearsed(plan(case.table, case.rule, exam.seed, case.other, stakes))

    return remember_slow(
        db, ("plan", exam.ref), trust.version, rehearse, is_long=trust.is_large
    ).plan


def forecast_for(db: Session, caller: Caller, exam: Exam) -> Plan | None:
    """None until every answer has a mark: it can't know what teaching will bring."""
    trust = trust_in(db, exam, marks_to_forecast(db, caller, exam))
    return _plan(db, exam, trust) if trust.risk else None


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
    if (forecast := forecast_for(db, caller, exam)) is None:
        raise Conflict("A goal needs a forecast. Grade a few answers to each question first.")
    grades = forecast.budget_for(float(amount / 100), strategy)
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
    expected: float | None
    """The share of students with the right overall grade afterwards, if there is a forecast."""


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
    trust = trust_in(db, exam, marks)
    split = propose_split(marks.table, marks.rule, _plan(db, exam, trust), grades, gains, strategy)
    teaching = [(one, more) for one, more in zip(progress, split.teaching, strict=True) if more]
    return Proposal(teaching, split.review, split.audit, split.expected if trust.risk else None)


def set_budget(exam: Exam, total: int | None) -> None:
    """Spent grades count towards `total`. Like what follows, it needs `writing`."""
    exam.review_budget = total


def allow_more(db: Session, exam: Exam, grades: int) -> None:
    set_budget(exam, budget_of(db, exam).spent + grades)
