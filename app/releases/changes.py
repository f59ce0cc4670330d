"""What differs between two editions of an exam's marks."""

from collections.abc import Iterator, Sequence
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
    for prompt, was, now, places in _changed_answers(old, new):
        for at in places:
            kind: ChangeKind = "mark" if was.points[at] != now.points[at] else "feedback"
            if was.ids[at] != now.ids[at]:
                kind = "new answer" if was.ids[at] == _ABSENT else "changed answer"
            points = (_points(was.points[at]), _points(now.points[at]))
            changes.append(Change(int(students[at]), prompt, kind, *points))
    before, after, places = _changed_totals(old, new)
    for at in places:
        bands = before.bands[at], after.bands[at]
        kind = "total" if bands[0] == bands[1] else "overall grade"
        points = (_points(before.totals[at]), _points(after.totals[at]))
        changes.append(Change(int(students[at]), None, kind, *points, *bands))
    return sorted(changes, key=lambda change: change.student_id)


def count_changes(old: Edition, new: Edition) -> int:
    """Far quicker than listing them, so fit for use under the write lock."""
    answers = sum(len(found[-1]) for found in _changed_answers(old, new))
    return answers + len(_changed_totals(old, new)[-1])


def with_students(db: Session, changes: Sequence[Change]) -> list[tuple[Student, Change]]:
    wanted = select(Student).where(Student.id.in_({change.student_id for change in changes}))
    students = {student.id: student for student in db.scalars(wanted)}
    return [(students[one.student_id], one) for one in changes if one.student_id in students]


class _Answers(NamedTuple):
    """One prompt's, with a place for each student."""

    ids: Ints
    points: Ints
    said: NDArray[Any]


class _Overall(NamedTuple):
    totals: Ints
    bands: NDArray[Any]


def _changed_answers(
    old: Edition, new: Edition
) -> Iterator[tuple[Prompt, _Answers, _Answers, Ints]]:
    """Each ends with the places that differ."""
    students = new.marks.cohort.ids
    for prompt in new.prompts:
        was, now = _answers(old, prompt, students), _answers(new, prompt, students)
        differs = (was.ids != now.ids) | (was.points != now.points) | (was.said != now.said)
        yield prompt, was, now, np.flatnonzero(differs & (now.ids != _ABSENT))


def _changed_totals(old: Edition, new: Edition) -> tuple[_Overall, _Overall, Ints]:
    was, now = (_overall(one, new.marks.cohort.ids) for one in (old, new))
    return was, now, np.flatnonzero((was.totals != now.totals) | (was.bands != now.bands))


def _answers(edition: Edition, prompt: Prompt, students: Ints) -> _Answers:
    ids, points = np.full(len(students), _ABSENT), np.full(len(students), _ABSENT)
    said = np.full(len(students), "", object)
    if prompt.id in edition.marks.prompt_ids:
        sheet = edition.marks.sheets[edition.marks.prompt_ids.index(prompt.id)]
        _, here, there = np.intersect1d(students, sheet.student, return_indices=True)
        # The extra last level is where NO_LEVEL points.
        worth = np.array([*(to_units(level.points) for level in sheet.scale), _ABSENT])

        ids[here], points[here] = sheet.response[there], worth[sheet.level[there]]
        said[here] = sheet.all_feedback[there]
        for at in np.flatnonzero(np.isin(ids, list(edition.comments))):
            said[at] += "\n" + edition.comments[int(ids[at])]
    return _Answers(ids, points, said)


def _overall(edition: Edition, students: Ints) -> _Overall:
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
    return _Overall(totals, bands)


def _points(units: int) -> Decimal | None:
    return None if units == _ABSENT else from_units(units)
