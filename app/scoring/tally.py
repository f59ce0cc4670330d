"""How a rubric's ticks add up. Points are whole numbers of some unit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.scoring.arrays import NO_LEVEL, Ints

MAX_ITEMS, MOST_SUMS = 30, 1_000


class TooManySums(ValueError):
    pass


class Tally(NamedTuple):
    """A tick is 1, 0, or NO_LEVEL where the item is not yet judged."""

    points: tuple[int, ...]
    start: int
    floor: int
    cap: int

    @property
    def blank(self) -> int:
        return min(max(0, self.floor), self.cap)

    def total(self, sums: ArrayLike, adjustment: ArrayLike = 0) -> Ints:
        """From the sum of the ticked items' points. An adjustment moves the total as it stands.

        >>> Tally((2, 2, -1), start=0, floor=0, cap=3).total([-1, 2, 4], [1, 0, -1]).tolist()
        [1, 2, 2]
        """
        within = np.clip(np.add(sums, self.start), self.floor, self.cap)
        return np.asarray(np.clip(np.add(within, adjustment), self.floor, self.cap))

    def totals(self) -> list[int]:
        """All that ticks can reach, with full marks and a blank's mark. Rising."""
        return sorted({*self.total(self.sums()).tolist(), self.cap, self.blank})

    def sums(self, ticks: ArrayLike = NO_LEVEL) -> list[int]:
        """All that these ticks can come to, whatever the open items turn out to be. Rising."""
        sums, each = {0}, np.broadcast_to(ticks, len(self.points)).tolist()
        for points, tick in zip(self.points, each, strict=True):
            ways = (0, points) if tick == NO_LEVEL else (points * tick,)
            if len(sums := {one + way for one in sums for way in ways}) > MOST_SUMS:
                raise TooManySums
        return sorted(sums)
