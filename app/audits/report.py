"""A finished audit's full report, for whoever has to sign the marks off."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import User
from app.audits.comparison import compared_in
from app.audits.findings import Finding, findings_for
from app.audits.humans import BesideHumans, beside_humans
from app.audits.models import Audit
from app.errors import Conflict
from app.exams.models import Exam, Prompt, Student
from app.exams.scales import listed
from app.exams.service import prompts_of
from app.marks.blindness import refuse_auditor
from app.marks.exam_marks import ExamMarks
from app.marks.models import Grade, Kind, Viewing
from app.points import from_units
from app.scoring.arrays import Ints, MarkTable
from app.scoring.audit import signoff
from app.scoring.audit.signoff import Group, Measure

MOST_ATTRIBUTES = 10


@dataclass(frozen=True)
class Grader:
    email: str
    grades: int
    outside_the_check: int
    """Given after the freeze, but not as an audit grade: in a review, say."""
    with_mark_showing: int


@dataclass(frozen=True)
class Sighting:
    email: str
    way: str
    first_at: datetime
    graded: bool
    """Whether this person also graded some of the sample."""


@dataclass(frozen=True)
class Confusion:
    prompts: list[str]
    levels: list[Decimal]
    counts: list[list[int]]
    """The human's level by the machine's."""


@dataclass(frozen=True)
class Breakdown:
    attribute: str
    groups: list[Group]
    too_small: int
    """Groups left out, since their figures would be chance and might point at individuals."""


@dataclass(frozen=True)
class Report:
    finding: Finding
    graders: list[Grader]
    sightings: list[Sighting]
    responses: int
    exact: float | None
    qwk: Measure
    difference: Measure
    humans: BesideHumans | None
    confusions: list[Confusion]
    breakdowns: list[Breakdown]


def report_for(db: Session, caller: Caller, exam: Exam, audit: Audit) -> Report:
    refuse_auditor(db, caller, exam)
    finding = next((one for one in findings_for(db, caller, exam) if one.audit is audit), None)
    if finding is None or audit.sample.graded_freeze_id is None:
        raise Conflict("Only a finished check has a report.")
    frozen, sample, rows, pairs = compared_in(db, exam, audit)
    table = frozen.table
    overall = signoff.agreement(*pairs)
    breakdowns = []
    for attribute, labels in _labels(db, exam, frozen, rows).items():
        groups = signoff.agreement(*pairs, labels).groups
        large = [group for group in groups if group.students >= signoff.SMALLEST_GROUP]
        breakdowns.append(Breakdown(attribute, large, len(groups) - len(large)))
    prompts = {prompt.id: prompt for prompt in prompts_of(db, exam)}
    graders = _graders(db, audit, table, sample)
    machine = _levels_now(prompts, frozen, rows)
    return Report(
        finding=finding,
        graders=graders,
        sightings=_sightings(db, audit, {grader.email for grader in graders}),
        responses=overall.responses,
        exact=overall.exact,
        qwk=overall.qwk,
        difference=overall.difference,
        humans=beside_humans(db, exam, audit, machine, overall.qwk.value),
        confusions=[
            Confusion(
                [prompts[frozen.prompt_ids[position]].name for position in one.prompts],
                [from_units(units) for units in one.points],
                one.counts,
            )
            for one in overall.confusions
        ],
        breakdowns=breakdowns,
    )


def _levels_now(prompts: dict[int, Prompt], frozen: ExamMarks, rows: Ints) -> dict[int, int]:
    """The frozen levels by response id, for the prompts whose points are still the same."""
    table = frozen.table
    levels: dict[int, int] = {}
    for position, sheet in enumerate(frozen.sheets):
        if listed(sheet.scale) == listed(prompts[sheet.prompt_id].scale):
            here = rows[table.prompt[rows] == position]
            levels |= zip(table.response[here].tolist(), table.level[here].tolist(), strict=True)
    return levels


def _labels(db: Session, exam: Exam, frozen: ExamMarks, rows: Ints) -> dict[str, list[str | None]]:
    """For each attribute that students have, its value for each of `rows`."""
    query = select(Student.id, Student.attributes).where(Student.exam_id == exam.id)
    by_student = dict(db.execute(query).all())
    owners = frozen.cohort.ids[frozen.table.student[rows]].tolist()
    attributes = [by_student.get(student_id, {}) for student_id in owners]
    names = sorted({name for one in attributes for name in one})[:MOST_ATTRIBUTES]
    return {name: [one.get(name) for one in attributes] for name in names}


def _graders(db: Session, audit: Audit, frozen: MarkTable, sample: Ints) -> list[Grader]:
    """Everyone who graded a sampled response, or a twin of one, between freeze and finish."""
    deciding = set(frozen.response[np.isin(frozen.group, frozen.group[sample])].tolist())
    grades = db.execute(
        select(Grade.response_id, User.email, Grade.kind, Grade.machine_visible)
        .join(User, User.id == Grade.user_id)
        .join(Prompt, Prompt.id == Grade.prompt_id)
        .where(Prompt.exam_id == audit.exam_id, Grade.level.is_not(None))
        .where(Grade.kind != Kind.SECOND)
        .where(Grade.created_at.between(audit.sample.freeze.created_at, audit.sample.closed_at))
    )
    given: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for response_id, email, kind, machine_visible in grades:
        if response_id in deciding:
            given[email].append((1, kind is not Kind.AUDIT, machine_visible))
    return [Grader(email, *map(sum, zip(*given[email], strict=True))) for email in sorted(given)]


def _sightings(db: Session, audit: Audit, graders: set[str]) -> list[Sighting]:
    seen = db.execute(
        select(User.email, Viewing.way, Viewing.first_at)
        .join(User, User.id == Viewing.user_id)
        .where(Viewing.exam_id == audit.exam_id, Viewing.first_at < audit.sample.closed_at)
        .order_by(Viewing.first_at)
    )
    return [Sighting(email, way, first_at, email in graders) for email, way, first_at in seen]
