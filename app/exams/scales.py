"""A prompt's ordered levels."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from app.errors import Invalid
from app.points import MAX_LEVELS, MAX_POINTS, from_units, to_units


@dataclass(frozen=True)
class Level:
    points: Decimal
    name: str = ""
    description: str = ""
    feedback: str = ""

    def stored(self) -> dict[str, Any]:
        return {**vars(self), "points": to_units(self.points)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Level":
        return cls(**{**stored, "points": from_units(stored["points"])})


Scale = tuple[Level, ...]


def make_scale(levels: Iterable[Level]) -> Scale:
    """The levels, checked, with points as they will be stored, lowest first."""
    scale = sorted(levels, key=lambda level: level.points)
    if not 2 <= len(scale) <= MAX_LEVELS:
        raise Invalid(f"A scale needs between 2 and {MAX_LEVELS} levels.")
    if any(abs(level.points) > MAX_POINTS for level in scale):
        raise Invalid(f"A level can be worth at most {MAX_POINTS:,} points.")
    if len({to_units(level.points) for level in scale}) < len(scale):
        raise Invalid("Two levels of the scale have the same points.")
    return tuple(Level.from_stored(level.stored()) for level in scale)


def plain_scale(points: Iterable[Decimal]) -> Scale:
    return make_scale(Level(value) for value in points)


def level_of(scale: Scale, points: Decimal) -> int:
    """The position of `points` on the scale."""
    units = to_units(points)
    for position, level in enumerate(scale):
        if to_units(level.points) == units:
            return position
    raise Invalid(f"{points} is not on this question’s scale: {listed(scale)}.")


def listed(scale: Scale) -> str:
    return ", ".join(str(level.points) for level in scale)


def level_for_blanks(scale: Scale) -> int:
    """No points, since writing nothing earns no penalty. The lowest on a scale without that."""
    return next((position for position, level in enumerate(scale) if level.points == 0), 0)
