"""Microsoft Forms: the responses workbook."""

import re

from app.formats.layouts.forms import read_form
from app.formats.reading import Layout, Reading
from app.formats.tables import Table

_COMPANION = re.compile(r"(?:(?P<points>Points|Punkte)|Feedback)\W(?P<title>.*)", re.IGNORECASE)
_STARTED = ("Start time", "Startzeit")
_COMPLETED = ("Completion time", "Fertigstellungszeit")
_TOTAL = ("Total points", "Gesamtpunktzahl")
_OTHER_FIXED = (
    "Quiz feedback",
    "Last modified time",
    "Grade posted time",
    "Quiz-Feedback",
    "Zeitpunkt der letzten Änderung",
)


def recognises(table: Table) -> bool:
    return table.find(*_STARTED) is not None and table.find(*_COMPLETED) is not None


def read(reading: Reading) -> None:
    table = reading.table
    # ID numbers the responses in the order they came, so it orders attempts and names nobody.
    number, time = table.find("ID"), table.find(*_COMPLETED)
    total = table.find(*_TOTAL)
    fixed = {number, time, total, table.find(*_STARTED), *map(table.find, _OTHER_FIXED)}
    read_form(reading, fixed=fixed, companion=_COMPANION, number=number, time=time, total=total)


LAYOUT = Layout("microsoft-forms", "a Microsoft Forms export", recognises, read)
