"""The marks that need no model: people's grades, their twins, and blank answers."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, cast

import numpy as np
from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session, aliased

from app.caching import keep, recall
from app.exams.models import Prompt
from app.grading.models import Grade, Purpose
from app.grading.roster import NO_ROW, Roster, roster_of
from app.scoring.arrays import NO_LEVEL, Flags, Ints, Source


@dataclass(frozen=True)
class HandMarks:
    """One version of a prompt. `level`, `source` and `apart` go with the roster's responses."""

    version: int
    pool_version: int
    roster: Roster
    level: Ints
    source: Ints
    apart: Flags
    taught_rows: Ints
    """What the model learns from: the graded groups of twins, in the order graded.

    An earlier exam's examples come first, and no response need share their rows.
    """
    taught_levels: Ints
    owners_rows: Ints
    """Those of `taught_rows` whose level an owner's grade decides."""
    inherited: Flags
    """The responses that follow an earlier exam's example."""
    grader: Ints
    """The id of the user whose own grade each response has, or 0."""
    action: Ints
    """The key press or call that gave it."""

    @property
    def unsettled(self) -> Flags:
        return np.asarray(self.source == Source.NONE)

    @cached_property
    def model_key(self) -> str:
        """Equal for versions that give the same model."""
        parts = np.concatenate([[self.pool_version], self.taught_rows, self.taught_levels])
        return hashlib.sha256(parts.astype("<i8").tobytes()).hexdigest()

    @property
    def nbytes(self) -> int:
        return 5 * self.level.nbytes + self.roster.nbytes

    def twins_waiting(self, place: int) -> int:
        """How many responses a grade for this one would mark, itself included."""
        twins = (self.roster.group == self.roster.group[place]) & self.unsettled & ~self.apart
        return 1 if self.apart[place] else max(1, int(np.count_nonzero(twins)))


class _Given(NamedTuple):
    place: int
    level: int | None
    """None where the scale has changed and the answer is to be marked again."""
    by_owner: bool
    apart: bool
    user_id: int
    action: int


@cache
def is_kept() -> ColumnElement[bool]:
    """Selects the grades that give a level and have not been undone."""
    undo = aliased(Grade)
    return Grade.level.is_not(None) & ~exists().where(undo.undoes_id == Grade.id)


@cache
def is_live() -> ColumnElement[bool]:
    """Selects those of them that can be a mark, which a second mark never is."""
    return is_kept() & (Grade.purpose != Purpose.SECOND)


def hand_marks(db: Session, prompt: Prompt) -> HandMarks:
    if found := recall(("hand", prompt.id), prompt.version):
        return cast(HandMarks, found)
    # The version and the grades must come from the same moment.
    db.flush()
    db.refresh(prompt)
    roster = roster_of(db, prompt)
    marks = _settle(prompt, roster, _live_grades(db, prompt, roster))
    return keep(("hand", prompt.id), prompt.version, marks)


def _live_grades(db: Session, prompt: Prompt, roster: Roster) -> list[_Given]:
    grades = db.execute(
        select(Grade.response_id, Grade.level, Grade.scale_version)
        .add_columns(Grade.by_owner, Grade.apart, Grade.user_id, Grade.action)
        .where(Grade.prompt_id == prompt.id, is_live())
        .order_by(Grade.id)
    ).all()
    ids = np.array([grade[0] for grade in grades], np.int64)
    places, present = np.searchsorted(roster.response, ids), np.isin(ids, roster.response)
    return [
        _Given(place, prompt.level_now(cast(int, level), scale_version), *details)
        for (_, level, scale_version, *details), place, is_present in zip(
            grades, places.tolist(), present, strict=True
        )
        if is_present
    ]


def _latest(grades: Iterable[_Given]) -> list[_Given]:
    """Each response's grade: the latest, except that a grader's never replaces an owner's."""
    held: dict[int, _Given] = {}
    for grade in grades:
        earlier = held.get(grade.place)
        if earlier is None or earlier.level is None or grade.by_owner >= earlier.by_owner:
            held[grade.place] = grade
    return list(held.values())


def _standing(latest: list[_Given]) -> list[_Given]:
    return [grade for grade in latest if grade.level is not None]


def _level_for_twins(grades: list[_Given]) -> int | None:
    """Twins can hold different grades, imported ones above all. The commonest speaks for them."""
    if len(grades) == 1:
        return grades[0].level
    deciding = [grade for grade in grades if grade.by_owner] or grades
    return Counter(grade.level for grade in reversed(deciding)).most_common(1)[0][0]


def _settle(prompt: Prompt, roster: Roster, grades: list[_Given]) -> HandMarks:
    by_row = defaultdict(list)
    for grade in _standing(_latest(grade for grade in grades if not grade.apart)):
        by_row[int(roster.row[grade.place])].append(grade)
    by_row.pop(NO_ROW, None)
    graded_rows = np.array(list(by_row), np.int64)
    graded_levels = np.array([_level_for_twins(twins) for twins in by_row.values()], np.int64)
    by_owner = [any(grade.by_owner for grade in twins) for twins in by_row.values()]
    example_rows = np.setdiff1d(np.flatnonzero(roster.example_level != NO_LEVEL), graded_rows)
    taught_rows = np.concatenate([example_rows, graded_rows])
    taught_levels = np.concatenate([roster.example_level[example_rows], graded_levels])

    # The extra last place is where NO_ROW points.
    level_of_row = np.full(len(roster.texts) + 1, NO_LEVEL)
    level_of_row[taught_rows] = taught_levels
    level = level_of_row[roster.row]
    source = np.where(level == NO_LEVEL, Source.NONE.value, Source.TWIN.value)
    by_rule = roster.blank & (roster.predicted == NO_LEVEL)
    level[by_rule], source[by_rule] = 0, Source.RULE
    apart = np.zeros(len(level), bool)
    latest = _latest(grades)
    own = _standing(latest)
    places = [grade.place for grade in own]
    level[places] = [grade.level for grade in own]
    source[places] = Source.HUMAN
    apart[places] = [grade.apart for grade in own]
    # A grade that overruled twins or the rule for blanks must not fall back on them unseen.
    again = [
        grade.place
        for grade in latest
        if grade.level is None and (grade.apart or by_rule[grade.place])
    ]
    level[again], source[again], apart[again] = NO_LEVEL, Source.NONE, True
    grader, action = np.zeros((2, len(level)), np.int64)
    grader[places] = [grade.user_id for grade in own]
    action[places] = [grade.action for grade in own]
    return HandMarks(
        prompt.version,
        prompt.pool_version,
        roster,
        level,
        source,
        apart,
        taught_rows,
        taught_levels,
        owners_rows=graded_rows[np.array(by_owner, bool)],
        inherited=(source == Source.TWIN) & np.isin(roster.row, example_rows),
        grader=grader,
        action=action,
    )
