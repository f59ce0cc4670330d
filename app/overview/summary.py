"""Where an exam stands, and the one thing to do next."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.permissions import Can
from app.audits.findings import withdrawn_from
from app.audits.models import Audit
from app.audits.service import audits_of
from app.audits.sizes import sizes_for
from app.audits.verdicts import unit_for_standard
from app.exams.models import Exam
from app.exams.service import prompts_of, student_count
from app.grading.assignments import closed_prompt_ids
from app.handback.requests import all_requests, count_of
from app.lazy import cached_property
from app.marks.blindness import is_blind, is_second_marking
from app.marks.exam_marks import fingerprint
from app.marks.hand_marks import hand_marks
from app.marks.holds import frozen_prompt_ids
from app.marks.models import Freeze, SampleStatus
from app.marks.progress import PromptProgress
from app.marks.reading import progress_for
from app.queues.budget import Budget, budget_of
from app.queues.pace import Pace, pace_of
from app.readiness.service import Readiness, readiness_of
from app.readiness.words import ReadyVerdict, risk_in_words, verdict_on
from app.releases.amending import amendment_for
from app.releases.editions import latest_release
from app.releases.models import Release

SMALL_CLASS = 80


class Step(NamedTuple):
    stage: str
    advice: str
    url: str


class ExamSummary:
    """As one viewer may see it. An auditor has no `state` and no `verdict`."""

    def __init__(self, db: Session, caller: Caller, exam: Exam) -> None:
        self._db, self._caller, self.exam = db, caller, exam
        self.home, self.students = f"/exams/{exam.id}", student_count(db, exam)
        self.prompts: list[PromptProgress] = progress_for(db, caller, exam, prompts_of(db, exam))
        self.answers = sum(one.answers for one in self.prompts)
        self.by_hand = sum(one.by_hand for one in self.prompts)
        self.by_machine = sum(one.by_machine for one in self.prompts)
        self.by_key = sum(one.by_key for one in self.prompts)
        self.unmarked = sum(one.unmarked for one in self.prompts)
        self.budget: Budget = budget_of(db, exam)
        self.closed = closed_prompt_ids(db, caller, exam)
        self.frozen = frozen_prompt_ids(db, exam)
        self.blind = is_blind(db, caller, exam)
        self.state: Readiness | None = None if self.blind else readiness_of(db, caller, exam)
        self.verdict: ReadyVerdict | None = verdict_on(self.state) if self.state else None
        self.release: Release | None = latest_release(db, exam)
        self._audits: list[Audit] = audits_of(db, exam)
        self.withdrawn = withdrawn_from(self._audits)

    @cached_property
    def pace(self) -> Pace:
        return pace_of(self._db, self._caller, self.exam)

    @property
    def small_class(self) -> bool:
        """Too few answers for a model to learn from, and no other system has marked them."""
        return self.students <= SMALL_CLASS and not any(one.by_other_system for one in self.prompts)

    @property
    def left_undone(self) -> str | None:
        """What a budget that falls short would leave."""
        state, left = self.state, self.budget.left
        if state is None or left is None or (path := state.path) is None or left >= path.grades[-1]:
            return None
        return risk_in_words(path.after(left), has_bands=state.has_bands)

    @cached_property
    def is_released(self) -> bool:
        """Whether the latest release has the marks as they stand."""
        if self.release is None or self.state is None:
            return False
        pinned = self._db.get_one(Freeze, self.release.freeze_id).fingerprint
        return pinned == fingerprint(self.exam, self.state.marks)

    @property
    def went_early(self) -> bool:
        """Whether the owner released the marks knowing that they were not ready."""
        return bool(self.release and self.release.verdict and not self.release.verdict["ready"])

    @cached_property
    def next_step(self) -> Step:
        home, state = self.home, self.state
        for audit in self._audits:
            if audit.sample.status is SampleStatus.OPEN:
                return Step("check", "Finish the check", f"/audits/{audit.id}/grade")
        if state is None:
            return Step("check", "Finish the check", f"{home}/check")
        if step := self._requests_step:
            return step
        if self.is_released and (state.ready or self.went_early):
            return Step("hand back", "Put the marks in your gradebook", f"{home}/gradebook")
        return self.grading_step or self._obstacle(state) or self._last_step(state)

    @property
    def _requests_step(self) -> Step | None:
        if not self.release or not self._may(Can.RELEASE):
            return None
        if count_of(self._db, all_requests(self.exam), "open"):
            return Step("hand back", "Answer the students’ requests", f"{self.home}/inbox")
        if is_second_marking(self._db, self._caller, self.exam):
            return None
        # A whole new release would also send out any other work since the last.
        amendment = amendment_for(self._db, self._caller, self.exam)
        if amendment and amendment.decisions:
            return Step("hand back", "Release your decisions", f"{self.home}/hand-back")
        return None

    @cached_property
    def grading_step(self) -> Step | None:
        home, state = self.home, self.state
        left = [one for one in self.prompts if one.is_teachable or one.by_other_system]
        mine = [one for one in left if one.prompt.id not in self.closed]
        if self.small_class and self.budget.total is None:
            for prompt in (one.prompt for one in mine if one.prompt.id not in self.frozen):
                if hand_marks(self._db, prompt).half_judged.any():
                    advice = f"Judge what is new in the rubric of “{prompt.name}”"
                    return Step("grade", advice, f"/prompts/{prompt.id}/teach")
                advice = f"Mark every answer to “{prompt.name}”"
                return Step("grade", advice, f"/prompts/{prompt.id}/groups")
        if state is None or not state.needs_grading:
            return None
        held = [one for one in self.prompts if one.prompt.id in self.frozen]
        can_mend = any(one.is_teachable or one.by_key for one in held)
        is_cure = can_mend and self._may(Can.RUN_CHECKS) and any(c.is_bad for c in state.checks)
        if is_cure or not left:
            return Step("check", "Act on what the check found", f"{home}/check")
        if not mine:
            return Step("grade", "Wait for the other graders’ questions", f"{home}/team")
        if self.budget.is_spent:
            return Step("grade", "Allow more time, or release early", f"{home}/plan")
        return Step("grade", "Grade the answers that matter most", f"{home}/continue")

    def _obstacle(self, state: Readiness) -> Step | None:
        if state.disputes and self._may(Can.LEAD_TEAM):
            return Step("grade", "Settle the graders’ differences", f"{self.home}/differences")
        if state.disputes:
            return Step("grade", "Wait for the owner to settle them", f"{self.home}/team")
        if state.lacking:
            return Step("grade", "See what is missing", f"{self.home}/results")
        if state.without_grade:
            return Step("grade", "Complete the look-up table", f"{self.home}/overall")
        return None

    def _last_step(self, state: Readiness) -> Step:
        if not self._may(Can.RELEASE):
            return Step("hand back", "Look at the results", f"{self.home}/results")
        # To check a small class's keys is to grade most of the class a second time.
        to_prove = self.by_machine - self.by_key if self.small_class else self.by_machine
        if to_prove and not state.findings and not self.release:
            unit = unit_for_standard(state.marks.overall_rule)
            if sizes_for(self._db, self._caller, self.exam, unit).proposed:
                return Step("check", "Check a sample, to prove it", f"{self.home}/check")
        advice = "Release the changes" if self.release else "Release the marks"
        return Step("hand back", advice, f"{self.home}/releases")

    def _may(self, can: Can) -> bool:
        return may(self._db, self._caller, self.exam.course_id, can)
