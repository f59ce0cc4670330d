"""A Moodle Assignment's offline grading worksheet, which is read by shape in any language.

Identifier, Full name, ids..., Status, ..., Grade, Maximum grade, [Workflow], Can be changed,
Last modified (submission), Online text, Last modified (grade), Feedback comments
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from app.formats.names import is_dash
from app.formats.numbers import ungrouped_points
from app.formats.roster import email_column
from app.formats.tables import Table
from app.formats.times import looks_like_time

_PARTICIPANT = re.compile(r"\D+\d+")


@dataclass(frozen=True)
class Worksheet:
    """Its columns. The first identifies students to Moodle, and the second names them."""

    email: int | None
    grade: int
    maximum: Decimal
    submitted: int
    marked: int
    feedback: int | None

    @property
    def texts(self) -> range:
        return range(self.submitted + 1, self.marked)


def worksheet_in(table: Table) -> Worksheet | None:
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
                feedback = marked + 1 if marked + 1 < width else None
                return Worksheet(
                    email_column(table, at), at - 1, maximum, submitted, marked, feedback
                )
    return None
