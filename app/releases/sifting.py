"""Which students Results lists, and in what order."""

import re
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.finding import find_students, folded
from app.exams.models import Student
from app.releases.editions import Edition
from app.scoring import overall
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints


class Sieve(NamedTuple):
    q: str
    show: str
    """Empty, `no-total`, `machine`, or `grade-` and a band's position."""
    sort: str
    """Empty, `name`, `total`, `grade` or a prompt's id. After a minus, the highest come first."""


def sifted(db: Session, edition: Edition, sieve: Sieve, has_total: Flags) -> Ints:
    """Positions in the cohort. Whoever has nothing to be sorted by comes last, either way."""
    marks = edition.marks
    keep = np.ones(len(marks.cohort.ids), bool)
    if sieve.q.strip():
        keep &= np.isin(marks.cohort.ids, find_students(db, [edition.exam.id], sieve.q))
    if sieve.show == "no-total":
        keep &= ~has_total
    elif sieve.show == "machine":
        keep &= overall.students_with(marks.table, marks.table.by_machine)
    elif sieve.show:
        keep &= has_total & (marks.results.bands == int(sieve.show.removeprefix("grade-")))
    positions = marks.counting[keep[marks.counting]]
    if not sieve.sort:
        return positions
    ranks = _ranks(db, edition, sieve.sort.removeprefix("-"), has_total)[positions]
    return positions[np.argsort(-ranks if sieve.sort.startswith("-") else ranks, kind="stable")]


def _ranks(db: Session, edition: Edition, column: str, has_total: Flags) -> Floats:
    marks, table = edition.marks, edition.marks.table
    ranks = np.full(table.students, np.nan)
    if column == "name":
        rows = select(Student.id, Student.key, Student.name).filter_by(exam_id=edition.exam.id)
        names = {id: _naturally(name or key) for id, key, name in db.execute(rows)}
        ids = marks.cohort.ids.tolist()
        ranks[sorted(range(len(ids)), key=lambda at: names.get(ids[at], []))] = range(len(ids))
    elif column in ("total", "grade"):
        totals, bands = marks.results.totals, marks.results.bands
        order = np.lexsort((totals, bands) if column == "grade" else (totals,))
        ranks[order] = range(len(order))
        ranks[~has_total] = np.nan
    elif int(column) in marks.prompt_ids:
        here = (table.prompt == marks.prompt_ids.index(int(column))) & (table.level != NO_LEVEL)
        ranks[table.student[here]] = table.level[here]
    return ranks


def _naturally(name: str) -> list[str]:
    """So that s2 comes before s10."""
    parts = re.split(r"([0-9]+)", folded(name))
    return [part.zfill(20) if at % 2 else part for at, part in enumerate(parts)]
