"""An exam's overall rule."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from app.exams.cohort import Cohort
from app.exams.models import Exam, Prompt
from app.points import to_units
from app.scoring.overall import Rule, SumRule, TableRule
from app.scoring.review.readiness import Standard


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


class Quiz(BaseModel):
    """What the LMS says that the exam is out of."""

    model_config = ConfigDict(frozen=True)

    maxima: dict[int, Decimal] = {}
    """By prompt id: the points that its top level stands for."""
    stated: dict[int, Decimal] = {}
    """Those as the LMS's files last gave them, before a teacher typed any."""
    maximum: Decimal | None = None
    """The quiz's grade for full marks."""
    out_of: Decimal | None = None
    """What the questions add up to, the LMS's own included, if a file says so."""


class OverallRule(BaseModel):
    model_config = ConfigDict(frozen=True)

    bands: tuple[Band, ...] = ()
    weights: dict[int, Decimal] = {}
    """By prompt id; 1 where there is none."""
    table: GradeTable | None = None
    """In place of `bands`. Points from elsewhere have no part in it."""
    bands_set_aside: tuple[Band, ...] = ()
    """Those that `table` replaced. They come back when it is removed."""
    quiz: Quiz = Quiz()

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

    @property
    def maxima(self) -> dict[int, Decimal]:
        """A look-up table is written in the scales' own points."""
        return {} if self.table else self.quiz.maxima

    def shown(self, points: Decimal | None) -> Decimal | None:
        """A sum as a page gives it. An LMS's shares get two decimals, as they do there."""
        return points.quantize(Decimal("0.01"), ROUND_HALF_UP) if points and self.maxima else points

    def weight_of(self, prompt_id: int) -> Decimal:
        return self.weights.get(prompt_id, Decimal(1))

    def for_scoring(self, prompt_ids: Sequence[int], cohort: Cohort) -> Rule:
        weights = [to_units(self.weight_of(prompt_id)) for prompt_id in prompt_ids]
        if self.table:
            return self.table.for_scoring(prompt_ids, weights)
        cuts = [to_units(band.min_points) for band in self.bands]
        maxima = tuple(self.maxima.get(prompt_id) for prompt_id in prompt_ids)
        return SumRule(
            np.array(weights, np.int64), cohort.outside, np.array(cuts, np.int64), maxima
        )


def rule_of(exam: Exam) -> OverallRule:
    return OverallRule.model_validate(exam.rule)


def standard_of(exam: Exam) -> Standard:
    return Standard(**exam.standard or {})


def bands_left_behind(exam: Exam, prompt: Prompt, old_top: Decimal) -> str:
    """A warning, if a question's top has moved and the grades depend on it."""
    rule, top = rule_of(exam), prompt.scale[-1].points
    if top == old_top or not rule.band_names or prompt.id in rule.maxima:
        return ""
    return (
        f"The question is now out of {top.normalize():f}, not {old_top.normalize():f}, but each "
        "grade still starts at the same total. Look at the grades under Set up."
    )
