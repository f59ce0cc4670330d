"""Whether an exam's marks are fit to release, and how much grading it takes until they are."""

from dataclasses import asdict, dataclass

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.findings import Finding, best, findings_for
from app.audits.verdicts import CheckVerdict
from app.caching import remember_slow
from app.exams.models import Exam
from app.exams.overall import OverallRule, rule_of, standard_of
from app.marks.blindness import seal_second_marks
from app.marks.exam_marks import ExamMarks
from app.marks.reading import marks_to_forecast
from app.marks.second_marks import unsettled_pairs
from app.marks.trust import Trust, trust_in
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL
from app.scoring.grid import NO_GRADE
from app.scoring.review.readiness import Path, Risk, Standard, path_to
from app.scoring.review.rehearsal import grades_left


@dataclass(frozen=True)
class Readiness:
    db: Session
    exam: Exam
    marks: ExamMarks
    trust: Trust
    findings: list[Finding]
    """The best of each kind that still stands."""
    disputes: int

    @property
    def standard(self) -> Standard:
        return standard_of(self.exam)

    @property
    def risk(self) -> Risk | None:
        return self.trust.risk

    @property
    def has_bands(self) -> bool:
        return bool(self.marks.overall_rule.band_names)

    @property
    def checks(self) -> list[CheckVerdict]:
        return [finding.verdict for finding in self.findings if finding.verdict]

    @property
    def proved(self) -> bool:
        return any(check.outcome == "proved" for check in self.checks)

    @property
    def contradicted(self) -> bool:
        return any(check.outcome == "contradicted" for check in self.checks)

    @property
    def unmarked(self) -> int:
        return int(np.sum(self.marks.table.level == NO_LEVEL))

    @property
    def lacking(self) -> int:
        """Students whose total waits for an answer or some points."""
        return int(self.marks.lacking[self.marks.counting].sum())

    @property
    def without_grade(self) -> int:
        """Students in a gap of the look-up table."""
        in_gap = self.marks.has_total() & (self.marks.results.bands == NO_GRADE)
        return int(in_gap[self.marks.counting].sum()) if self.has_bands else 0

    @property
    def is_sure(self) -> bool:
        """Of the standard, by the forecast or by a check's proof."""
        return self.risk is not None and self.risk.is_met(proved=self.proved)

    @property
    def needs_grading(self) -> bool:
        return self.contradicted or not self.is_sure

    @property
    def ready(self) -> bool:
        return not (self.needs_grading or self.disputes or self.lacking or self.without_grade)

    @property
    def path(self) -> Path | None:
        """None while there is no forecast. It takes a moment, so ask only to show it."""
        trust, standard, proved = self.trust, self.standard, self.proved
        if (risk := trust.risk) is None:
            return None
        return remember_slow(
            self.db,
            ("path", self.exam.ref),
            (trust.version, proved),
            lambda: path_to(trust.case, standard, risk, proved=proved),
            is_long=trust.is_large,
        )

    @property
    def grades_needed(self) -> int | None:
        if (path := self.path) is None:
            return None
        # A forecast that a check contradicts can't say when review will be enough.
        return path.grades[-1] or self.contradicted * grades_left(self.trust.case.table)


def readiness_of(db: Session, caller: Caller, exam: Exam) -> Readiness:
    """Refuses an auditor."""
    marks = marks_to_forecast(db, caller, exam)
    # The number of differences tells a second marker whether their last mark was one.
    seal_second_marks(db, caller, exam)
    findings = best(findings_for(db, caller, exam, marks))
    return Readiness(
        db, exam, marks, trust_in(db, exam, marks), findings, len(unsettled_pairs(db, exam))
    )


def set_standard(db: Session, exam: Exam, standard: Standard) -> None:
    """Needs `writing`. It changes no mark, so every check still holds."""
    if standard != standard_of(exam):
        exam.standard = asdict(standard)
        note_of(db, exam, Action.STANDARD_CHANGED, standard_in_words(standard, rule_of(exam)))


def standard_in_words(standard: Standard, rule: OverallRule) -> str:
    if not rule.band_names:
        return f"At least {100 * standard.right:g}% of marks are right."
    unread = " Nobody fails on an unread answer." if standard.read_fails else ""
    return (
        f"At least {100 * standard.right:g}% of students have the right grade, and at most "
        f"{100 * standard.wrongly_failed:g}% fail wrongly.{unread}"
    )
