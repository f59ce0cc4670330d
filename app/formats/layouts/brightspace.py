"""Brightspace's attempt details: a row for each question, or for each of its options or blanks."""

from collections import defaultdict
from collections.abc import Hashable

from app.formats.attempts import attempt_number
from app.formats.errors import FileRefused, quoted
from app.formats.layouts.wording import Wordings
from app.formats.markup import html_to_text
from app.formats.names import column_key, tidy
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity, Roster, evident_identity
from app.formats.tables import Row, Table

_ESSAYS = frozenset({"wr", "la"})
_TYPED = frozenset({"sa", "msa", "fib"})


def recognises(table: Table) -> bool:
    return {"qtype", "qtext"} <= set(table.keys)


def read(reading: Reading) -> None:
    table = reading.table
    kind, wording, answer, match, score, most, end = map(
        table.column,
        ("Q Type", "Q Text", "Answer", "Answer Match", "Score", "Out Of", "Attempt End"),
    )
    title, bonus = table.find("Q Title"), table.find("Bonus?")
    rows = reading.rows_without("Section headings", table.rows, lambda r: not r.cells[kind].strip())
    rows = reading.rows_without("Unfinished attempts", rows, lambda r: not r.cells[end].strip())
    username, sis_id = table.find("Username"), table.find("Org Defined ID")
    names = evident_identity(table).names
    roster = reading.enrol(
        Identity([username, sis_id], names, {"username": username, "sis_id": sis_id}), rows
    )
    repeats = reading.attempts(roster)
    wordings = Wordings(reading, html=True)
    for student, parts in _counted_questions(reading, roster, end, wording):
        first = parts[0]
        question_type = column_key(first.cells[kind])
        if question_type in _ESSAYS:
            parts = [repeats.one_of(parts)]
            first, text = parts[0], html_to_text(parts[0].cells[answer])
        elif question_type in _TYPED:
            # Answer holds the key here, and each blank has its own row.
            typed = [row.cells[match] for row in parts]
            text = "\n".join(typed) if len(set(typed)) > 1 else typed[0]
        else:
            text = "; ".join(row.cells[answer] for row in parts if _is_picked(row.cells[match]))
        heading = "" if title is None else first.cells[title]
        key, name = wordings.identify(student, first.cells[wording].strip() or heading)
        accepted = dict.fromkeys(row.cells[answer] for row in parts if question_type in _TYPED)
        question = reading.question(
            key,
            name,
            free_text=question_type in _ESSAYS | _TYPED,
            reference=" | ".join(accepted),
            max_points=reading.points(first.cells[most], first.line),
        )
        if question_type not in _ESSAYS:
            reading.auto_marked.add(question)
        if bonus is not None and column_key(first.cells[bonus]) in ("true", "yes", "1"):
            reading.bonus.add(question)
        # Every row repeats the question's score. Should they differ, it is not known.
        scores = {reading.points(row.cells[score], row.line) for row in parts}
        points = first.cells[score] if len(scores) == 1 else ""
        reading.add(student, question, text, first.line, points)


def _is_picked(match: str) -> bool:
    return column_key(match) not in ("", "unchecked")


def _counted_questions(
    reading: Reading, roster: Roster, end: int, wording: int
) -> list[tuple[int, list[Row]]]:
    """The rows of each question in the attempts that count, with their student."""
    table = reading.table
    number = table.column("Attempt #")
    places = [column for column in map(table.find, ("Section #", "Q #")) if column is not None]
    attempts: defaultdict[Hashable, list[Row]] = defaultdict(list)
    for row in roster.rows:
        attempt = attempt_number(row.cells[number])
        if attempt is None:
            raise FileRefused(f"{quoted(row.cells[number])} is not an attempt's number.", row.line)
        attempts[roster.student(row), attempt].append(row)
    by_first_line = {rows[0].line: rows for rows in attempts.values()}
    counted = reading.attempts(roster, number=number, time=end).counted(
        [rows[0] for rows in attempts.values()]
    )
    questions: defaultdict[tuple[int, Hashable], list[Row]] = defaultdict(list)
    for student, first in counted:
        for row in by_first_line[first.line]:
            place = tuple(tidy(row.cells[column]) for column in (*places, wording))
            questions[student, place].append(row)
    return [(student, rows) for (student, _), rows in questions.items()]


LAYOUT = Layout(
    "brightspace", "a Brightspace quiz export", recognises, read, zero_may_be_unmarked=True
)
