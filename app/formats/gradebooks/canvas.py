"""Canvas's gradebook CSV."""

import re
from decimal import Decimal

from app.formats.gradebooks.records import Change, Download, Item, System, named
from app.formats.gradebooks.writing import delimited
from app.formats.names import column_key
from app.formats.numbers import points_or_none
from app.formats.tables import Table

_ITEM = re.compile(r"(?P<title>.*?) ?\(\d+\)", re.DOTALL)
# Canvas silently ignores a column with one of these in its title.
_IGNORED = re.compile(r"(?:Current|Final) (?:Score|Points|Grade)|Override (?:Score|Grade)")
_SIS_COLUMNS = ("SIS User ID", "SIS Login ID")


def recognises(table: Table) -> bool:
    return {"id", "section"} <= set(table.keys) and table.find("Student", "LastName") is not None


def items(table: Table) -> list[Item]:
    possible = next(
        (cells for _, cells in table.rows[:3] if "pointspossible" in map(column_key, cells)),
        [""] * len(table.header),
    )
    return [
        Item(name, match["title"], points_or_none(most))
        for name, most in zip(table.header, possible, strict=True)
        if (match := _ITEM.fullmatch(name))
        and not _IGNORED.search(name)
        and column_key(most) != "readonly"
    ]


def write(table: Table, item: Item, changes: list[Change]) -> Download:
    """Canvas refuses a file whose leading columns are not exactly these, in this order."""
    names = ["Student"] if table.find("Student") is not None else ["LastName", "FirstName"]
    has_sis = all(table.find(name) is not None for name in _SIS_COLUMNS)
    extras = [name for name in ("Integration ID", "Root Account") if table.find(name) is not None]
    leading = [*names, "ID", *([*_SIS_COLUMNS, *extras] if has_sis else []), "Section"]
    columns = [table.column(name) for name in leading]
    rows: list[list[str | Decimal]] = [[*leading, item.key]]
    for change in changes:
        cells = {column: change.member.row.cells[column] for column in columns}
        cells[table.column("ID")] = change.member.identifiers.get("lms_id", "")
        rows.append([*cells.values(), change.new])
    return delimited(rows)


SYSTEM = System(
    "canvas",
    "Canvas",
    named(lms_id=["ID"], sis_id=["SIS User ID"], username=["SIS Login ID"]),
    recognises,
    items,
    write,
)
