"""Where an exam stands, and the one thing to do next."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.findings import Finding, best, findings_for, withdrawn_from
from app.audits.models import Audit
from app.audits.service import audits_of
from app.exams.models import Exam
from app.exams.overall import rule_of
from app.exams.service import prompts_of, student_count
from app.grading.assignments import closed_prompt_ids
from app.marks.blindness import is_blind
from app.marks.holds import frozen_prompt_ids
from app.marks.models import SampleStatus
from app.marks.progress import PromptProgress, exam_forecast, gains_most
from app.marks.reading import progress_for
from app.planning.models import AgreedSplit
from app.queues.budget import Budget, budget_of
from app.scoring.learner.forecast import Forecast

SMALL_CLASS = 80


@dataclass(frozen=True)
class Step:
    stage: str
    advice: str
    url: str


@dataclass(frozen=True)
class ExamSummary:
    exam: Exam
    students: int
    prompts: list[PromptProgress]
    budget: Budget
    findings: list[Finding]
    open_audit: Audit | None
    withdrawn: list[Audit]
    frozen: set[int]
    """The ids of the prompts whose machine marks are frozen."""
    blind: bool
    split: AgreedSplit | None
    closed: set[int]
    """The ids of the prompts that are assigned to other graders."""

    @property
    def answers(self) -> int:
        return sum(one.answers for one in self.prompts)

    @property
    def by_hand(self) -> int:
        return sum(one.by_hand for one in self.prompts)

    @property
    def by_machine(self) -> int:
        return sum(one.by_machine for one in self.prompts)

    @property
    def unmarked(self) -> int:
        return sum(one.unmarked for one in self.prompts)

    @property
    def forecast(self) -> Forecast | None:
        return None if self.blind else exam_forecast(self.prompts)

    @property
    def small_class(self) -> bool:
        """Too few answers for a model to learn from, and no other system has marked them."""
        return self.students <= SMALL_CLASS and not any(one.by_other_system for one in self.prompts)

    @property
    def to_teach(self) -> PromptProgress | None:
        """The question that gains most from teaching; None once that has stopped paying."""
        mine = [one for one in self.prompts if one.prompt.id not in self.closed]
        wanted = [one for one in mine if one.unmarked or self._wants_teaching(one)]
        return gains_most(wanted, rule_of(self.exam))

    def _wants_teaching(self, one: PromptProgress) -> bool:
        if one.prompt.id in self.frozen or not one.is_teachable:
            return False
        if self.split:
            return one.graded < self.split.grades_for(one.prompt.id)
        # Someone who has moved on to review is sent back only for missing marks.
        return self.budget.total is None and (self.small_class or not one.is_taught)

    @property
    def next_step(self) -> Step:
        home = f"/exams/{self.exam.id}"
        if self.open_audit:
            return Step("check", "Finish the check", f"/audits/{self.open_audit.id}/grade")
        if one := self.to_teach:
            name, page = one.prompt.name, f"/prompts/{one.prompt.id}"
            if self.small_class:
                return Step("teach", f"Mark every answer to “{name}”", f"{page}/groups")
            return Step("teach", f"Teach “{name}”", f"{page}/teach")
        if any(one.unmarked for one in self.prompts if one.prompt.id in self.closed):
            return Step("teach", "Wait for the other graders’ questions", f"{home}/team")
        to_review = any(one.by_machine > one.by_key for one in self.prompts)
        if to_review and self.budget.left:
            return Step("review", "Review the marks that matter most", f"{home}/review")
        if self.by_machine and not self.findings:
            if to_review and not self.frozen and self.budget.total is None:
                return Step("review", "Say how much time you have for review", f"{home}/plan")
            size = f"?size={self.split.audit_size}" if self.split and self.split.audit_size else ""
            return Step("check", "Check the machine’s marks", f"{home}/check{size}")
        return Step("results", "Take the marks out", f"{home}/results")


def summary_of(db: Session, caller: Caller, exam: Exam) -> ExamSummary:
    audits = audits_of(db, exam)
    return ExamSummary(
        exam=exam,
        students=student_count(db, exam),
        prompts=progress_for(db, caller, exam, prompts_of(db, exam)),
        budget=budget_of(db, exam),
        findings=best(findings_for(db, caller, exam)),
        open_audit=next((one for one in audits if one.sample.status is SampleStatus.OPEN), None),
        withdrawn=withdrawn_from(audits),
        frozen=frozen_prompt_ids(db, exam),
        blind=is_blind(db, caller, exam),
        split=db.get(AgreedSplit, exam.id),
        closed=closed_prompt_ids(db, caller, exam),
    )
