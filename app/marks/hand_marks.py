"""The marks that need no model, as stored grades give them. They tell nothing of the machine's."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from sqlalchemy import ColumnElement, Select, bindparam, exists, select
from sqlalchemy.orm import Session, aliased

from app.caching import recall, remember
from app.db import may_step_out, step_out
from app.exams.carrying import carrier_of
from app.exams.merges import is_half_merged, wait_for_merge
from app.exams.models import Exam, Prompt, Response
from app.lazy import cached_property
from app.marks.capitals import with_former_twins
from app.marks.models import Grade, Kind, Scope
from app.marks.resolution import Given, Resolution, resolve
from app.marks.roster import Roster, is_roster_loaded, roster_of
from app.scoring.arrays import Ints
from app.turns import one_at_a_time

QUICK_ROWS = 2_000


@dataclass(frozen=True)
class HandMarks(Resolution):
    """One version of a prompt."""

    version: int
    pool_version: int
    readings_version: int | None
    is_earlier: bool = False
    """It is as things were before late answers came, and serves only to fit a model."""

    @cached_property
    def model_key(self) -> str:
        """Equal for versions that give the same model."""
        versions = [one for one in (self.pool_version, self.readings_version) if one is not None]
        parts = np.concatenate([versions, self.taught_rows, self.taught_levels])
        ticks = repr(self.taught_ticks).encode() if self.taught_ticks else b""
        return hashlib.sha256(parts.astype("<i8").tobytes() + ticks).hexdigest()

    def also_taught(self, levels: dict[int, int]) -> "HandMarks":
        """For a model that learns these rows' levels as well. It gives no mark."""
        taught = dict(zip(self.taught_rows.tolist(), self.taught_levels.tolist(), strict=True))
        rows, given = np.array([*(taught | levels).items()], np.int64).reshape(-1, 2).T
        return replace(self, taught_rows=rows, taught_levels=given)

    @property
    def nbytes(self) -> int:
        return (
            7 * self.level.nbytes + self.ticks.nbytes + 250 * len(self.grades) + self.roster.nbytes
        )


@cache
def is_kept() -> ColumnElement[bool]:
    """Selects the grades that have not been undone."""
    undo = aliased(Grade)
    return Grade.undoes_id.is_(None) & ~exists().where(undo.undoes_id == Grade.id)


def grades_in(exam: Exam) -> ColumnElement[bool]:
    return Grade.prompt_id.in_(select(Prompt.id).where(Prompt.exam_id == exam.id))


def kept_grades(exam: Exam, kind: Kind) -> Select[Grade]:
    return select(Grade).where(grades_in(exam), Grade.kind == kind, is_kept())


def hand_marks(db: Session, prompt: Prompt) -> HandMarks:
    slot = ("hand", prompt.ref)
    if found := recall(slot, prompt.version):
        return cast(HandMarks, found)
    if may_step_out(db) and not prompt.is_touched and _is_slow_to_load(db, prompt):
        step_out(db, slot, lambda: hand_marks(db, prompt))

    def load() -> HandMarks:
        return HandMarks(
            **vars(_resolved(db, prompt, roster_of(db, prompt), is_kept())),
            version=prompt.version,
            pool_version=prompt.pool_version,
            readings_version=prompt.readings_version,
        )

    while True:
        with one_at_a_time(db, slot):
            # The version and the grades must come from the same moment.
            db.flush()
            db.refresh(prompt)
            if is_roster_loaded(prompt) or not is_half_merged(db, prompt.exam_id):
                return remember(slot, prompt.version, load)
        wait_for_merge(db, prompt.exam_id)


def _is_slow_to_load(db: Session, prompt: Prompt) -> bool:
    table = Grade if is_roster_loaded(prompt) else Response
    past_the_few = select(table.id).filter_by(prompt_id=prompt.id).offset(QUICK_ROWS).limit(1)
    return db.scalar(past_the_few) is not None


def hand_marks_as_of(
    db: Session, prompt: Prompt, grade_id: int, roster: Roster | None = None
) -> Resolution:
    """As they were when that was the newest grade."""
    undo = aliased(Grade)
    undone = exists().where(undo.undoes_id == Grade.id, undo.id <= grade_id)
    kept = Grade.undoes_id.is_(None) & ~undone & (Grade.id <= grade_id)
    return _resolved(db, prompt, roster or roster_of(db, prompt), kept)


@lru_cache(maxsize=8)
def _grades_where(which: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return (
        select(Grade.id, Grade.response_id, Grade.level, Grade.scale_version, Grade.ticks)
        .add_columns(Grade.adjustment, Grade.kind, Grade.scope, Grade.machine_visible)
        .add_columns(Grade.by_owner, Grade.user_id, Grade.action)
        .where(Grade.prompt_id == bindparam("prompt"), which)
        .where((Grade.scope != Scope.NOBODY) | (Grade.kind == Kind.AUDIT))
        .order_by(Grade.id)
    )


def _resolved(
    db: Session, prompt: Prompt, roster: Roster, which: ColumnElement[bool]
) -> Resolution:
    stored = db.execute(_grades_where(which), {"prompt": prompt.id}).all()

    today, rubric = carrier_of(prompt), prompt.rubric

    grades = []
    for grade_id, response_id, *columns in stored:
        (row, place), mark = roster.whereabouts[response_id], today(*columns[:4])
        grades.append(Given(grade_id, row, place, *mark, *columns[4:]))
    grades = with_former_twins(db, prompt, roster, grades, [one.response_id for one in stored])
    return resolve(roster, grades, prompt.blank_level, len(rubric.items) if rubric else 0)


def twin_ids(db: Session, response: Response) -> Ints:
    """Its own id among them, unless a later upload has replaced it."""
    roster = hand_marks(db, response.prompt).roster
    return roster.response[roster.twins_of([response.id])]
