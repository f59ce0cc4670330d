"""Brightspace's grade export."""

import re
from decimal import Decimal

from app.formats.gradebooks.records import Change, Download, Item, System, named
from app.formats.gradebooks.writing import delimited
from app.formats.numbers import points_or_none
from app.formats.tables import Table

_ITEM = re.compile(
    r"(?P<title>.*?) Points Grade\s*(?:<Numeric MaxPoints:(?P<most>[\d.,]+)[^>]*>)?",
    re.IGNORECASE | re.DOTALL,
)


def recognises(table: Table) -> bool:
    return "endoflineindicator" in table.keys or any(map(_ITEM.fullmatch, table.header))


def items(table: Table) -> list[Item]:
    return [
        Item(name, match["title"], points_or_none(match["most"] or ""))
        for name in table.header
        if (match := _ITEM.fullmatch(name))
    ]


def write(table: Table, item: Item, changes: list[Change]) -> Download:
    names = [name for name in ("OrgDefinedId", "Username") if table.find(name) is not None]
    columns = [table.column(name) for name in names]
    rows: list[list[str | Decimal]] = [
        [*names, f"{item.title} Points Grade", "End-of-Line Indicator"]
    ]
    rows += [[*(c.member.row.cells[column] for column in columns), c.new, "#"] for c in changes]
    return delimited(rows)


SYSTEM = System(
    "brightspace",
    "Brightspace",
    named(sis_id=["OrgDefinedId"], username=["Username"], email=["Email"]),
    recognises,
    items,
    write,
)
