"""What finished audits prove about the marks as they stand."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.models import Audit
from app.audits.service import audits_of, order_of, unfinished, unit_of
from app.caching import remember
from app.exams.models import Exam
from app.exams.overall import Cohort
from app.grading.blindness import is_blind
from app.grading.exam_marks import ExamMarks, live_marks
from app.grading.freezes import pinned_marks
from app.grading.models import SampleStatus
from app.scoring.audit import bounds
from app.scoring.audit.bounds import Standing


@dataclass(frozen=True)
class Finding:
    audit: Audit
    wrong: int
    """Disagreements in the sample, those of the audits that it continues included."""
    most_wrong: int
    """How many of the frozen marks, or students, could have been wrong."""
    standing: Standing | None
    """None once the freeze has ended."""

    @property
    def statement(self) -> str:
        return statement(self)


class _Figures(dict[int, tuple[int, int, Standing | None]]):
    """The rest of a `Finding`, by audit id. Unlike the audit's row, it can be cached."""

    @property
    def nbytes(self) -> int:
        return 500 * len(self)


def findings_for(
    db: Session, caller: Caller, exam: Exam, marks: ExamMarks | None = None
) -> list[Finding]:
    """One for each finished audit. None for an auditor, whose grades would move the figures."""
    closed = [one for one in audits_of(db, exam) if one.sample.graded_freeze_id]
    done = [one for one in closed if one.sample.status is SampleStatus.DONE]
    if not done or is_blind(db, caller, exam):
        return []
    current = marks or live_marks(db, exam)
    version = (current.version, *((one.id, one.sample.freeze.ended_at) for one in closed))
    figures = remember(("findings", exam.id), version, lambda: _figures(db, closed, current))
    return [Finding(audit, *figures[audit.id]) for audit in done]


def _figures(db: Session, closed: list[Audit], current: ExamMarks) -> _Figures:
    freezes = {one.sample.freeze_id for one in closed}
    frozen_marks = {freeze_id: pinned_marks(db, freeze_id) for freeze_id in freezes}
    # A miss stays a miss, even if its audit is abandoned or its grade is changed before the next.
    misses: dict[tuple[int, str, int | None], set[int]] = defaultdict(set)
    figures = _Figures()
    for audit in closed:
        sample, unit = audit.sample, unit_of(audit)
        assert sample.graded_freeze_id is not None
        frozen, graded = frozen_marks[sample.freeze_id], pinned_marks(db, sample.graded_freeze_id)
        sampled = order_of(audit)[: audit.size]
        missed = bounds.missed(frozen.table, graded.table, unit, sampled, frozen.rule)
        known = misses[sample.freeze_id, unit, audit.prompt_id]
        if sample.status is SampleStatus.ABANDONED:
            missed &= ~unfinished(frozen.table, graded.table, unit, sampled)
            known.update(sampled[missed].tolist())
            continue
        known.update(sampled[missed].tolist())
        wrong = len(known.intersection(sampled.tolist()))
        most = bounds.most_wrong(audit.population, audit.size, wrong, audit.alpha)
        standing = None
        if sample.freeze.ended_at is None:
            prompt = None if audit.prompt_id is None else frozen.prompt_ids.index(audit.prompt_id)
            standing = bounds.standing(
                frozen.table, graded.table, current.table, unit, sampled, most, frozen.rule, prompt
            )
            if unit == "student":
                standing = _with_other_points(standing, frozen.cohort, current.cohort)
        figures[audit.id] = (wrong, most, standing)
    return figures


def _with_other_points(standing: Standing, frozen: Cohort, current: Cohort) -> Standing:
    """A late upload can change the points that the school's own system gave, and so a grade."""
    _, then, now = np.intersect1d(frozen.ids, current.ids, return_indices=True)
    moved = int(np.count_nonzero(frozen.outside[then] != current.outside[now]))
    return replace(
        standing,
        wrong=min(standing.wrong + moved, standing.total),
        machine_wrong=min(standing.machine_wrong + moved, standing.machine),
        changed=min(standing.changed + moved, standing.total),
    )


def best(findings: list[Finding]) -> list[Finding]:
    """For each thing that was audited, the strongest finding that still stands; exam-wide first."""
    strongest: dict[tuple[int, str], tuple[int, Finding]] = {}
    for finding in findings:
        if finding.standing is not None:
            scope = (finding.audit.prompt_id or 0, finding.audit.unit)
            if scope not in strongest or finding.standing.wrong <= strongest[scope][0]:
                strongest[scope] = (finding.standing.wrong, finding)
    return [strongest[scope][1] for scope in sorted(strongest)]


def statement(finding: Finding) -> str:
    """What the finding proves, in plain words. Shares are rounded down."""
    audit, standing = finding.audit, finding.standing
    if standing is None:
        return f"This check no longer holds. {audit.sample.freeze.end_reason}"
    right = standing.total - standing.wrong
    share = 100 * right // standing.total if standing.total else 100
    if audit.unit == "student":
        claim = "these students have the overall grade you would give"
    elif audit.prompt is not None:
        claim = f"the marks for “{audit.prompt.name}” are the ones you would give"
    else:
        claim = "these marks are the ones you would give"
    sentence = f"With {bounds.CONFIDENCE:.0%} confidence, at least {share}% of {claim}"
    apart = {"late": standing.late, "undone": standing.undone, "changed": standing.changed}
    if counts := [f"{count:,} {word}" for word, count in apart.items() if count]:
        sentence += f" ({standing.total:,} checked, {', '.join(counts)})"
    if standing.contradicted:
        sentence += (
            ". More wrong marks have turned up than the check allowed for, so it now vouches "
            "only for those given by hand"
        )
    return f"{sentence}."


def checked_so_far(db: Session, exam: Exam, audit: Audit) -> int:
    """How many of the sample's responses, or students, are wholly graded."""
    sample = audit.sample
    if sample.status is SampleStatus.DONE:
        return audit.size
    closed_with = sample.graded_freeze_id
    marks = live_marks(db, exam) if closed_with is None else pinned_marks(db, closed_with)
    frozen, sampled = pinned_marks(db, sample.freeze_id), order_of(audit)[: audit.size]
    return int(np.count_nonzero(~unfinished(frozen.table, marks.table, unit_of(audit), sampled)))
