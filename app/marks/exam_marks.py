"""All of an exam's marks together."""

import hashlib
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.exams.cohort import Cohort, Part
from app.exams.models import Exam
from app.exams.overall import OverallRule
from app.lazy import cached_property
from app.marks.sheets import Sheet
from app.points import to_units
from app.scoring import overall
from app.scoring.arrays import Flags, Ints, MarkTable
from app.scoring.attempts import best_attempts, is_first
from app.scoring.grid import NO_GRADE
from app.scoring.learner.flags import is_suspect
from app.scoring.text.features import positions_in
from app.tables import random_stamp

MissingPoints = Literal["withhold", "ignore"]
"""What to do with the total of a student who lacks an answer, or some of their other points."""


class Results(NamedTuple):
    """One place a student of the cohort."""

    is_marked: Flags
    """Has a mark for each answer of every attempt. `has_total` says whose total may be shown."""
    totals: Ints
    bands: Ints
    """Positions among the rule's band names; NO_GRADE without bands, or in a gap of the table."""


@dataclass(frozen=True)
class ExamMarks:
    """Get it from `reading.marks_for`, which decides who may see it."""

    sheets: list[Sheet]
    """In the order of the prompts."""
    cohort: Cohort
    overall_rule: OverallRule

    @cached_property
    def prompt_ids(self) -> list[int]:
        return [sheet.prompt_id for sheet in self.sheets]

    @property
    def version(self) -> tuple[int, ...]:
        """Equal for the same marks of the same students, whatever the rule."""
        return (hash(self.cohort.outside.tobytes()), *(sheet.version for sheet in self.sheets))

    @cached_property
    def rule(self) -> overall.Rule:
        return self.overall_rule.for_scoring(self.prompt_ids, self.cohort)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(np.concatenate([sheet.response for sheet in self.sheets]), kind="stable")

    def _column(self, name: str) -> NDArray[Any]:
        return np.concatenate([getattr(sheet, name) for sheet in self.sheets])[self._order]

    @cached_property
    def table(self) -> MarkTable:
        width = max(len(sheet.scale) for sheet in self.sheets)
        probabilities = [
            np.pad(sheet.probabilities, ((0, 0), (0, width - len(sheet.scale))))
            for sheet in self.sheets
        ]
        sizes = [len(sheet.response) for sheet in self.sheets]
        return MarkTable(
            response=self._column("response"),
            student=np.searchsorted(self.cohort.ids, self._column("student")),
            prompt=np.repeat(np.arange(len(sizes)), sizes)[self._order],
            group=self._column("group"),
            level=self._column("level"),
            source=self._column("source"),
            probabilities=np.concatenate(probabilities, dtype=np.float64)[self._order],
            scales=tuple(
                np.array([to_units(level.points) for level in sheet.scale]) for sheet in self.sheets
            ),
            students=len(self.cohort.ids),
            first=self._first_attempt if (self.cohort.first != self.cohort.ids).any() else None,
        )

    @cached_property
    def results(self) -> Results:
        table = self.table
        has_answers = np.bincount(table.student, minlength=table.students) > 0
        # A random question may have dealt a student only what the LMS marks.
        has_answers |= self.overall_rule.quiz.out_of is not None
        bands = np.full(table.students, NO_GRADE)
        if self.overall_rule.band_names:
            bands = overall.overall(table, self.rule)
        is_marked = self.of_all_attempts(overall.complete(table) & has_answers)
        return Results(is_marked, overall.totals(table, self.rule), bands)

    @cached_property
    def by_student(self) -> tuple[Ints, Ints]:
        """The table's rows in the order of their students, and where each student's start."""
        table = self.table
        rows = np.argsort(table.student, kind="stable")
        return rows, np.searchsorted(table.student[rows], np.arange(table.students + 1))

    @cached_property
    def _first_attempt(self) -> Ints:
        return np.searchsorted(self.cohort.ids, self.cohort.first)

    def of_all_attempts(self, holds: Flags) -> Flags:
        """Where it holds for each of the student's attempts."""
        return ~np.isin(self._first_attempt, self._first_attempt[~holds])

    @cached_property
    def counting(self) -> Ints:
        """The position of each student's best attempt, the earlier of two as good."""
        return best_attempts(self.table, self.rule)[is_first(self.table)]

    @cached_property
    def gaps(self) -> Ints:
        """The `Part`s in which any attempt of the student lacks what their total needs."""
        own, gaps = self.cohort.gaps & ~self.cohort.waived, np.zeros_like(self.cohort.gaps)
        np.bitwise_or.at(gaps, self._first_attempt, own)
        # A look-up table needs no other points.
        return gaps[self._first_attempt] & (Part.ANSWERS if self.overall_rule.table else -1)

    @cached_property
    def lacking(self) -> Flags:
        return np.asarray(self.gaps != 0)

    def has_total(self, missing_points: MissingPoints = "withhold") -> Flags:
        """The one rule for who has a total: nothing that is missing is ever counted as 0."""
        return self.results.is_marked & ~(self.lacking & (missing_points == "withhold"))

    @cached_property
    def confirmed(self) -> Flags:
        """For each row of `table`, like `apart` and `verdict`."""
        return self._column("confirmed")

    @cached_property
    def apart(self) -> Flags:
        return self._column("apart")

    @cached_property
    def verdict(self) -> Ints:
        return self._column("verdict")

    @cached_property
    def suspect(self) -> Flags:
        """For each row of `table`."""
        return is_suspect(self._column("flags"), self.table.level)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """For each row of `table`; NaN where no machine gave the mark."""
        return self._column("confidence")

    def of_responses(self, ids: Ints) -> "ExamMarks":
        """Only these, for listing them at a cost that follows their number. It has no totals."""

        def part(sheet: Sheet) -> Sheet:
            places, is_here = positions_in(sheet.response, wanted)
            arrays: dict[str, Any] = {
                name: array[places[is_here]] for name, array in sheet.arrays.items()
            }
            return replace(sheet, version=random_stamp(), **arrays)

        wanted = np.unique(ids)
        return replace(self, sheets=[part(sheet) for sheet in self.sheets])

    def points(self, row: int) -> Decimal | None:
        return self.sheets[int(self.table.prompt[row])].points(self.table.level[row])


def fingerprint(exam: Exam, marks: ExamMarks) -> str:
    parts = (exam.cohort_version, exam.rule, [sheet.version for sheet in marks.sheets])
    return hashlib.sha256(repr(parts).encode()).hexdigest()
