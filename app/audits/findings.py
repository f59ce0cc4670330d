"""What finished audits prove about the marks as they stand."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.evidence import Frozen, frozen_by, judged_at
from app.audits.models import Audit
from app.audits.service import audits_of, order_of, position_of, unfinished, unit_of
from app.audits.verdicts import CheckVerdict, verdict_of
from app.caching import remember_slow
from app.exams.cohort import Cohort
from app.exams.models import Exam
from app.marks.blindness import is_blind
from app.marks.exam_marks import ExamMarks
from app.marks.models import SampleStatus
from app.marks.reading import marks_to_forecast
from app.scoring.arrays import Ints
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
    vouched: Ints
    """The ids of the responses, or students, that it speaks for though nobody has checked them."""
    confirmed: int
    """How many marks in its scope were confirmed with a proposal in view."""
    verdict: CheckVerdict | None
    """None, like `standing`, once the freeze has ended."""

    @property
    def statement(self) -> str:
        return statement(self)


class _Figures(dict[int, tuple[int, int, Standing | None, Ints, int]]):
    """The rest of a `Finding`, by audit id. Unlike the audit's row, it can be cached."""

    @property
    def nbytes(self) -> int:
        return sum(500 + figures[3].nbytes for figures in self.values())


def findings_for(
    db: Session,
    caller: Caller,
    exam: Exam,
    marks: ExamMarks | None = None,
    like: Collection[int] | None = None,
) -> list[Finding]:
    """One for each finished audit. None for an auditor, whose grades would move the figures.

    `like` leaves only the audits that share a freeze with one that has such an id.
    """
    closed = [one for one in audits_of(db, exam) if one.sample.graded_freeze_id]
    if like is not None:
        freezes = {one.sample.freeze_id for one in closed if one.id in like}
        closed = [one for one in closed if one.sample.freeze_id in freezes]
    done = [one for one in closed if one.sample.status is SampleStatus.DONE]
    if not done or is_blind(db, caller, exam):
        return []
    current = marks or marks_to_forecast(db, caller, exam)
    version = (current.version, *((one.id, one.sample.freeze.ended_at) for one in closed))
    figures = remember_slow(
        db, ("findings", exam.ref), version, lambda: _figures(db, exam, closed, current)
    )
    findings = []
    for audit in done:
        wrong, _, standing, *_ = figures[audit.id]
        verdict = verdict_of(db, exam, current, audit, wrong, standing) if standing else None
        findings.append(Finding(audit, *figures[audit.id], verdict))
    return findings


def misses_of(db: Session, exam: Exam, audit: Audit, frozen: Frozen) -> set[int]:
    """A closed audit's. They stay misses, even if it was abandoned or a grade is changed later."""
    graded = judged_at(db, exam, frozen, audit.sample.graded_freeze_id)
    unit, sampled = unit_of(audit), order_of(audit)[: audit.size]
    missed = bounds.missed(frozen.table, graded, unit, sampled, frozen.marks.rule)
    if audit.sample.status is SampleStatus.ABANDONED:
        missed &= ~unfinished(frozen.table, graded, unit, sampled)
    return set(sampled[missed].tolist())


def _figures(db: Session, exam: Exam, closed: list[Audit], current: ExamMarks) -> _Figures:
    frozen_marks = {one: frozen_by(db, one) for one in {one.sample.freeze_id for one in closed}}
    misses: dict[tuple[int, str, int | None], set[int]] = defaultdict(set)
    figures = _Figures()
    for audit in closed:
        frozen, sampled = frozen_marks[audit.sample.freeze_id], order_of(audit)[: audit.size]
        known = misses[audit.sample.freeze_id, audit.unit, audit.prompt_id]
        known |= misses_of(db, exam, audit, frozen)
        if audit.sample.status is SampleStatus.DONE:
            wrong = len(known.intersection(sampled.tolist()))
            most = bounds.most_wrong(audit.population, audit.size, wrong, audit.alpha)
            figures[audit.id] = (wrong, most, *_carried(db, exam, audit, frozen, current, most))
    return figures


def _carried(
    db: Session, exam: Exam, audit: Audit, frozen: Frozen, current: ExamMarks, most: int
) -> tuple[Standing | None, Ints, int]:
    if audit.why_ended:
        return None, np.zeros(0, np.int64), 0
    then, now = frozen.marks, frozen.carried(current)
    prompt = position_of(then.prompt_ids, unit_of(audit), audit.prompt_id)
    standing, vouched = bounds.carry_over(
        frozen.table,
        judged_at(db, exam, frozen, audit.sample.graded_freeze_id),
        now,
        unit_of(audit),
        order_of(audit)[: audit.size],
        most,
        then.rule,
        prompt,
        frozen.judged(current),
    )
    if audit.unit == "student":
        moved = _with_other_points(then.cohort, current.cohort)
        standing = _less(standing, len(moved))
        students = np.setdiff1d(then.cohort.ids[vouched], moved)
        vouched = current.cohort.ids[np.isin(current.cohort.first, students)]
    confirmed = current.confirmed & ~now.settled & (prompt is None or now.prompt == prompt)
    return standing, vouched, int(np.count_nonzero(confirmed))


def _with_other_points(frozen: Cohort, current: Cohort) -> Ints:
    """A late upload can change the points that the school's own system gave, and so a grade."""
    _, then, now = np.intersect1d(frozen.ids, current.ids, return_indices=True)
    return np.unique(frozen.first[then][frozen.outside[then] != current.outside[now]])


def _less(standing: Standing, moved: int) -> Standing:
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
        return f"This check no longer holds. {audit.why_ended}"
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
    if finding.confirmed:
        sentence += (
            f". Marks that were confirmed with a proposal in view ({finding.confirmed:,}) count "
            "as the machine’s"
        )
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
    frozen, sampled = frozen_by(db, sample.freeze_id), order_of(audit)[: audit.size]
    judged = judged_at(db, exam, frozen, sample.graded_freeze_id)
    return int(np.count_nonzero(~unfinished(frozen.table, judged, unit_of(audit), sampled)))


def withdrawn_from(audits: list[Audit]) -> list[Audit]:
    """Those whose notice is still news: no check has been finished since, nor the freeze ended."""
    later = max((one.number for one in audits if one.is_finished), default=0)
    recent = [one for one in audits if one.number > later and not one.sample.freeze.ended_at]
    return [one for one in recent if one.withdrawn]
