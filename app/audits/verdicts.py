"""A finished check's verdict on the exam's standard, and on the machine, in a teacher's words."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.audits.comparison import compared_in
from app.audits.models import Audit
from app.caching import remember_slow
from app.exams.models import Exam, Prompt
from app.exams.overall import OverallRule, standard_of
from app.marks.exam_marks import ExamMarks
from app.marks.trust import checked_in
from app.scoring.audit import signoff
from app.scoring.audit.bounds import Standing, Unit
from app.scoring.audit.verdict import Lean, Outcome, leans, least_wrong
from app.wording import counted


@dataclass(frozen=True)
class Habits:
    """What the sample showed of the machine. No later grade changes it."""

    leans: list[tuple[int | None, Lean]]
    """Each with its prompt's id."""
    surprised: bool
    signed_off: bool
    """False where a usual sign-off level was not met."""
    nbytes = 1000


@dataclass(frozen=True)
class CheckVerdict:
    outcome: Outcome
    summary: str
    warnings: list[str]
    lean: str | None
    """`harsh` or `kind`."""
    surprised: bool

    @property
    def is_bad(self) -> bool:
        return self.outcome == "contradicted" or (self.surprised and self.outcome != "proved")

    @property
    def text(self) -> str:
        return " ".join([self.summary, *self.warnings])


def unit_for_standard(rule: OverallRule) -> Unit:
    return "student" if rule.band_names else "response"


def allowed_wrong(exam: Exam, marks: ExamMarks) -> int:
    by_student = unit_for_standard(marks.overall_rule) == "student"
    return standard_of(exam).most_wrong(len(marks.counting if by_student else marks.table.response))


def verdict_of(
    db: Session, exam: Exam, marks: ExamMarks, audit: Audit, wrong: int, standing: Standing
) -> CheckVerdict:
    version = (audit.sample.graded_freeze_id, audit.population, audit.sample.opened_at)
    habits = remember_slow(db, ("habits", audit.ref), version, lambda: _habits(db, exam, audit))
    outcome, summary = _outcome(exam, marks, audit, wrong, standing)
    warnings = [_lean_in_words(db, *one) for one in habits.leans]
    if habits.surprised:
        warnings.append(
            "The machine’s marks were further from the graders’ than it had forecast, so the "
            "forecast now goes by this check."
        )
    if not habits.signed_off:
        warnings.append(
            "The machine’s own marks fall short of the usual levels for automatic marking."
        )
    # Where it is harsh on one question and kind on another, harshness matters more.
    lean = min((one.word for _, one in habits.leans), default=None)
    return CheckVerdict(outcome, summary, warnings, lean, habits.surprised)


def _outcome(
    exam: Exam, marks: ExamMarks, audit: Audit, wrong: int, standing: Standing
) -> tuple[Outcome, str]:
    """A check proves or contradicts only what it sampled."""
    unit, allowed = unit_for_standard(marks.overall_rule), allowed_wrong(exam, marks)
    things = "overall grades" if unit == "student" else "marks"
    claim = f"{100 * standard_of(exam).right:g}% of {things} are right"
    if audit.unit != unit:
        sampled = "single marks" if unit == "student" else "totals"
        return "open", f"This check of {sampled} can’t show whether {claim}."
    put_right = standing.corrected + standing.changed
    if min(least_wrong(audit.population, audit.size, wrong) - put_right, standing.wrong) > allowed:
        return "contradicted", f"The check shows that fewer than {claim}."
    if audit.prompt_id is not None:
        return "open", f"This check of one question can’t show whether {claim}."
    if standing.wrong + standing.late_unchecked <= allowed:
        return "proved", f"The check proves that at least {claim}."
    if standing.wrong <= allowed:
        late = counted(standing.late, "late student" if unit == "student" else "late mark")
        return "open", f"With {late} that it couldn’t draw, the check can’t prove that {claim}."
    return "open", f"The check neither proves nor rules out that {claim}."


def _habits(db: Session, exam: Exam, audit: Audit) -> Habits:
    frozen, checked = checked_in(db, audit.sample)
    found = leans(checked.prompt, checked.mark, checked.human)
    agreement = signoff.agreement(*compared_in(db, exam, audit).pairs)
    return Habits(
        [(None if one.prompt is None else frozen.prompt_ids[one.prompt], one) for one in found],
        checked.is_surprising,
        signed_off=False not in (agreement.qwk.met, agreement.difference.met),
    )


def _lean_in_words(db: Session, prompt_id: int | None, lean: Lean) -> str:
    prompt = db.get(Prompt, prompt_id) if prompt_id else None
    where = f" on “{prompt.name}”" if prompt else ""
    return (
        f"The machine is too {lean.word}{where}: its mark was below the graders’ in "
        f"{lean.lower:,} of the answers checked, and above it in {lean.higher:,}."
    )
