"""Reads a cell of points, for every table that a simulation takes."""

from app.formats.errors import Ambiguous, FileRefused, quoted
from app.formats.numbers import parse_points
from app.points import to_units


def units_of(score: str, line: int) -> int:
    try:
        return to_units(parse_points(score, line=line))
    except Ambiguous as unclear:
        fix = "Write it with a decimal point and no thousands separator."
        raise FileRefused(f"{quoted(score)} can be read in two ways. {fix}", line) from unclear
