"""Changing the overall rule. Changes need `writing`, and an exam looked up within it."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np
from sqlalchemy import update
from sqlalchemy.orm import Session

from app.errors import Invalid
from app.exams.cohort import cohort_of
from app.exams.models import Exam, Prompt, Student
from app.exams.overall import Band, GradeTable, OverallRule, TableRow, rule_of
from app.exams.service import prompts_of
from app.formats.errors import listed
from app.formats.lookup import Lookup
from app.grading.freezing import set_rule
from app.points import MAX_POINTS, from_units, to_units
from app.record.models import Action
from app.record.service import note_of
from app.scoring.overall import TableProblem, table_problems
from app.tables import random_stamp

MAX_BANDS = 100
MAX_CUT = 10**8
MAX_WEIGHT = 1_000
MAX_NAME = 200
PROBLEMS_SHOWN = 5


def revised(
    rule: OverallRule,
    prompts: Sequence[Prompt],
    bands: Sequence[Band] | None,
    weights: Mapping[int, Decimal] | None,
    maxima: Mapping[int, Decimal] | None = None,
) -> OverallRule:
    """`rule` with whichever parts are given, checked. Bands replace a look-up table."""
    parts = dict(rule)
    if bands is not None:
        parts.update(bands=_checked_bands(bands), table=None, bands_set_aside=())
    if weights is not None:
        parts.update(weights=_checked_weights(weights, prompts))
    if maxima is not None:
        checked = _checked_maxima(maxima, rule.quiz.maxima, prompts)
        parts.update(quiz=rule.quiz.model_copy(update={"maxima": checked}))
    return OverallRule(**parts)


def _checked_maxima(
    maxima: Mapping[int, Decimal], before: Mapping[int, Decimal], prompts: Sequence[Prompt]
) -> dict[int, Decimal]:
    if maxima.keys() - {prompt.id for prompt in prompts}:
        raise Invalid("A maximum was given for a question that is not in this exam.")
    if not all(0 <= most <= MAX_POINTS for most in maxima.values()):
        raise Invalid(f"A question can be worth between 0 and {MAX_POINTS:,} points.")
    # A third is shown as 0.3333, and stays a third when that is sent back.
    same = {key for key in maxima.keys() & before if to_units(maxima[key]) == to_units(before[key])}
    return {key: before[key] if key in same else _as_used(most) for key, most in maxima.items()}


def _checked_bands(bands: Sequence[Band]) -> list[Band]:
    if len(bands) > MAX_BANDS:
        raise Invalid(f"There can be at most {MAX_BANDS} grade bands.")
    if any(abs(band.min_points) > MAX_CUT for band in bands):
        raise Invalid(f"A grade band can start at {MAX_CUT:,} points at most.")
    if len({to_units(band.min_points) for band in bands}) < len(bands):
        raise Invalid("Two grade bands start at the same number of points.")
    if len({band.name for band in bands}) < len(bands):
        raise Invalid("Two grade bands have the same name.")
    return [Band(name=band.name, min_points=_as_used(band.min_points)) for band in bands]


def _checked_weights(
    weights: Mapping[int, Decimal], prompts: Sequence[Prompt]
) -> dict[int, Decimal]:
    if weights.keys() - {prompt.id for prompt in prompts}:
        raise Invalid("A weight was given for a question that is not in this exam.")
    if not all(0 <= weight <= MAX_WEIGHT for weight in weights.values()):
        raise Invalid(f"A weight must be between 0 and {MAX_WEIGHT:,}.")
    return {key: _as_used(weight) for key, weight in weights.items() if _as_used(weight) != 1}


def _as_used(number: Decimal) -> Decimal:
    return from_units(to_units(number))


def set_table(db: Session, exam: Exam, lookup: Lookup | None) -> None:
    """Grade by a look-up table in place of bands, or with None stop doing so."""
    rule = rule_of(exam)
    if lookup is None:
        back = {"table": None, "bands": rule.bands or rule.bands_set_aside, "bands_set_aside": ()}
        set_rule(db, exam, rule.model_copy(update=back))
        return
    names = tuple(section.name for section in lookup.sections)
    if len(lookup.bands) > MAX_BANDS or max(map(len, [*lookup.bands, *names])) > MAX_NAME:
        raise Invalid(f"A table can name {MAX_BANDS} grades, in {MAX_NAME} characters each.")
    prompts = prompts_of(db, exam)
    ids = [prompt.id for prompt in prompts]
    table = GradeTable(
        bands=tuple(lookup.bands),
        sections=names,
        section_of=dict(zip(ids, lookup.sections_of([one.name for one in prompts]), strict=True)),
        rows=tuple(TableRow(**vars(row)) for row in lookup.rows),
    )
    try:
        table.for_scoring(ids, [1] * len(ids))
    except ValueError as error:
        raise Invalid(str(error)) from error
    aside = {"table": table, "bands": (), "bands_set_aside": rule.bands or rule.bands_set_aside}
    set_rule(db, exam, rule.model_copy(update=aside))


def warnings_about(rule: OverallRule, prompts: Sequence[Prompt]) -> list[str]:
    """Where a look-up table could leave a student without a grade, or ignores a question."""
    if (table := rule.table) is None:
        return []
    warnings = []
    if late := [prompt.name for prompt in prompts if prompt.id not in table.section_of]:
        warnings.append(
            f"The table has no section for {listed(late)}, so those marks don’t count towards the "
            "grade. Upload a table that includes them."
        )
    ids = [prompt.id for prompt in prompts]
    scoring = table.for_scoring(ids, [to_units(rule.weight_of(key)) for key in ids])
    scales = tuple(np.array([to_units(level.points) for level in one.scale]) for one in prompts)
    try:
        problems = table_problems(scoring, scales, PROBLEMS_SHOWN)
    except ValueError as error:
        return [*warnings, str(error)]
    return [*warnings, *(_in_words(problem, table) for problem in problems)]


def _in_words(problem: TableProblem, table: GradeTable) -> str:
    totals = zip(problem.totals, table.sections, strict=False)
    case = " and ".join(f"{from_units(total):f} in “{name}”" for total, name in totals)
    lines = " and ".join(str(table.rows[row].line) for row in problem.rows)
    cause = f"lines {lines} disagree" if lines else "no row covers that"
    return f"A student with {case} would get no grade: {cause}."


def waive_gaps(db: Session, exam: Exam, *, count_as_zero: bool) -> None:
    """Of the gaps that there are now. One that comes later withholds a total again."""
    cohort = cohort_of(db, exam)
    wanted = cohort.gaps if count_as_zero else np.zeros_like(cohort.gaps)
    if rows := [
        {"id": int(cohort.ids[at]), "waived": int(wanted[at])}
        for at in np.flatnonzero(wanted != cohort.waived)
    ]:
        db.execute(update(Student), rows)
        exam.cohort_version = random_stamp()
        what = "count as 0" if count_as_zero else "withhold a total"
        note_of(db, exam, Action.RULE_CHANGED, f"gaps {what} (students: {len(rows):,})")
