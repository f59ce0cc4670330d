"""An exam's overall rule, and the students that it applies to."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Exam, Student
from app.points import to_units
from app.scoring.arrays import Flags, Ints
from app.scoring.overall import Rule, SumRule, TableRule


@dataclass(frozen=True)
class Cohort:
    """A student's position here is their position in a mark table."""

    ids: Ints
    outside: Ints
    """Points from elsewhere, auto-marked questions included, in units."""
    lacking: Flags
    """Those who miss some auto-marked points."""

    @property
    def nbytes(self) -> int:
        return self.ids.nbytes + self.outside.nbytes


def cohort_of(db: Session, exam: Exam) -> Cohort:
    def load() -> Cohort:
        students = db.execute(
            select(Student.id, Student.auto_points, Student.outside_points, Student.auto_marks)
            .where(Student.exam_id == exam.id)
            .order_by(Student.id)
        ).all()
        outside = [to_units((auto or 0) + (other or 0)) for _, auto, other, _ in students]
        return Cohort(
            ids=np.array([row.id for row in students], np.int64),
            outside=np.array(outside, np.int64),
            lacking=np.array([None in row.auto_marks.values() for row in students], bool),
        )

    return remember(("cohort", exam.id), exam.cohort_version, load)


class Band(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    min_points: Decimal


class TableRow(BaseModel):
    model_config = ConfigDict(frozen=True)

    line: int
    band: int
    lows: tuple[int | None, ...]
    """One a section, in units and included, like `highs`. None is no limit."""
    highs: tuple[int | None, ...]


class GradeTable(BaseModel):
    """A look-up table from the weighted totals of sections to a band."""

    model_config = ConfigDict(frozen=True)

    bands: tuple[str, ...]
    """Lowest first."""
    sections: tuple[str, ...]
    section_of: dict[int, int]
    """By prompt id."""
    rows: tuple[TableRow, ...]

    def for_scoring(self, prompt_ids: Sequence[int], weights: Sequence[int]) -> TableRule:
        """Prompts that came after the table go in a spare section: in the total, not the band."""
        sections = [self.section_of.get(prompt_id, len(self.sections)) for prompt_id in prompt_ids]
        spare = (None,) if len(self.sections) in sections else ()
        return TableRule.from_lists(
            weights,
            sections,
            [row.lows + spare for row in self.rows],
            [row.highs + spare for row in self.rows],
            [row.band for row in self.rows],
        )


class OverallRule(BaseModel):
    model_config = ConfigDict(frozen=True)

    bands: tuple[Band, ...] = ()
    weights: dict[int, Decimal] = {}
    """By prompt id; 1 where there is none."""
    table: GradeTable | None = None
    """In place of `bands`. Points from elsewhere have no part in it."""

    @field_validator("bands")
    @classmethod
    def _rising(cls, bands: tuple[Band, ...]) -> tuple[Band, ...]:
        return tuple(sorted(bands, key=lambda band: band.min_points))

    @property
    def band_names(self) -> list[str]:
        """By band position, starting with the one below the lowest cut. Empty without bands."""
        if self.table:
            return list(self.table.bands)
        names = [band.name for band in self.bands]
        return [f"Below {names[0]}", *names] if names else []

    def weight_of(self, prompt_id: int) -> Decimal:
        return self.weights.get(prompt_id, Decimal(1))

    def for_scoring(self, prompt_ids: Sequence[int], cohort: Cohort) -> Rule:
        weights = [to_units(self.weight_of(prompt_id)) for prompt_id in prompt_ids]
        if self.table:
            return self.table.for_scoring(prompt_ids, weights)
        cuts = [to_units(band.min_points) for band in self.bands]
        return SumRule(np.array(weights, np.int64), cohort.outside, np.array(cuts, np.int64))


def rule_of(exam: Exam) -> OverallRule:
    return OverallRule.model_validate(exam.rule)
