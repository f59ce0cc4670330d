"""How the students spread over totals and bands."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from app.marks.exam_marks import ExamMarks
from app.points import UNITS_PER_POINT, from_units, to_units
from app.scoring.arrays import Ints
from app.scoring.grid import NO_GRADE

MOST_BINS = 40


@dataclass(frozen=True)
class Distribution:
    bins: dict[Decimal, int]
    """Students by the total at which their bin starts."""
    bin_width: Decimal
    is_exact: bool
    """Whether each bin holds one total alone."""
    bands: list[tuple[str, int]]
    """Lowest first."""
    without_grade: int
    """In a gap of the look-up table."""
    incomplete: int
    """Left out, since they have no total."""


def distribution_of(marks: ExamMarks) -> Distribution:
    names = marks.overall_rule.band_names
    complete = marks.counting[marks.has_total()[marks.counting]]
    cuts = np.array([to_units(band.min_points) for band in marks.overall_rule.bands], np.int64)
    bins, width = _binned(marks.results.totals[complete], cuts)
    grades = marks.results.bands[complete] if names else np.zeros(0, np.int64)
    graded = grades[grades != NO_GRADE]
    return Distribution(
        bins=bins,
        bin_width=from_units(width),
        is_exact=not (marks.results.totals[complete] % width).any(),
        bands=list(zip(names, np.bincount(graded, minlength=len(names)).tolist(), strict=True)),
        without_grade=len(grades) - len(graded),
        incomplete=len(marks.counting) - len(complete),
    )


def _binned(totals: Ints, cuts: Ints) -> tuple[dict[Decimal, int], int]:
    if len(totals) == 0:
        return {}, UNITS_PER_POINT
    # A cut far beyond every student would squeeze them all into one bar.
    reach = max(int(np.ptp(totals)), 5 * UNITS_PER_POINT)
    near = cuts[(cuts >= totals.min() - reach) & (cuts <= totals.max() + reach)]
    shown = np.concatenate([totals, near])
    width = int(np.gcd.reduce(totals, initial=UNITS_PER_POINT))
    if (rough := np.ptp(shown) / MOST_BINS) > width:
        power = 10 ** math.floor(math.log10(rough))
        width = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = int(shown.min()) // width, int(shown.max()) // width
    counts = np.bincount(totals // width - first, minlength=last - first + 1).tolist()
    return {from_units((first + at) * width): count for at, count in enumerate(counts)}, width
