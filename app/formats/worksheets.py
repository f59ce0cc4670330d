"""A Moodle Assignment's offline grading worksheet, read by its English names or else by shape.

Identifier, Full name, ids..., Status, ..., Grade, Maximum grade, [Workflow], Can be changed,
Last modified (submission), Online text, Last modified (grade), Feedback comments
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from statistics import mode

from app.formats.names import is_dash
from app.formats.numbers import ungrouped_points
from app.formats.roster import email_column
from app.formats.tables import Table
from app.formats.times import looks_like_time

_PARTICIPANT = re.compile(r"\D+\d+")


_NAMES = (
    "Identifier",
    "Grade",
    "Maximum grade",
    "Last modified (submission)",
    "Last modified (grade)",
)


@dataclass(frozen=True)
class Worksheet:
    """Its columns, and what the assignment is out of."""

    identifier: int
    name: int | None
    email: int | None
    grade: int
    maximum: Decimal
    guards: Sequence[int]
    """Those that go back as they came, so that Moodle can tell a stale file."""
    submitted: int
    texts: Sequence[int]
    feedback: int | None


def worksheet_in(table: Table) -> Worksheet | None:
    return _by_name(table) or _by_shape(table)


def _by_name(table: Table) -> Worksheet | None:
    found = [at for name in _NAMES if (at := table.find(name)) is not None]
    if len(found) < len(_NAMES):
        return None
    identifier, grade, most, submitted, marked = found
    maximum = _usual_points(row.cells[most] for row in table.rows[:200])
    if not maximum:
        return None
    between = table.find("Marking workflow state"), table.find("Grade can be changed")
    text = table.find("Online text")
    return Worksheet(
        identifier,
        table.find("Full name"),
        email_column(table, grade),
        grade,
        maximum,
        [at for at in (most, *between, submitted, marked) if at is not None],
        submitted,
        range(submitted + 1, marked) if text is None else [text],
        table.find("Feedback comments"),
    )


def _usual_points(cells: Iterable[str]) -> Decimal | None:
    return mode([*map(ungrouped_points, cells)] or [None])


def _by_shape(table: Table) -> Worksheet | None:
    opening, width = table.rows[:200], len(table.header)
    rows = [cells for _, cells in opening if _PARTICIPANT.fullmatch(cells[0].strip())]
    if width < 7 or 2 * len(rows) <= len(opening):
        return None
    columns = [{cells[at].strip() for cells in rows} for at in range(width)]
    times = [
        at
        for at, cells in enumerate(columns)
        if all(
            is_dash(cell) or (looks_like_time(cell) and ungrouped_points(cell) is None)
            for cell in cells
        )
    ]
    for submitted, marked in pairwise(times):
        # Short answers may all name a year.
        marked += marked == submitted + 1 and marked + 1 in times
        for at in (submitted - 2, submitted - 3):
            is_constant = at > 2 and len(columns[at]) == 1 and len(columns[submitted - 1]) <= 2
            if is_constant and (maximum := ungrouped_points(min(columns[at]))):
                return Worksheet(
                    identifier=0,
                    name=1,
                    email=email_column(table, at),
                    grade=at - 1,
                    maximum=maximum,
                    guards=[*range(at, submitted + 1), marked],
                    submitted=submitted,
                    texts=range(submitted + 1, marked),
                    feedback=marked + 1 if marked + 1 < width else None,
                )
    return None
