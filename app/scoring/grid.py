"""Which band a student's section totals lead to, without a cell for every combination of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.scoring.arrays import Flags, Ints

NO_GRADE = -1
UNBOUNDED = 10**14
"""Stands for "no limit" in a look-up row: far above any total, yet safe in fine units."""
MAX_BRANCHES = 2_000_000

Totals = tuple[int, ...]


@dataclass(frozen=True)
class Grid:
    """A decision diagram. Each section's edges cut its totals into cells, and a cell leads on."""

    edges: tuple[Ints, ...]
    """For each section, the rising totals (units) at which a new cell starts."""
    steps: dict[int, Ints]
    """For each section that counts, states by cells: the next state, or after the last the band.
    The first state is 0.
    """

    @classmethod
    def of_cuts(cls, cuts: Ints) -> "Grid":
        return cls((cuts,), {0: np.arange(len(cuts) + 1)[None]})

    @classmethod
    def of_rows(cls, lows: Ints, highs: Ints, bands: Ints) -> "Grid":
        """Where no row covers some totals, or rows disagree on them, it gives NO_GRADE."""
        as_bytes = (np.asarray(one, np.int64).tobytes() for one in (lows, highs, bands))
        return _of_rows(*as_bytes)

    @property
    def top_band(self) -> int:
        return int(self.steps[max(self.steps)].max())

    def band(self, section_totals: Ints) -> Ints:
        """The bands for totals in units, with sections along the first axis."""
        state = np.zeros((), np.int64)
        for section, step in self.steps.items():
            state = step[state, self._cells(section, section_totals[section])]
        return np.asarray(state)

    def ungraded(self, reachable: Sequence[Ints]) -> Iterator[Totals]:
        """Among each section's rising `reachable` totals, one case for each way to NO_GRADE."""
        examples = []
        for section, totals in enumerate(reachable):
            cells, first = np.unique(self._cells(section, totals), return_index=True)
            examples.append((cells, totals[first].tolist()))
        fails: dict[int, Flags] = {}
        later: Flags | None = None
        for section, step in reversed(self.steps.items()):
            onward = step[:, examples[section][0]]
            fails[section] = onward == NO_GRADE if later is None else later[onward]
            later = np.asarray(fails[section].any(axis=1))

        def ways(section: int, state: int) -> Iterator[Totals]:
            if section == len(examples):
                yield ()
                return
            (cells, totals), step = examples[section], self.steps.get(section)
            for at in [0] if step is None else np.flatnonzero(fails[section][state]).tolist():
                for rest in ways(section + 1, state if step is None else step[state, cells[at]]):
                    yield (totals[at], *rest)

        return ways(0, 0)

    def _cells(self, section: int, totals: Ints) -> Ints:
        return np.searchsorted(self.edges[section], totals, side="right")


@lru_cache(maxsize=16)
def _of_rows(*as_bytes: bytes) -> Grid:
    """A state is the set of rows that cover the totals so far, as the bits of an integer."""
    lows, highs, bands = (np.frombuffer(one, np.int64) for one in as_bytes)
    ranges = list(zip(lows.reshape(len(bands), -1).T, highs.reshape(len(bands), -1).T, strict=True))
    edges = tuple(
        np.union1d(low[low > -UNBOUNDED], high[high < UNBOUNDED] + 1) for low, high in ranges
    )
    in_band = {band: _bits(bands == band) for band in set(bands.tolist())}

    def band_of(rows: int) -> int:
        band = int(bands[rows.bit_length() - 1])
        return band if rows and rows & in_band[band] == rows else NO_GRADE

    states, steps, branches = [(1 << len(bands)) - 1], {}, 0
    for section in [at for at, own in enumerate(edges) if len(own)] or [0]:
        (low, high), starts = ranges[section], [-UNBOUNDED, *edges[section]]
        branches += len(states) * len(starts)
        if branches > MAX_BRANCHES:
            raise ValueError("The table has too many ranges that overlap. Use fewer sections.")
        covering, onward = [_bits((low <= at) & (at <= high)) for at in starts], dict[int, int]()
        steps[section] = np.array(
            [[onward.setdefault(rows & cell, len(onward)) for cell in covering] for rows in states]
        )
        states = list(onward)
    steps[section] = np.array([band_of(rows) for rows in states])[steps[section]]
    return Grid(edges, steps)


def _bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
