from itertools import product

import numpy as np
import pytest

from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.ticks import Ticker
from app.scoring.tally import Tally
from tests.support.rubrics import SAYINGS, answers


@pytest.mark.parametrize("tally", [Tally((1, 1, 1), 0, 0, 2), Tally((3, -2, 0), 1, 0, 4)])
def test_the_chances_of_totals_are_those_of_every_way_to_tick(tally):
    truth, scale, rows = answers(20), np.array(tally.totals()), np.arange(8)
    ticks = np.array([[int(at in met) for at in range(3)] for met in truth.values()])
    pool = Pool(list(truth), np.ones(20, np.int64), hints=Hints(items=tuple(SAYINGS)))
    levels = np.searchsorted(scale, tally.total(ticks @ tally.points))
    ticker = Ticker(fit(pool, rows, levels[rows], scale), rows, ticks[rows], tally, scale)

    whole = ticker.predict()
    assert np.array_equal(scale[whole.levels], tally.total(whole.ticks @ tally.points))

    plain = np.flatnonzero(whole.flags == 0)
    known = np.tile([-1, 1, -1], (len(plain), 1))
    found = ticker.complete(plain, known, np.zeros(len(plain), np.int64))
    expected = np.zeros_like(found.probabilities)
    for way in product((0, 1), repeat=3):
        level = np.searchsorted(scale, tally.total(np.dot(way, tally.points)))
        expected[:, level] += np.where(way, found.chances, 1 - found.chances).prod(axis=1)
    assert len(plain) > 5
    assert np.allclose(found.probabilities, expected)
    assert np.array_equal(found.ticks, found.chances > 0.5)
