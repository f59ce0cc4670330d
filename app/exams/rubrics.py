"""A prompt's rubric: items to tick, from which its points and its scale follow."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from app.errors import Invalid
from app.exams.scales import Scale, plain_scale
from app.lazy import cached_property
from app.points import MAX_LEVELS, MAX_POINTS, from_units, to_units
from app.scoring.arrays import NO_LEVEL, Ints
from app.scoring.tally import MAX_ITEMS, Tally, TooManySums

MAX_ITEM_TEXT = 1_000
NO_POINTS = Decimal(0)

Ticks = str
"""A character for each item, in the rubric's order."""
TICKED, UNTICKED, UNJUDGED = "1", "0", "?"
_NUMBERS = {TICKED: 1, UNTICKED: 0, UNJUDGED: NO_LEVEL}
_TOO_FINE = (
    f"A question can have at most {MAX_LEVELS} different totals, and that would give it more. "
    "Use rounder points, such as halves."
)


@dataclass(frozen=True)
class Item:
    id: int
    text: str
    points: Decimal
    """Below zero for a deduction."""
    feedback: str = ""
    """For the students whom it costs points."""


@dataclass(frozen=True)
class Outcome:
    """What a student is told of their ticks."""

    met: tuple[Item, ...]
    missed: tuple[Item, ...]
    """Empty at full marks, where the rubric asks for only some of its items."""
    deducted: tuple[Item, ...]
    adjustment: Decimal

    ids: list[int]
    """Of all that are ticked, in the rubric's order."""

    def __str__(self) -> str:
        return self._in_words

    @cached_property
    def _in_words(self) -> str:
        lines = [f"Met: {item.text}" for item in self.met]
        for word, items in (("Missed", self.missed), ("Deducted", self.deducted)):
            lines += [
                f"{word}: {item.text}" + (f" ({item.feedback})" if item.feedback else "")
                for item in items
            ]
        lines += [f"Adjusted by {self.adjustment:+f}"] * bool(self.adjustment)
        return "\n".join(lines)


@dataclass(frozen=True)
class Rubric:
    items: tuple[Item, ...]
    start_points: Decimal = NO_POINTS
    """What an answer has with nothing ticked."""
    min_points: Decimal | None = None
    max_points: Decimal | None = None

    @property
    def floor(self) -> Decimal:
        return NO_POINTS if self.min_points is None else self.min_points

    @property
    def cap(self) -> Decimal:
        if self.max_points is not None:
            return self.max_points
        return self.start_points + sum(item.points for item in self.items if item.points > 0)

    @property
    def ids(self) -> list[int]:
        return [item.id for item in self.items]

    @cached_property
    def tally(self) -> Tally:
        points = tuple(to_units(item.points) for item in self.items)
        return Tally(points, *map(to_units, (self.start_points, self.floor, self.cap)))

    def ticks_of(self, ids: Collection[int]) -> Ticks:
        if unknown := set(ids) - set(self.ids):
            raise Invalid(f"This question’s rubric has no item {min(unknown)}.")
        return "".join(TICKED if item.id in ids else UNTICKED for item in self.items)

    def ids_of(self, ticks: Ticks | None, state: str = TICKED) -> list[int]:
        return [one for one, tick in zip(self.ids, ticks or "", strict=False) if tick == state]

    def total(self, ticks: Ticks, adjustment: Decimal = NO_POINTS) -> Decimal:
        """Of ticks that are all judged."""
        return _total(self.tally, ticks, adjustment)

    def totals(self, ticks: Ticks, adjustment: Decimal = NO_POINTS) -> set[Decimal]:
        """All that ticks can come to, once every item is judged."""
        sums = self.tally.sums([_NUMBERS[tick] for tick in ticks])
        return set(map(from_units, self.tally.total(sums, to_units(adjustment)).tolist()))

    def scale(self, others: Iterable[Decimal] = ()) -> Scale:
        """Every total that ticks can reach, full marks, a blank's mark, and these `others`."""
        if not 1 <= len(self.items) <= MAX_ITEMS:
            raise Invalid(f"A rubric needs between 1 and {MAX_ITEMS} items.")
        if max(abs(self.floor), abs(self.cap)) > MAX_POINTS:
            raise Invalid(f"A question can be worth at most {MAX_POINTS:,} points.")
        try:
            reachable = self.totals(UNJUDGED * len(self.items))
        except TooManySums:
            raise Invalid(_TOO_FINE) from None
        if self.floor >= self.cap or len(reachable) < 2:
            raise Invalid(
                "Every answer would get the same points, whatever is ticked. Check what answers "
                "start from, and the least and the most that they can get."
            )
        points = {*map(from_units, self.tally.totals()), *others}
        if len(points) > MAX_LEVELS:
            raise Invalid(_TOO_FINE)
        return plain_scale(points)

    def outcome(self, ticks: Ticks, points: Decimal, adjustment: Decimal = NO_POINTS) -> Outcome:
        def items(state: str, *, deducts: bool) -> tuple[Item, ...]:
            pairs = zip(self.items, ticks, strict=True)
            return tuple(one for one, tick in pairs if (tick, one.points < 0) == (state, deducts))

        missed = items(UNTICKED, deducts=False) if points < self.cap else ()
        return Outcome(
            items(TICKED, deducts=False),
            missed,
            items(TICKED, deducts=True),
            adjustment,
            self.ids_of(ticks),
        )

    def stored(self) -> dict[str, Any]:
        limits = (self.start_points, self.min_points, self.max_points)
        return {
            "items": [{**vars(item), "points": to_units(item.points)} for item in self.items],
            "limits": [None if points is None else to_units(points) for points in limits],
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Rubric":
        items = (Item(**{**one, "points": from_units(one["points"])}) for one in stored["items"])
        start, *limits = stored["limits"]
        least, most = (None if units is None else from_units(units) for units in limits)
        return cls(tuple(items), from_units(start), least, most)


@lru_cache(4_096)
def _total(tally: Tally, ticks: Ticks, adjustment: Decimal) -> Decimal:
    """Every grade of a question is scored again after each new one."""
    ticked = zip(tally.points, ticks, strict=True)
    summed = sum(points for points, tick in ticked if tick == TICKED)
    return from_units(int(tally.total(summed, to_units(adjustment))))


def as_array(ticks: Sequence[Ticks | None], items: int) -> Ints:
    """A row for each: 1, 0, or NO_LEVEL where nothing is known."""
    rows = [[_NUMBERS[tick] for tick in one or UNJUDGED * items] for one in ticks]
    return np.array(rows, np.int64).reshape(len(ticks), items)


def as_ticks(row: Iterable[int]) -> Ticks:
    # The last character is where NO_LEVEL points.
    return "".join((UNTICKED + TICKED + UNJUDGED)[tick] for tick in row)


def carried(ticks: Ticks, sources: Sequence[Sequence[int]]) -> Ticks:
    """Onto items that each come from these earlier positions: none for a new one.

    >>> carried("10?", [[0, 2], [1, 2], [1], []])
    '1?0?'
    """
    merged = ({ticks[at] for at in some} or {UNJUDGED} for some in sources)
    return "".join(min(states, key=(TICKED + UNJUDGED + UNTICKED).index) for states in merged)


def keeps(earlier: Ticks, ticks: Ticks | None) -> bool:
    """Whether every item that was judged is still judged the same."""
    return all(was in (UNJUDGED, ticks and ticks[at]) for at, was in enumerate(earlier))
