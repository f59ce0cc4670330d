"""Before an audit: what each size could prove, given the audits that came before."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.evidence import Frozen, frozen_by
from app.audits.findings import misses_of
from app.audits.service import audits_of, checked_before, next_number, position_of, series
from app.audits.verdicts import allowed_wrong, unit_for_standard
from app.exams.models import Exam
from app.marks.exam_marks import ExamMarks
from app.marks.holds import hold_of
from app.marks.reading import marks_to_forecast
from app.scoring.arrays import Ints
from app.scoring.audit import audit_size, bounds
from app.scoring.audit.audit_size import USUAL_SIZES, SizePlan
from app.scoring.audit.bounds import Unit
from app.scoring.audit.verdict import size_to_prove
from app.scoring.review.planner import outlook

CONFIRMED_RIGHT = 0.95
"""A guess for planning only: a confirmed mark has no confidence of its own."""


@dataclass(frozen=True)
class Sizes:
    number: int
    """That the next audit would have."""
    alpha: float
    population: int
    checked: int
    """By the earlier audits that it would continue."""
    plans: list[SizePlan]
    """Sizes and grades count what is still to do; the shares count `checked` too."""
    proposed: int | None = None
    """How many more would likely prove the standard, where this kind of audit can."""


def sizes_for(
    db: Session,
    caller: Caller,
    exam: Exam,
    unit: Unit,
    prompt_id: int | None = None,
    extra_size: int | None = None,
) -> Sizes:
    current, freeze = marks_to_forecast(db, caller, exam), hold_of(db, exam, prompt_id)
    position = position_of(current.prompt_ids, unit, prompt_id)
    marks = frozen_by(db, freeze.id) if freeze else Frozen(current)
    earlier = series(audits_of(db, exam), freeze.id, unit, prompt_id) if freeze else []
    checked = checked_before(earlier, marks.table, marks.judged(current))
    number, members = next_number(db, exam), bounds.population(marks.table, unit, position)
    population, alpha = len(members), bounds.alpha(number)
    if population == checked:
        return Sizes(number, alpha, population, checked, [])
    closed = [one for one in earlier if one.sample.graded_freeze_id]
    known = len(set().union(*(misses_of(db, exam, one, marks) for one in closed)))
    is_measured = known or any(one.is_finished for one in earlier)
    rate = (
        known / max(checked, known, 1) if is_measured else _error_rate(marks.marks, unit, members)
    )
    proposed = None
    if unit == unit_for_standard(current.overall_rule) and prompt_id is None:
        late = bounds.late_unchecked(marks.table, marks.carried(current), unit)
        if (allowed := allowed_wrong(exam, current) - late) >= 0:
            proposed = size_to_prove(population, allowed, rate, alpha, checked, known)
    wanted = tuple(checked + more for more in (*USUAL_SIZES, extra_size, proposed) if more)
    plans = []
    for plan in audit_size.size_plans(marks.table, unit, rate, alpha, wanted, position):
        more = plan.size - checked
        misses, done = audit_size.expected_misses(more, rate), plan.grades * checked // plan.size
        plans.append(
            replace(
                plan,
                size=more,
                proves_if_clean=audit_size.proves(
                    population, plan.size, min(known, plan.size), alpha
                ),
                expected_misses=misses,
                proves_if_expected=audit_size.proves(
                    population, plan.size, min(known + misses, plan.size), alpha
                ),
                grades=plan.grades - done,
                grades_for_all=plan.grades_for_all - done,
            )
        )
    return Sizes(number, alpha, population, checked, plans, proposed)


def _error_rate(marks: ExamMarks, unit: Unit, members: Ints) -> float:
    """The share of the population that the machine itself expects to be wrong."""
    table = marks.table
    if unit == "response":
        confidence = marks.confidence[np.searchsorted(table.response, members)]
        return 1 - float(np.nan_to_num(confidence, nan=CONFIRMED_RIGHT).mean())
    wrong = (1 - outlook(table, marks.rule).expected) * len(marks.counting)
    return min(1.0, wrong / len(members))
