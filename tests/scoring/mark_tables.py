"""Small mark tables for the tests of review and audits."""

from dataclasses import replace

import numpy as np

from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, MarkTable, Source
from app.scoring.overall import SumRule


def units(points):
    return np.round(np.array(points, dtype=float) * UNITS_PER_POINT).astype(np.int64)


def sum_rule(prompts, cuts=(), weights=None, outside=()):
    return SumRule(units(weights or [1] * prompts), units(outside), units(cuts))


def table_of(chances, levels=None, group=None, source=Source.MODEL):
    """From students by prompts by levels, worth 0, 1, 2... Row r has the response id 100 + r."""
    chances = np.array(chances, dtype=float)
    students, prompts, size = chances.shape
    rows = np.arange(students * prompts)
    level = chances.argmax(axis=2) if levels is None else np.array(levels)
    return MarkTable(
        response=100 + rows,
        student=rows // prompts,
        prompt=rows % prompts,
        group=rows if group is None else np.array(group).ravel(),
        level=level.ravel(),
        source=np.where(level.ravel() == NO_LEVEL, Source.NONE, source),
        probabilities=chances.reshape(-1, size),
        scales=(units(range(size)),) * prompts,
        students=students,
    )


def marked(levels, size=3, **options):
    """From students by prompts of machine marks, where the chances do not matter."""
    return table_of(np.full((*np.shape(levels), size), 1 / size), levels, **options)


def random_exam(students, prompts, size=3, seed=0, twins=False):
    """A table with honest chances, and true levels drawn from them."""
    rng = np.random.default_rng(seed)
    answer = np.arange(students)[:, None].repeat(prompts, axis=1)
    if twins:
        answer = rng.integers(max(1, students // 2), size=answer.shape)
    group = (answer * prompts + np.arange(prompts)).ravel()
    chances = rng.dirichlet(np.full(size, 0.4), students * prompts)
    truth = (rng.random((len(chances), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return table_of(chances[group].reshape(students, prompts, size), group=group), truth[group]


def with_marks(table, levels, source=Source.HUMAN):
    """The table with {row: level} set."""
    level, sources = table.level.copy(), table.source.copy()
    level[list(levels)], sources[list(levels)] = list(levels.values()), source
    return replace(table, level=level, source=sources)


def only_rows(table, rows):
    per_row = ("response", "student", "prompt", "group", "level", "source", "probabilities")
    columns = {name: getattr(table, name)[rows] for name in per_row}
    return replace(table, students=int(columns["student"].max(initial=-1)) + 1, **columns)
