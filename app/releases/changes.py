"""What differs between two editions of an exam's marks."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.models import Prompt, Student
from app.points import from_units, to_units
from app.releases.editions import Edition
from app.scoring.arrays import Ints

ChangeKind = Literal["new answer", "changed answer", "mark", "feedback", "total", "overall grade"]
_ABSENT = np.iinfo(np.int64).min


class Change(NamedTuple):
    student_id: int
    prompt: Prompt | None
    kind: ChangeKind
    old: Decimal | None
    new: Decimal | None
    old_band: str | None = None
    new_band: str | None = None


def changes_between(old: Edition, new: Edition) -> list[Change]:
    """By student: their answers in the order of the questions, then their total."""
    students, changes = new.marks.cohort.ids, []
    for prompt in new.prompts:
        was, now = _answers(old, prompt, students), _answers(new, prompt, students)
        differs = (was.ids != now.ids) | (was.points != now.points) | (was.said != now.said)
        for at in np.flatnonzero(differs & (now.ids != _ABSENT)):
            kind: ChangeKind = "mark" if was.points[at] != now.points[at] else "feedback"
            if was.ids[at] != now.ids[at]:
                kind = "new answer" if was.ids[at] == _ABSENT else "changed answer"
            points = (_points(was.points[at]), _points(now.points[at]))
            changes.append(Change(int(students[at]), prompt, kind, *points))
    (totals, bands), (totals_now, bands_now) = _overall(old, students), _overall(new, students)
    for at in np.flatnonzero((totals != totals_now) | (bands != bands_now)):
        kind = "total" if bands[at] == bands_now[at] else "overall grade"
        points = (_points(totals[at]), _points(totals_now[at]))
        changes.append(Change(int(students[at]), None, kind, *points, bands[at], bands_now[at]))
    return sorted(changes, key=lambda change: change.student_id)


def with_students(db: Session, changes: Sequence[Change]) -> list[tuple[Student, Change]]:
    wanted = select(Student).where(Student.id.in_({change.student_id for change in changes}))
    students = {student.id: student for student in db.scalars(wanted)}
    return [(students[one.student_id], one) for one in changes if one.student_id in students]


class _Answers(NamedTuple):
    """One prompt's, with a place for each student."""

    ids: Ints
    points: Ints
    said: NDArray[Any]


def _answers(edition: Edition, prompt: Prompt, students: Ints) -> _Answers:
    ids, points = np.full(len(students), _ABSENT), np.full(len(students), _ABSENT)
    said = np.full(len(students), "", object)
    if prompt.id in edition.marks.prompt_ids:
        sheet = edition.marks.sheets[edition.marks.prompt_ids.index(prompt.id)]
        _, here, there = np.intersect1d(students, sheet.student, return_indices=True)
        # The extra last level is where NO_LEVEL points.
        worth = np.array([*(to_units(level.points) for level in sheet.scale), _ABSENT])

        ids[here], points[here] = sheet.response[there], worth[sheet.level[there]]
        said[here] = list(map(sheet.feedback, ids[here].tolist(), sheet.level[there].tolist()))
        for at in np.flatnonzero(np.isin(ids, list(edition.comments))):
            said[at] += "\n" + edition.comments[int(ids[at])]
    return _Answers(ids, points, said)


def _overall(edition: Edition, students: Ints) -> tuple[Ints, NDArray[Any]]:
    marks = edition.marks
    whole = marks.has_total()
    # A student's total stands with their first attempt, whichever counts.
    _, here, best = np.intersect1d(
        students, marks.cohort.first[marks.counting], return_indices=True
    )
    there = marks.counting[best]
    here, there = here[whole[there]], there[whole[there]]
    totals, bands = np.full(len(students), _ABSENT), np.full(len(students), None, object)
    # The extra last name is where NO_GRADE points.
    names = np.array([*marks.overall_rule.band_names, None], object)
    totals[here], bands[here] = marks.results.totals[there], names[marks.results.bands[there]]
    return totals, bands


def _points(units: int) -> Decimal | None:
    return None if units == _ABSENT else from_units(units)
