"""Blackboard's Work Offline download."""

import re
from decimal import Decimal

from app.formats.gradebooks.records import Change, Download, Item, System, named
from app.formats.gradebooks.writing import delimited
from app.formats.numbers import points_or_none
from app.formats.tables import Table

_COLUMN = re.compile(r"\[Total Pts:[^\]]*\]\s*\|\d+", re.IGNORECASE)
# A calculated column says "up to", and one shown as a letter or percentage cannot take points.
_ITEM = re.compile(
    r"(?P<title>.*?) ?\[Total Pts: (?P<most>[\d.,]+)(?: Score)?\]\s*\|\d+",
    re.IGNORECASE | re.DOTALL,
)
_CALCULATED = frozenset({"total", "weighted total", "overall grade"})


def recognises(table: Table) -> bool:
    return any(map(_COLUMN.search, table.header))


def items(table: Table) -> list[Item]:
    return [
        Item(name, match["title"], points_or_none(match["most"]))
        for name in table.header
        if (match := _ITEM.fullmatch(name)) and match["title"].casefold() not in _CALCULATED
    ]


def write(table: Table, item: Item, changes: list[Change]) -> Download:
    names = [name for name in ("Last Name", "First Name") if table.find(name) is not None]
    columns = [table.column(name) for name in (*names, "Username")]
    rows: list[list[str | Decimal]] = [[*names, "Username", item.key]]
    rows += [[*(c.member.row.cells[column] for column in columns), c.new] for c in changes]
    return delimited(
        rows,
        separator="\t" if table.separator == "\t" else ",",
        encoding=table.encoding or "utf-8-sig",
        quote_all=True,
    )


SYSTEM = System(
    "blackboard",
    "Blackboard",
    named(username=["Username"], sis_id=["Student ID"]),
    recognises,
    items,
    write,
)
