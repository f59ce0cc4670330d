"""A review played through with known or imagined true marks, for the planner and the study."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from app.scoring.arrays import Flags, Floats, Ints, MarkTable, Source
from app.scoring.attempts import best_grades, is_first, pooled
from app.scoring.overall import Rule, complete, same_grade, students_with
from app.scoring.review.external import OtherSystem
from app.scoring.review.lookahead import MOST_ROWS
from app.scoring.review.reward import Strategy, priorities, waiting_times

ROUGHLY = 64
"""Samples of look-ahead that are enough for a forecast."""


def graded(table: MarkTable, rows: Ints, truth: Ints) -> MarkTable:
    """The table once a human has given `rows` their true levels, which settles their twins."""
    settled = np.flatnonzero(np.isin(table.group, table.group[rows]) & ~table.settled)
    level, source = table.level.copy(), table.source.copy()
    level[settled], source[settled] = truth[settled], Source.TWIN
    level[rows], source[rows] = truth[rows], Source.HUMAN
    changed = np.concatenate([settled, rows])
    probabilities = table.probabilities.copy()
    probabilities[changed] = 0
    probabilities[changed, level[changed]] = 1
    return replace(table, level=level, source=source, probabilities=probabilities)


def right_grades(table: MarkTable, rule: Rule, truth: Ints) -> Flags:
    """The students whose overall grade is the one that `truth` gives them."""
    deserved = best_grades(replace(table, level=truth), rule)
    right = same_grade(best_grades(table, rule), deserved, rule) & complete(pooled(table))
    return np.asarray(right[is_first(table)])


def grades_left(table: MarkTable) -> int:
    """How many grades would settle every mark, twins being graded once."""
    return len(np.unique_counts(table.group[~table.settled]).counts)


def rehearse(
    table: MarkTable,
    rule: Rule,
    strategy: Strategy,
    seed: int,
    truth: Ints,
    budgets: Iterable[float],
    *,
    batch: int = 1,
    cost: Floats | None = None,
    other: OtherSystem | None = None,
) -> Iterator[MarkTable]:
    """The table after each of some rising numbers of grades. Twins must share their `truth`.

    With `batch` 1 this is exactly what `next_review` serves; more grades between rankings are
    quicker. `cost` is what each row's grade takes from the budget, 1 unless given.
    """
    luck = waiting_times(table.response, seed)
    by_luck = np.argsort(luck)
    group = np.unique(table.group, return_inverse=True)[1]
    cost = np.ones(len(luck)) if cost is None else cost
    value = np.zeros(len(luck))
    stale = ~table.settled
    spent = 0.0
    for budget in budgets:
        while spent < budget and (unsettled := ~table.settled).any():
            rows = np.flatnonzero(stale & unsettled)
            if len(rows):
                value[rows] = strategy.value(table, rule, rows)
            priority = priorities(table, strategy, value * unsettled, luck) / cost
            picks = _best_groups(group, by_luck[unsettled[by_luck]], priority)
            if not strategy.drawn and rule.grid is not None:
                # A student's next review depends on what this one finds, so it has to wait.
                turns = _turns(table.student[picks[: 8 * batch]])
                picks = picks[: 8 * batch][turns < math.ceil(2 * batch / table.students)]
            picks = picks[:batch]
            # Always at least one, so that rounding cannot stall the loop just short of the budget.
            picks = picks[: 1 + np.searchsorted(np.cumsum(cost[picks]), budget - spent)]
            spent += float(cost[picks].sum())
            table = graded(table, picks, truth)
            # Only these students' values change, unless look-ahead worked from a shortlist.
            touched = students_with(table, unsettled & table.settled)
            table = other.update(table, touched) if other else table
            stale = touched[table.student] | (len(rows) > MOST_ROWS)
        yield table


def _best_groups(group: Ints, rows: Ints, priority: Floats) -> Ints:
    """The best of each group's `rows`, best first. Ties keep their order."""
    rows = rows[np.argsort(-priority[rows], kind="stable")]
    turn = np.arange(len(rows))
    first_turn = np.full(len(group), len(rows))
    np.minimum.at(first_turn, group[rows], turn)
    return np.asarray(rows[first_turn[group[rows]] == turn])


def _turns(students: Ints) -> Ints:
    """How many times each entry's student has come up before it."""
    order = np.argsort(students, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.searchsorted(students[order], students[order])
    return turns
