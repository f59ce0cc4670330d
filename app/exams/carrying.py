"""What a grade that was given on an earlier scale or rubric comes to today."""

from decimal import Decimal
from functools import cache
from typing import NamedTuple, Protocol

from app.exams.models import Prompt
from app.exams.rubrics import NO_POINTS, UNJUDGED, Rubric, Ticks, carried
from app.points import from_units
from app.scoring.arrays import NO_LEVEL


class Carried(NamedTuple):
    level: int
    """NO_LEVEL where it is to be marked again, or an item is not yet judged."""
    ticks: Ticks | None
    """None for a grade that gives points alone."""
    adjustment: Decimal = NO_POINTS


class Carrier(Protocol):
    def __call__(
        self,
        level: int | None,
        scale_version: int,
        ticks: Ticks | None = None,
        adjustment: Decimal | None = None,
    ) -> Carried: ...


def carrier_of(prompt: Prompt) -> Carrier:
    rubric, changes = prompt.rubric, prompt.earlier_scales
    level_of = {level.points: position for position, level in enumerate(prompt.scale)}

    @cache
    def today(
        level: int | None,
        scale_version: int,
        ticks: Ticks | None = None,
        adjustment: Decimal | None = None,
    ) -> Carried:
        adjustment = adjustment or NO_POINTS
        for change in changes[scale_version:]:
            if ticks is not None and change["items"] is not None:
                ticks = carried(ticks, change["items"])
                continue
            if ticks is not None:
                # The question went back to levels, and kept its totals.
                total = Rubric.from_stored(change["rubric"]).total(ticks, adjustment)
                then = {from_units(one["points"]): at for at, one in enumerate(change["levels"])}
                level, ticks = None if UNJUDGED in ticks else then.get(total), None
            level = None if level is None else change["carry"][level]
        if rubric is None or ticks is None:
            return Carried(NO_LEVEL if level is None else level, None)
        if UNJUDGED in ticks:
            return Carried(NO_LEVEL, ticks, adjustment)
        return Carried(level_of.get(rubric.total(ticks, adjustment), NO_LEVEL), ticks, adjustment)

    return today
