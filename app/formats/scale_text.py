"""A scale's points as people type them."""

import re
from collections.abc import Iterable
from decimal import Decimal

from app.formats.errors import FileRefused
from app.formats.numbers import parse_points
from app.points import MAX_LEVELS, to_units

USUAL_STEPS = (Decimal(1), Decimal("0.5"), Decimal("0.25"))

_RANGE = re.compile(
    r"(?:(?P<low>-?[\d.,]+) ?(?:-|–|to) ?(?P<high>[\d.,½]+)|(?P<most>[\d.½]+))"
    r"(?: by (?P<step>[\d.,½]+))?"
)
_DECIMAL_OR_LIST = re.compile(r"\d+,(?:5|25|50|75)")


def typed_points(text: str) -> set[Decimal] | list[Decimal]:
    """From `2`, `0-3`, `0-2 by 0.5`, `0, 0.5, 1` or, with decimal commas, `0; 0,5; 1`."""
    text = " ".join(text.lower().split()).strip(" ,;")
    if _DECIMAL_OR_LIST.fullmatch(text):
        raise FileRefused(
            f"Is it up to {text.replace(',', '.')} points, or the two levels "
            f"{text.replace(',', ', ')}?"
        )
    if span := _RANGE.fullmatch(text):
        ends = {parse_points(span["low"] or "0"), parse_points(span["high"] or span["most"])}
        steps = [parse_points(span["step"])] if span["step"] else USUAL_STEPS
        if (points := filled(ends, steps)) is None:
            raise FileRefused(f"Its steps must reach its end, in at most {MAX_LEVELS} levels.")
        return points
    return [parse_points(part) for part in re.split(r"[; ]+" if ";" in text else "[, ]+", text)]


def filled(points: set[Decimal], steps: Iterable[Decimal]) -> set[Decimal] | None:
    """From the lowest of the points to the highest, in the first step that meets them all."""
    low, high = min(points), max(points)
    for step in steps:
        fits = to_units(step) > 0 and high - low < step * MAX_LEVELS
        if fits and all((value - low) % step == 0 for value in points):
            return {low + step * count for count in range(int((high - low) / step) + 1)}
    return None
