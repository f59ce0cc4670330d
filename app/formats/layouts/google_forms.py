"""Google Forms: a quiz's CSV download, or the linked sheet."""

import re

from app.formats import vocabulary
from app.formats.layouts.forms import read_form
from app.formats.reading import Layout, Reading
from app.formats.tables import Table

_COMPANION = re.compile(
    r"(?P<title>.*?) ?\[(?:(?P<points>Score|Punktzahl|Puntuación)|Feedback|Comentarios)\]",
    re.IGNORECASE,
)
_TIMESTAMP = ("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal")
_TOTAL = ("Total score", "Score", "Gesamtpunktzahl", "Punktzahl", "Puntuación total", "Puntuación")


def recognises(table: Table) -> bool:
    if table.find(*_TIMESTAMP) is None:
        return False
    is_plain = table.find(*vocabulary.STUDENT, *vocabulary.PROMPT) is not None
    is_linked_sheet = table.find("Email Address", "Username", *_TOTAL) is not None and not is_plain
    return is_linked_sheet or any(map(_COMPANION.fullmatch, table.header))


def read(reading: Reading) -> None:
    time, total = reading.table.find(*_TIMESTAMP), reading.table.find(*_TOTAL)
    read_form(
        reading, fixed={time, total}, companion=_COMPANION, number=None, time=time, total=total
    )


LAYOUT = Layout("google-forms", "a Google Forms export", recognises, read)
