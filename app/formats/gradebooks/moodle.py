"""Moodle's grade export, in any language: "name (view)" for each item and view, then a time."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from app.formats import vocabulary
from app.formats.gradebooks.records import Change, Download, Item, System
from app.formats.gradebooks.writing import as_html, delimited
from app.formats.names import column_key, is_dash
from app.formats.numbers import ungrouped_points
from app.formats.roster import email_column
from app.formats.tables import Table

_COLUMN = re.compile(r"(?P<title>.*?) ?[(（](?P<view>[^()（）]+)[)）]", re.DOTALL)
_POINTS = ("real", "punkte", "brut")
_COURSE_TOTAL = frozenset({"coursetotal", "kursgesamt", "totalducours", "totaldelcurso"})
_SECONDS = re.compile(r"\d{10}")


def recognises(table: Table) -> bool:
    views = _views(table)
    return any(view in views for view in _POINTS) or (bool(views) and _guard(table) is not None)


def _guard(table: Table) -> int | None:
    """The time of the export, by which Moodle refuses a file that is older than a grade."""
    is_last = table.rows and all(_SECONDS.fullmatch(row.cells[-1].strip()) for row in table.rows)
    return len(table.header) - 1 if is_last else table.find("Last downloaded from this course")


def _as_seconds(cell: str) -> str:
    """As Moodle wrote it, before a spreadsheet grouped its digits or gave it decimals."""
    digits = re.sub(r"\D", "", cell.upper().partition("E")[0])
    return digits[:10] if len(digits) >= 10 else cell


def _views(table: Table) -> dict[str, dict[str, int]]:
    """Points, percentages, letters and feedback, each with its column by the item's title."""
    views: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for column, match in enumerate(map(_COLUMN.fullmatch, table.header)):
        if match:
            views[column_key(match["view"])][match["title"]] = column
    return views


def _cells(table: Table, columns: Mapping[str, int]) -> list[str]:
    return [row.cells[column].strip() for row in table.rows[:200] for column in columns.values()]


def _points_view(table: Table) -> str | None:
    """Percentages and letters cannot take points. An item with a scale has words in any view."""

    def holds_points(cells: list[str]) -> bool:
        graded = [cell for cell in cells if not is_dash(cell)]
        return 2 * sum(ungrouped_points(cell) is not None for cell in graded) >= len(graded)

    views = _views(table)
    fitting = (view for view, columns in views.items() if holds_points(_cells(table, columns)))
    known = (view for view in _POINTS if view in views)
    return next(known, None) or next(
        (v for v in fitting if v not in ("percentage", "letter")), None
    )


def items(table: Table) -> list[Item]:
    view = _points_view(table)
    return [
        Item(name, match["title"], None)
        for name in table.header
        if (match := _COLUMN.fullmatch(name))
        and column_key(match["view"]) == view
        and column_key(match["title"]) not in _COURSE_TOTAL
    ]


def id_columns(table: Table) -> dict[str, int | None]:
    first_item = min((at for view in _views(table).values() for at in view.values()), default=0)
    return {
        "sis_id": table.find(*vocabulary.SCHOOL_ID),
        "username": table.find(*vocabulary.USERNAME),
        "email": email_column(table, first_item),
    }


def feedback_column(table: Table, item: Item) -> int | None:
    """The last view, and the only one with empty cells: a missing grade is a dash."""
    views = _views(table)
    view = "feedback" if "feedback" in views else [*views][-1]
    is_feedback = view == "feedback" or (
        view != _points_view(table) and "" in _cells(table, views[view])
    )
    return views[view].get(item.title) if is_feedback else None


def write(table: Table, item: Item, changes: list[Change]) -> Download:
    """One student without the id that the teacher maps would cancel the whole import."""
    ids = [column for column in id_columns(table).values() if column is not None]
    written = [change.member.row.cells for change in changes]
    usable = [
        at for at in ids if len({cells[at].strip() for cells in written} - {""}) == len(written)
    ]
    points, feedback = table.column(item.key), feedback_column(table, item)
    if not any(change.feedback.is_new for change in changes):
        feedback = None
    guard = _guard(table)
    columns = [at for at in (*(usable or ids), points, feedback, guard) if at is not None]
    rows: list[list[str | Decimal]] = [[table.header[column] for column in columns]]
    for change, cells in zip(changes, written, strict=True):
        new: dict[int | None, str | Decimal] = {
            points: change.new,
            feedback: as_html(change.feedback.text),
            guard: "" if guard is None else _as_seconds(cells[guard]),
        }
        rows.append([new.get(column, cells[column]) for column in columns])
    return delimited(rows)


SYSTEM = System("moodle", "Moodle", id_columns, recognises, items, write, True, feedback_column)
