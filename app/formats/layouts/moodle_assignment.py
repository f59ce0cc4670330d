"""A Moodle Assignment's grading worksheet, whose online text is the one answer."""

from app.formats.errors import FileRefused, listed
from app.formats.names import column_key, is_dash
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity, evident_identity
from app.formats.tables import Table
from app.formats.worksheets import worksheet_in


def recognises(table: Table) -> bool:
    return worksheet_in(table) is not None or {"identifier", "gradecanbechanged"} <= set(table.keys)


def read(reading: Reading) -> None:
    table = reading.table
    if (sheet := worksheet_in(table)) is None or not sheet.texts:
        raise FileRefused(
            "This worksheet has no answers that can be graded here. The assignment must take "
            "online text and be graded in points, and the file must be as Moodle wrote it."
        )
    text, status = sheet.texts[0], table.find("Status")
    rows = reading.rows_without(
        "Students who handed in no online text, and get no grade",
        table.rows,
        lambda row: is_dash(row.cells[sheet.submitted]) or not row.cells[text].strip(),
    )
    if status is not None:
        rows = reading.rows_without(
            "Drafts that were not handed in",
            rows,
            lambda row: column_key(row.cells[status]).startswith(("draft", "entwurf")),
        )
    if not rows:
        raise FileRefused("Nobody has handed in online text yet.")
    evident = evident_identity(table)
    # Blind marking hides all but Moodle's own identifier.
    is_blind = sheet.email is None and not any(evident.identifiers.values())
    identifiers = {**evident.identifiers, "email": sheet.email}
    keys = [sheet.email, identifiers["username"], sheet.identifier]
    names = [] if is_blind or sheet.name is None else [sheet.name]
    roster = reading.enrol(Identity(keys, names, identifiers), rows)
    question = reading.question(text, table.header[text], free_text=True, max_points=sheet.maximum)
    for student, (line, cells) in reading.counted_rows(roster):
        reading.add(student, question, cells[text], line, cells[sheet.grade])
    if unread := [table.header[column] for column in sheet.texts[1:]]:
        reading.report.leave_out(f"Columns that were not asked for: {listed(unread)}")


LAYOUT = Layout("moodle-assignment", "a Moodle Assignment’s grading worksheet", recognises, read)
