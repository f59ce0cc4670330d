"""The default queue: which answers the teacher should grade next.

A grade is worth most where the mark is in doubt, for many twins, and where it says much about
other doubtful answers.
"""

import numpy as np

from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.learner.model import Assessment, Model
from app.scoring.learner.pool import Pool
from app.scoring.learner.ticks import Ticker

# Of a pool too large for growing factors, a sample is assessed: at about this many operations.
_ASSESSING_WORK, _FEWEST_ASSESSED, _MOST_ASSESSED = 400_000_000, 400, 5_000
_SHORTLIST = 64
_JITTER = 0.06
# Past this many, the rest of a batch is served by worth alone.
_MAX_SPACED_PICKS = 100


def next_rows(
    model: Model | Ticker, available: Flags, count: int, rng: np.random.Generator
) -> Ints:
    """At most `count` distinct rows, available and ungraded, the most useful first."""
    pool = model.pool
    open_rows = np.asarray(available, dtype=bool)
    if open_rows.shape != (len(pool),):
        raise ValueError(f"need one flag for each of {len(pool)} rows: {open_rows.shape}")
    ungraded = np.ones(len(pool), dtype=bool)
    ungraded[model.rows] = False
    rows = np.flatnonzero(open_rows & ungraded)
    if count <= 0 or not len(rows):
        return rows[:0]
    recipe, grades = pool.recipe, len(model.rows)
    if not model.process.is_quick:
        size = np.clip(_ASSESSING_WORK // max(grades, 1) ** 2, _FEWEST_ASSESSED, _MOST_ASSESSED)
        rows = _sample(pool, rows, max(int(size), 3 * count), rng)
    probes, probe_weights, _ = pool.probes
    assessed = model.assess(np.concatenate([rows, probes]))
    worth = assessed.doubt[: len(rows)] * (1 + _JITTER * rng.random(len(rows)))

    size = max(_SHORTLIST, 3 * count)
    shortlist = _largest(worth * pool.counts[rows] ** recipe.reach_power, size)
    probe_weights = probe_weights * ungraded[probes]
    reach = _reach(model, rows[shortlist], shortlist, probes, probe_weights, assessed)
    return _spaced_picks(pool, rows[shortlist], worth[shortlist] * reach**recipe.reach_power, count)


def _sample(pool: Pool, rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    """A fresh sample each time, which seldom leaves out an odd answer or one with many twins."""
    if len(rows) <= size:
        return rows
    weights = np.maximum(pool.counts[rows], 1e-6) * np.where(pool.own.flags[rows], 10, 1)
    return rows[_largest(weights / rng.exponential(size=len(rows)), size)]


def _largest(values: Floats, count: int) -> Ints:
    """The positions, rising, of at most `count` of them."""
    return np.sort(np.argpartition(-values, min(count, len(values)) - 1)[:count])


def _reach(
    model: Model | Ticker,
    rows: Ints,
    positions: Ints,
    probes: Ints,
    weights: Floats,
    assessed: Assessment,
) -> Floats:
    """Each row's own responses, plus the doubtful ones times the share of variance it removes.

    `assessed` holds the rows at `positions`, and ends with the probes.
    """
    at_probes = slice(-len(probes), None)
    covariance = model.process.covariance_with_probes(rows)
    covariance[probes[:, None] == rows] = 0
    stakes = weights * assessed.doubt[at_probes] / assessed.variance[at_probes]
    others = stakes @ covariance**2 / assessed.variance[positions]
    return np.asarray(model.pool.counts[rows] + model.pool.recipe.weight_of_others * others)


def _spaced_picks(pool: Pool, rows: Ints, worth: Floats, count: int) -> Ints:
    """The best in turn, each lowering the worth of those like it."""
    picks: list[int] = []
    while len(picks) < min(count - 1, len(rows), _MAX_SPACED_PICKS):
        picks.append(int(worth.argmax()))
        likeness = np.clip(pool.similarity(rows, rows[picks[-1:]])[:, 0], 0, 0.999)
        worth = worth * (1 - likeness**2)
        worth[picks] = -1
    rest = np.argsort(-worth, kind="stable")[: min(count, len(rows)) - len(picks)]
    return np.concatenate([rows[picks], rows[rest]])
