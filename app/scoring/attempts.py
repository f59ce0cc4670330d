"""A student with several attempts is still one student, whose best attempt gives their grade.

Each attempt has a position in a mark table. The student is known by that of their first.
"""

from dataclasses import replace

import numpy as np

from app.scoring.arrays import Flags, Ints, MarkTable
from app.scoring.overall import Rule, overall, totals

NO_RIVAL = np.iinfo(np.int64).min


def firsts(table: MarkTable) -> Ints:
    return np.arange(table.students) if table.first is None else table.first


def is_first(table: MarkTable) -> Flags:
    return np.asarray(firsts(table) == np.arange(table.students))


def pooled(table: MarkTable) -> MarkTable:
    """With all of a student's rows at their first attempt: for counting, never for totals."""
    return table if table.first is None else replace(table, student=table.first[table.student])


def _ranked(table: MarkTable, rule: Rule) -> tuple[Ints, Ints]:
    """Attempts by student, the best first and the earlier of two as good; and where each starts."""
    order = np.lexsort((-totals(table, rule), firsts(table)))
    return order, np.searchsorted(firsts(table)[order], firsts(table))


def best_attempts(table: MarkTable, rule: Rule) -> Ints:
    """For each attempt, the position of the one that counts."""
    if table.first is None:
        return firsts(table)
    order, start = _ranked(table, rule)
    return order[start]


def best_grades(table: MarkTable, rule: Rule) -> Ints:
    """For each attempt, its student's overall grade."""
    return overall(table, rule)[best_attempts(table, rule)]


def rival_grades(table: MarkTable, rule: Rule) -> Ints:
    """For each attempt, the grade that its student keeps however it turns out, or NO_RIVAL."""
    if table.first is None:
        return np.full(table.students, NO_RIVAL)
    (order, start), own = _ranked(table, rule), np.arange(table.students)
    rival = order[(start + (order[start] == own)).clip(max=len(order) - 1)]
    has_rival = np.bincount(table.first)[table.first] > 1
    return np.where(has_rival, overall(table, rule)[rival], NO_RIVAL)
