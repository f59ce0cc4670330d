"""What Google Forms and Microsoft Forms share: a column a question, its points in one nearby."""

import re
from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal

from app.formats import vocabulary
from app.formats.names import column_key, tidy
from app.formats.numbers import ungrouped_points
from app.formats.reading import Reading
from app.formats.roster import Identity, evident_identity
from app.formats.tables import Row, Table


def read_form(
    reading: Reading,
    *,
    fixed: Collection[int | None],
    companion: re.Pattern[str],
    number: int | None,
    time: int | None,
    total: int | None,
) -> None:
    """`companion` matches a points or feedback column, with the groups `title` and `points`."""
    table = reading.table
    scores, companions = _companions(table, companion)
    evident = evident_identity(table, ignored=fixed)
    # An address that the form collected is surer than an id that the student typed.
    keys = [evident.identifiers["email"], evident.identifiers["username"], *evident.keys]
    roster = reading.enrol(Identity(keys, evident.names, evident.identifiers))
    rows = reading.counted_rows(roster, number=number, time=time)
    skipped = {*fixed, *companions, *roster.columns}
    questions = {
        column: _question(reading, column, scores.get(column), [row for _, row in rows])
        for column in range(len(table.header))
        if column not in skipped
    }
    for student, (line, cells) in rows:
        earned, _, most = ("" if total is None else cells[total]).partition(" /")
        reading.quiz_max = ungrouped_points(most) or reading.quiz_max
        if scores:
            reading.totals[student] = ungrouped_points(earned)
        for column, question in questions.items():
            score = cells[scores[column]].partition(" /")[0] if column in scores else ""
            reading.add(student, question, cells[column], line, score)


def _companions(table: Table, pattern: re.Pattern[str]) -> tuple[dict[int, int], set[int]]:
    """The points column of each question's column, and all points and feedback columns."""
    titled: defaultdict[str, list[int]] = defaultdict(list)
    for column, name in enumerate(table.header):
        titled[column_key(name)].append(column)
    scores: dict[int, int] = {}
    companions = set()
    for column, name in enumerate(table.header):
        match = pattern.fullmatch(tidy(name))
        if match and (owners := titled.get(column_key(match["title"]))):
            companions.add(column)
            # Titles repeat, so the nth points column belongs to the nth question of that title.
            if match["points"] and (free := [owner for owner in owners if owner not in scores]):
                scores[free[0]] = column
    return scores, companions


def _question(reading: Reading, column: int, score: int | None, rows: list[Row]) -> int:
    title = reading.table.header[column]
    most = None
    if score is not None and (row := next((r for r in rows if " /" in r.cells[score]), None)):
        most = reading.points(row.cells[score].partition(" /")[2], row.line)
    if not vocabulary.could_be_question(title) and not most:
        return reading.question(column, title, free_text=False, max_points=Decimal(0))
    return reading.question(column, title, free_text=None, max_points=most)
