"""Points are exact: decimals where people see them, scaled integers in tables and arrays."""

from decimal import ROUND_HALF_UP, Decimal

UNITS_PER_POINT = 10_000
MAX_POINTS = 10_000
MAX_LEVELS = 101


def to_units(points: Decimal | int) -> int:
    """Points as a count of ten-thousandths, rounded to the nearest.

    >>> to_units(Decimal("1.5"))
    15000
    """
    return int((Decimal(points) * UNITS_PER_POINT).to_integral_value(ROUND_HALF_UP))


def from_units(units: int) -> Decimal:
    """The decimal that a count of units stands for, with no trailing zeros.

    >>> str(from_units(15_000)), str(from_units(100_000))
    ('1.5', '10')
    """
    return Decimal(int(units)) / UNITS_PER_POINT
