"""An exam's marks as arrays: what review, audits and reports work from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]

NO_LEVEL = -1
NORMAL_95TH_PERCENTILE = 1.645


class Source(IntEnum):
    """Where a mark came from. The numbers are stored, so they never change."""

    NONE = 0
    HUMAN = 1
    TWIN = 2
    RULE = 3
    MODEL = 4
    EXTERNAL = 5
    KEY = 6


MACHINE = (Source.MODEL, Source.EXTERNAL, Source.KEY)
SETTLED = (Source.HUMAN, Source.TWIN, Source.RULE)


@dataclass(frozen=True)
class MarkTable:
    """One row a response, in rising order of `response`. A question not asked has no row."""

    response: Ints
    """Ids, which stay the same from one table of an exam to the next."""
    student: Ints
    """Positions from 0 to `students` - 1. Late students come last, so positions stay too."""
    prompt: Ints
    """Positions in `scales`."""
    group: Ints
    """Equal for twins, which share a prompt; a grade for one settles the ungraded others."""
    level: Ints
    """Position on the prompt's scale, or NO_LEVEL where the source is NONE."""
    source: Ints
    probabilities: Floats
    """Rows by the longest scale's levels: the chance that each is deserved, zero past the
    scale's end. One-hot for settled marks, and even over the scale for NONE."""
    scales: tuple[Ints, ...]
    """Each prompt's levels as rising points, in the units of `app.points`."""
    students: int
    first: Ints | None = None
    """Where anyone has several attempts, which all have a position: that of each one's first."""

    @property
    def by_machine(self) -> Flags:
        return np.isin(self.source, MACHINE)

    @property
    def settled(self) -> Flags:
        return np.isin(self.source, SETTLED)
