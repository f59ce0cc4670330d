"""Before an audit: what each size could prove, given the audits that came before."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.findings import findings_for
from app.audits.service import audits_of, checked_before, next_number, position_of, series
from app.exams.models import Exam
from app.grading.blindness import Blindfolded, is_blind
from app.grading.exam_marks import ExamMarks, live_marks
from app.grading.freezes import held_freeze, pinned_marks
from app.scoring.arrays import Ints
from app.scoring.audit import audit_size, bounds
from app.scoring.audit.audit_size import USUAL_SIZES, SizePlan
from app.scoring.audit.bounds import Unit
from app.scoring.review.planner import outlook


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


def sizes_for(
    db: Session,
    caller: Caller,
    exam: Exam,
    unit: Unit,
    prompt_id: int | None = None,
    extra_size: int | None = None,
) -> Sizes:
    if is_blind(db, caller, exam):
        raise Blindfolded
    current, freeze = live_marks(db, exam), held_freeze(db, exam)
    marks = pinned_marks(db, freeze.id) if freeze else current
    position = position_of(marks, unit, prompt_id)
    earlier = series(audits_of(db, exam), freeze.id, unit, prompt_id) if freeze else []
    checked = checked_before(earlier, marks.table, current.table)
    found = [one for one in findings_for(db, caller, exam, current) if one.audit in earlier]
    number, members = next_number(db, exam), bounds.population(marks.table, unit, position)
    population, alpha = len(members), bounds.alpha(number)
    if population == checked:
        return Sizes(number, alpha, population, checked, [])

    known = found[-1].wrong if found else 0
    rate = known / found[-1].audit.size if found else _error_rate(marks, unit, members)
    wanted = tuple(checked + more for more in (*USUAL_SIZES, extra_size) if more)
    plans = []
    for plan in audit_size.size_plans(marks.table, unit, rate, alpha, wanted, position):
        more = plan.size - checked
        misses, done = audit_size.expected_misses(more, rate), plan.grades * checked // plan.size
        plans.append(
            replace(
                plan,
                size=more,
                proves_if_clean=audit_size.proves(population, plan.size, known, alpha),
                expected_misses=misses,
                proves_if_expected=audit_size.proves(population, plan.size, known + misses, alpha),
                grades=plan.grades - done,
                grades_for_all=plan.grades_for_all - done,
            )
        )
    return Sizes(number, alpha, population, checked, plans)


def _error_rate(marks: ExamMarks, unit: Unit, members: Ints) -> float:
    """The share of the population that the machine itself expects to be wrong."""
    table = marks.table
    if unit == "response":
        return 1 - float(marks.confidence[np.searchsorted(table.response, members)].mean())
    return min(1.0, (1 - outlook(table, marks.rule).expected) * table.students / len(members))
