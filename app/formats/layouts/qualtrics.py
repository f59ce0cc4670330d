"""Qualtrics: short names, then a row of question texts, then usually a row of import ids."""

import re
from dataclasses import replace
from decimal import Decimal

from app.formats import vocabulary
from app.formats.names import column_key
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity, evident_identity
from app.formats.tables import Row, Table

# Never offered as questions, so that nobody stores an IP address or a location by ticking a box.
_FIXED = re.compile(
    "startdate|enddate|status|ipaddress|progress|durationinseconds|finished|recordeddate"
    "|responseid|recipient.*|externalreference|location(?:lat|long)itude|distributionchannel"
    "|userlanguage|responseset|externaldatareference|locationaccuracy"
)
_IMPORT_ID = re.compile(r"""["']ImportId["']\s*:\s*["']([^"']*)""")
_NOT_A_STUDENT = re.compile("preview|test|spam|^(?:1|2|8|9|12|17)$")


def recognises(table: Table) -> bool:
    return {"startdate", "finished", "responseid"} <= set(table.keys)


def read(reading: Reading) -> None:
    table = reading.table
    texts, import_ids, rows = _header_rows(table)
    status, finished = table.find("Status"), table.column("Finished")
    if status is not None:
        rows = reading.rows_without(
            "Previews, tests and spam",
            rows,
            lambda row: bool(_NOT_A_STUDENT.search(column_key(row.cells[status]))),
        )
    rows = reading.rows_without(
        "Unfinished responses",
        rows,
        lambda row: column_key(row.cells[finished]) in ("false", "falsch", "faux", "falso", "0"),
    )
    roster = reading.enrol(_identity(replace(table, header=texts, rows=rows), table), rows)
    questions = {
        column: _question(
            reading, column, texts[column], import_ids[column] if any(import_ids) else None
        )
        for column, key in enumerate(table.keys)
        if column not in roster.columns and not _FIXED.fullmatch(key)
    }
    for student, (line, cells) in reading.counted_rows(roster, time=table.find("EndDate")):
        for column, question in questions.items():
            reading.add(student, question, cells[column], line)


def _header_rows(table: Table) -> tuple[list[str], list[str], list[Row]]:
    """Each column's text and import id, and the rows below them."""
    start = table.column("StartDate")
    texts, import_ids, rows = table.header, [""] * len(table.header), table.rows
    while rows and (label := rows[0].cells[start]).strip():
        if _IMPORT_ID.search(label):
            import_ids = [m[1] if (m := _IMPORT_ID.search(cell)) else "" for cell in rows[0].cells]
        elif texts is table.header and not any(map(str.isdigit, label)):
            texts = rows[0].cells
        else:
            break
        rows = rows[1:]
    return texts, import_ids, rows


def _identity(worded: Table, table: Table) -> Identity:
    """From the mailing list where the survey had one, else from its questions."""
    asked = evident_identity(worded)

    def filled(name: str, otherwise: int | None = None) -> int | None:
        column = table.find(name)
        is_filled = column is not None and any(row.cells[column].strip() for row in worded.rows)
        return column if is_filled else otherwise

    identifiers = {
        **asked.identifiers,
        "email": filled("RecipientEmail", asked.identifiers["email"]),
        "sis_id": filled(
            "ExternalReference", filled("ExternalDataReference", asked.identifiers["sis_id"])
        ),
    }
    names = [filled("RecipientFirstName"), filled("RecipientLastName")]
    keys = [identifiers["email"], identifiers["sis_id"], *asked.keys]
    return Identity(keys, asked.names if names == [None, None] else names, identifiers)


def _question(reading: Reading, column: int, text: str, import_id: str | None) -> int:
    is_embedded_data = import_id is not None and not import_id.startswith("QID")
    if is_embedded_data or not vocabulary.could_be_question(text):
        return reading.question(column, text, free_text=False, max_points=Decimal(0))
    name = text.strip() or reading.table.header[column]
    return reading.question(
        column, name, free_text=not import_id or import_id.endswith(("_TEXT", "-TEXT"))
    )


LAYOUT = Layout("qualtrics", "a Qualtrics export", recognises, read)
