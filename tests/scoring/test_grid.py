from itertools import product

import numpy as np
import pytest

from app.scoring.grid import NO_GRADE, UNBOUNDED, Grid


def by_the_rows(lows, highs, bands, totals):
    given = set(bands[((lows <= totals) & (totals <= highs)).all(axis=1)])
    return given.pop() if len(given) == 1 else NO_GRADE


@pytest.mark.parametrize("seed", range(10))
def test_a_grid_gives_the_band_of_the_rows_that_cover_the_totals(seed):
    rng = np.random.default_rng(seed)
    lows, highs = np.sort(rng.integers(-1, 5, (2, 6, 4)), axis=0)
    lows[lows < 1], highs[highs > 2] = -UNBOUNDED, UNBOUNDED
    lows[:, seed % 4], highs[:, seed % 4] = -UNBOUNDED, UNBOUNDED
    bands, cases = rng.integers(2, size=6), np.array([*product(range(4), repeat=4)])
    grid = Grid.of_rows(lows, highs, bands)

    expected = [by_the_rows(lows, highs, bands, case) for case in cases]
    assert grid.band(cases.T).tolist() == expected

    def cells(case):
        return tuple(np.searchsorted(*one, "right") for one in zip(grid.edges, case, strict=True))

    gaps = {cells(case) for case, band in zip(cases, expected, strict=True) if band == NO_GRADE}
    assert [cells(case) for case in grid.ungraded([np.arange(4)] * 4)] == sorted(gaps)
