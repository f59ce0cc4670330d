"""Before an audit: what each size can prove, and what it costs."""

import math
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import MarkTable
from app.scoring.audit.bounds import Unit, most_wrong, population, sample_rows

USUAL_SIZES = (20, 30, 50, 100, 200, 300, 500, 1000)
NEARLY_ALL = 0.6
"""From this share of the remaining work on, finishing by hand is the better deal."""


@dataclass(frozen=True)
class SizePlan:
    """Shares are of the machine's marks (or students), once the audit's own misses are fixed."""

    size: int
    proves_if_clean: float
    expected_misses: int
    proves_if_expected: float
    grades: int
    """About how many grades the audit takes, twins being graded once."""
    grades_for_all: int
    """How many it takes to grade by hand everything that the audit would cover."""

    @property
    def grade_the_rest_instead(self) -> bool:
        return self.grades >= NEARLY_ALL * self.grades_for_all


def proves(population: int, size: int, misses: int, alpha: float) -> float:
    """1 - (U - e) / M: the share shown right by an audit that finds and fixes `misses`.

    >>> proves(1000, 50, 0, 0.025)
    0.931
    """
    if population == 0:
        return 1.0
    return (population - most_wrong(population, size, misses, alpha) + misses) / population


def expected_misses(size: int, error_rate: float) -> int:
    """Rounded up, so that the plan does not promise more than a usual audit gives."""
    return min(size, math.ceil(size * error_rate - 1e-9))


def size_plans(
    table: MarkTable,
    unit: Unit,
    error_rate: float,
    alpha: float,
    sizes: tuple[int, ...] = USUAL_SIZES,
    prompt: int | None = None,
) -> list[SizePlan]:
    """A plan for each size, with sizes beyond the population cut down to it.

    `error_rate` is the forecast share of wrong machine marks, or of wrong students.
    """
    members = population(table, unit, prompt)
    count = len(members)
    _, twins = np.unique(table.group[sample_rows(table, unit, members)], return_counts=True)
    plans = []
    for size in sorted({min(size, count) for size in sizes} - {0}):
        misses = expected_misses(size, error_rate)
        groups_met = np.sum(1 - (1 - size / count) ** twins)
        plans.append(
            SizePlan(
                size=size,
                proves_if_clean=proves(count, size, 0, alpha),
                expected_misses=misses,
                proves_if_expected=proves(count, size, misses, alpha),
                grades=round(float(groups_met)),
                grades_for_all=len(twins),
            )
        )
    return plans
