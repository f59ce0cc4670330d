"""A gradebook export's items and students."""

from collections import Counter

from app.formats import vocabulary
from app.formats.errors import FileRefused, quoted
from app.formats.gradebooks import blackboard, brightspace, canvas, moodle, moodle_assignment
from app.formats.gradebooks.records import Gradebook, Member, System
from app.formats.names import tidy
from app.formats.roster import clean_id
from app.formats.tables import Table, read_table
from app.formats.worksheets import worksheet_in

SYSTEMS = {
    system.key: system
    for system in (
        blackboard.SYSTEM,
        brightspace.SYSTEM,
        moodle_assignment.SYSTEM,
        moodle.SYSTEM,
        canvas.SYSTEM,
    )
}


def read_gradebook(
    data: bytes, sheet: str | None = None, code_page: str | None = None
) -> Gradebook:
    table = read_table(
        data, sheet, code_page=code_page, prefer=lambda table: _recognise(table) is not None
    )
    system = _recognise(table)
    if system is None:
        raise FileRefused(
            "This is not a gradebook export from Canvas, Moodle, Blackboard or Brightspace. Export "
            "the course's gradebook, not the quiz's answers, and upload it unchanged."
        )
    items = system.items(table)
    if not items:
        raise FileRefused(
            f"This {system.label} file has no item that takes points. Create the item in "
            f"{system.label}, and export the gradebook with marks shown as points.",
            table.header_line,
        )
    [(key, count)] = Counter(item.key for item in items).most_common(1)
    if count > 1:
        raise FileRefused(
            f"Two items are called {quoted(key)}. Export only the one to fill.", table.header_line
        )
    members = _members(table, system)
    if not members:
        raise FileRefused("The gradebook lists no student with an id, username or email address.")
    table.ask_if_letters_are_unsure()
    return Gradebook(system, items, members, table)


def _recognise(table: Table) -> System | None:
    return next((system for system in SYSTEMS.values() if system.recognises(table)), None)


def _members(table: Table, system: System) -> list[Member]:
    id_columns = {kind: at for kind, at in system.id_columns(table).items() if at is not None}
    name_parts = (vocabulary.STUDENT, vocabulary.FIRST_NAME, vocabulary.LAST_NAME)
    name_columns = [c for names in name_parts if (c := table.find(*names)) is not None]
    if sheet := worksheet_in(table):
        name_columns = [] if sheet.name is None else [sheet.name]
    elif system is moodle.SYSTEM and not name_columns:
        name_columns = [column for column in (0, 1) if column < min(id_columns.values(), default=0)]
    members: dict[tuple[str, ...], Member] = {}
    for row in table.rows:
        # Brightspace puts # before ids so that spreadsheets keep their zeros.
        ids = {kind: clean_id(row.cells[c]).removeprefix("#") for kind, c in id_columns.items()}
        ids = {kind: value for kind, value in ids.items() if value}
        if ids:
            name = tidy(" ".join(row.cells[column] for column in name_columns))
            members.setdefault(tuple(row.cells), Member(name or next(iter(ids.values())), ids, row))
    return list(members.values())
