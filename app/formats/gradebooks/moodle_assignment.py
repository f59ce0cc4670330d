"""A Moodle Assignment's grading worksheet, on its way back."""

from decimal import Decimal

from app.formats import vocabulary
from app.formats.gradebooks.records import Change, Download, Item, System
from app.formats.gradebooks.writing import as_html, delimited
from app.formats.tables import Table
from app.formats.worksheets import Worksheet, worksheet_in


def _sheet(table: Table) -> Worksheet:
    sheet = worksheet_in(table)
    assert sheet is not None
    return sheet


def id_columns(table: Table) -> dict[str, int | None]:
    sheet, username = _sheet(table), table.find(*vocabulary.USERNAME)
    return {"email": sheet.email, "username": username, "participant": sheet.identifier}


def items(table: Table) -> list[Item]:
    name = table.header[_sheet(table).grade]
    return [Item(name, name, _sheet(table).maximum)]


def write(table: Table, item: Item, changes: list[Change]) -> Download:
    """Moodle needs the identifier, the grade, and the grade's time, which guards a newer one."""
    sheet = _sheet(table)
    feedback = sheet.feedback if any(change.feedback.is_new for change in changes) else None
    kept = (sheet.identifier, sheet.name, sheet.email, sheet.grade, *sheet.guards, feedback)
    columns = [column for column in dict.fromkeys(kept) if column is not None]
    rows: list[list[str | Decimal]] = [[table.header[column] for column in columns]]
    for change in changes:
        html = as_html(change.feedback.text).replace("\n", "<br>\n")
        new: dict[int | None, str | Decimal] = {sheet.grade: change.new, feedback: html}
        rows.append([new.get(column, change.member.row.cells[column]) for column in columns])
    return delimited(rows)


SYSTEM = System(
    "moodle-assignment",
    "Moodle",
    id_columns,
    lambda table: worksheet_in(table) is not None,
    items,
    write,
    is_bounded=True,
    feedback_column=lambda table, _item: _sheet(table).feedback,
    answer_column=lambda table: next(iter(_sheet(table).texts), None),
)
