"""From a student's total to what the gradebook's item takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from app.exams.cohort import Part
from app.formats.numbers import format_points
from app.releases.editions import Edition
from app.releases.lines import StudentLine

Include = Literal["total", "written"]
"""Everything, or only the questions marked here, for an item of their own."""

_HUNDREDTH = Decimal("0.01")


@dataclass(frozen=True)
class Term:
    """One question's part in a sum."""

    name: str
    mark: Decimal
    top: Decimal
    points: Decimal


@dataclass(frozen=True)
class Sum:
    """One student's value, worked through."""

    line: StudentLine
    terms: list[Term]
    other: Decimal
    total: Decimal
    out_of: Decimal | None
    value: Decimal


class Scaling:
    """value = total x the item's maximum / what the total is out of, or the total if unknown."""

    def __init__(
        self,
        edition: Edition,
        lines: Sequence[StudentLine],
        include: Include,
        stated: Decimal | None,
        *,
        item_max: Decimal | None = None,
        out_of: Decimal | None = None,
    ) -> None:
        """`stated` is the item's maximum in the gradebook. The last two are the teacher's."""
        marks, rule = edition.marks, edition.marks.overall_rule
        self._edition, self._include, self._out_of = edition, include, out_of
        self._tops = [sheet.scale[-1].points for sheet in marks.sheets]
        self._maxima = [
            rule.maxima.get(prompt_id, top)
            for prompt_id, top in zip(marks.prompt_ids, self._tops, strict=True)
        ]
        self._weights = [rule.weight_of(prompt_id) for prompt_id in marks.prompt_ids]
        # A student who lacks a question has fewer points, not a smaller quiz.
        self._fullest = max(map(self._own_maximum, lines), default=(0, Decimal(0)))
        parts = Part(0) if rule.table else marks.cohort.parts
        is_whole = include == "total" and not rule.table
        self._quiz = rule.quiz.out_of if is_whole else None
        self.item_max = item_max or stated or (rule.quiz.maximum if include == "total" else None)
        self.notes: list[str] = []
        if out_of:
            self._is_known = True
        elif include == "written":
            # The quiz's own item has room for the other questions too.
            self._is_known = not parts or self.item_max != rule.quiz.maximum
        else:
            self._is_known = Part.ELSEWHERE not in parts and bool(self._quiz or not parts)
        if not self._is_known and include == "total":
            self.notes.append(
                "Nothing says what the points from elsewhere or from the LMS are out of, so each "
                "total is written as it is. To scale it, say what it is out of."
            )
        elif not out_of and not rule.table and len(rule.maxima) < len(self._tops):
            self.notes.append(
                "Where no file says what a question is worth in the LMS, its top level is taken."
            )
        if not item_max and not stated:
            taken = (
                f"the quiz’s ({format_points(self.item_max)})" if self.item_max else "the total’s"
            )
            self.notes.append(f"The export gives no maximum for the item, so {taken} is taken.")

    def _own_maximum(self, line: StudentLine) -> tuple[int, Decimal]:
        """How many questions the student has here, and their weighted maximum."""
        own = [self._weights[at] * self._maxima[at] for at, mark in enumerate(line.marks) if mark]
        return len(own), sum(own, Decimal(0))

    def out_of(self, line: StudentLine) -> Decimal | None:
        if self._out_of or not self._is_known:
            return self._out_of
        count, own = self._own_maximum(line)
        if self._quiz:
            plain = sum(self._maxima[at] for at, mark in enumerate(line.marks) if mark)
            return round(self._quiz + own - plain, 6)
        return round(own if count == self._fullest[0] else self._fullest[1], 6)

    def total(self, line: StudentLine) -> Decimal | None:
        return line.total if self._include == "total" else line.written

    def value(self, line: StudentLine) -> Decimal | None:
        """Whatever was scaled is rounded to hundredths, as an LMS shows it."""
        if (total := self.total(line)) is None:
            return None
        out_of = self.out_of(line)
        if out_of and self.item_max and out_of != self.item_max:
            total = total * self.item_max / out_of
        elif not self._edition.marks.overall_rule.maxima:
            return total
        return total.quantize(_HUNDREDTH, ROUND_HALF_UP)

    def worked(self, line: StudentLine) -> Sum:
        """Of a student who has a value."""
        terms = []
        for at, mark in enumerate(line.marks):
            if mark and mark.points is not None:
                top = self._tops[at]
                points = (
                    mark.points * self._weights[at] * (self._maxima[at] / top if top > 0 else 1)
                )
                terms.append(
                    Term(self._edition.prompts[at].name, mark.points, top, round(points, 2))
                )
        total, value = self.total(line) or Decimal(0), self.value(line) or Decimal(0)
        other = round(total - (line.written or 0), 2)
        return Sum(line, terms, other, round(total, 2), self.out_of(line), value)
