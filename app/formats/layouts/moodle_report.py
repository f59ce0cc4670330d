"""What a Moodle quiz's reports share. Their words are translated, so they are read by shape.

Last name, First name, ids..., Status, Started, Completed, Duration, Grade/10.00, questions...
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from app.formats.errors import FileRefused
from app.formats.names import column_key, is_dash, tidy
from app.formats.numbers import ungrouped_points
from app.formats.roster import Identity, email_column, evident_identity
from app.formats.tables import Row, Table
from app.formats.times import looks_like_time

OUT_OF = re.compile(r"(?P<name>[^/]+?)\s*/\s*(?P<most>\d+(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\d+(?:\.\d+)*[a-z]?(?![a-z])", re.IGNORECASE)
_STATE = ("State", "Status", "État", "Statut", "Estado")
_STARTED = ("Started on", "Started", "Begonnen am", "Begonnen", "Commencé le", "Comenzado el")
_COMPLETED = ("Completed", "Beendet", "Abgeschlossen", "Terminé", "Finalizado", "Afgerond")
_FINISHED = frozenset({"finished", "beendet", "terminée", "terminé", "finalizado", "beëindigd"})
_FIRST_GRADE_COLUMN = 6


@dataclass(frozen=True)
class Frame:
    """The columns before the questions. `is_whole` unless someone has removed or moved any."""

    table: Table
    state: int | None
    started: int | None
    completed: int | None
    grade: int | None
    is_whole: bool

    @property
    def time(self) -> int | None:
        return self.started if self.completed is None else self.completed

    @property
    def quiz_max(self) -> Decimal | None:
        return None if self.grade is None else maximum_in(self.table.header[self.grade])

    def is_finished(self, row: Row) -> bool:
        if self.completed is not None:
            return bool(text_of(row.cells[self.completed]).strip())
        return self.state is None or column_key(row.cells[self.state]) in _FINISHED

    def identity(self) -> Identity:
        evident = evident_identity(self.table)
        identifiers = {**evident.identifiers, "email": email_column(self.table, self.state or 0)}
        keys = [identifiers[kind] for kind in ("email", "sis_id", "username")]
        is_named = len(evident.names) == 2 or not self.is_whole
        names = evident.names if is_named else [at for at in (1, 0) if at not in keys]
        return Identity(keys, names, identifiers)

    def last_tries(self) -> list[Row]:
        """A row for each attempt. "All tries" has one a try, with the status on the last alone.

        The email is on the first alone, and a question that took fewer tries has dashes below.
        """
        state, time = self.state, self.time
        if state is None or time is None:
            return self.table.rows
        rows: list[Row] = []
        earlier: Row | None = None
        for row in self.table.rows:
            if earlier:
                if any(row.cells[at] != earlier.cells[at] for at in (0, 1, time)):
                    break
                pairs = zip(row.cells, earlier.cells, strict=True)
                row = Row(row.line, [new if text_of(new) else old or new for new, old in pairs])
            is_last = row.cells[state].strip() or not row.cells[time].strip()
            rows += [row] if is_last else []
            earlier = None if is_last else row
        if earlier:
            raise FileRefused(
                "This row is not an attempt’s last try. Download the report again, with “Which "
                "tries” set to “Last try”.",
                earlier.line,
            )
        return rows


def frame_of(table: Table) -> Frame | None:
    scaled = (at for at, name in enumerate(table.header) if OUT_OF.fullmatch(name))
    # Only a question's heading has a space before the stroke.
    grade = min(scaled, key=lambda at: " /" in table.header[at], default=None)
    if grade is not None and grade >= _FIRST_GRADE_COLUMN:
        times = (
            text_of(cell) for row in table.rows[:50] for cell in row.cells[grade - 3 : grade - 1]
        )
        filled = [cell for cell in times if cell.strip()]
        if filled and 2 * sum(map(looks_like_time, filled)) > len(filled) and _fits(table, grade):
            return Frame(table, grade - 4, grade - 3, grade - 2, grade, is_whole=True)
    state, started, completed = (table.find(*names) for names in (_STATE, _STARTED, _COMPLETED))
    if started is None and completed is None and grade is None:
        return None
    return Frame(table, state, started, completed, grade, is_whole=False)


def _fits(table: Table, grade: int) -> bool:
    """Whether the names that are known stand where the shape puts them."""
    completed = table.find(*_COMPLETED)
    return completed in (None, grade - 2)


def text_of(cell: str) -> str:
    return "" if is_dash(cell) else cell


def maximum_in(heading: str) -> Decimal | None:
    return ungrouped_points(match["most"]) if (match := OUT_OF.fullmatch(heading)) else None


def numbered(heading: str) -> tuple[str, str]:
    """A question column's words, and its number. A teacher may have relabelled 3 as 2b, or B."""
    heading = tidy(heading)
    if match := _NUMBER.search(heading):
        return column_key(heading[: match.start()] + heading[match.end() :]), match[0].casefold()
    words, _, label = heading.rpartition(" ")
    return column_key(words), label.casefold()
