"""Blackboard's Download Results, with a row for each user or for each user and question."""

import re
from typing import NamedTuple

from app.formats.layouts.wording import Wordings
from app.formats.markup import html_to_text
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity, evident_identity
from app.formats.tables import Table

_POSSIBLE_POINTS = re.compile(r"possiblepoints(\d*)")


class _Slot(NamedTuple):
    question: int
    answer: int
    most: int
    auto_score: int
    manual_score: int


def recognises(table: Table) -> bool:
    has_auto_score = any(key.startswith("autoscore") for key in table.keys)
    return has_auto_score and any(map(_POSSIBLE_POINTS.fullmatch, table.keys))


def read(reading: Reading) -> None:
    table = reading.table
    names = ("Question", "Answer", "Possible Points", "Auto Score", "Manual Score")
    numbers = [match[1] for match in map(_POSSIBLE_POINTS.fullmatch, table.keys) if match]
    slots = [_Slot(*(table.column(f"{name} {n}".strip()) for name in names)) for n in numbers]
    evident = evident_identity(table)
    keys = [evident.identifiers["username"], *evident.keys]
    roster = reading.enrol(Identity(keys, evident.names, evident.identifiers))
    place = table.column("Question ID", "Question") if numbers == [""] else None
    part = None if place is None else lambda row: row.cells[place]
    rows = reading.attempts(roster).counted(roster.rows, part)

    wordings = Wordings(reading, html=True)
    earned_automatically, needed_a_person = set(), set()
    for student, row in rows:
        for slot in slots:
            wording, answer, most, auto, manual = (row.cells[column] for column in slot)
            if not (wording + answer).strip():
                continue
            key, text = wordings.identify(student, wording)
            question = reading.question(
                key, text, free_text=True, max_points=reading.points(most, row.line)
            )
            answer = "" if answer.strip().casefold() == "<unanswered>" else html_to_text(answer)
            reading.add(student, question, answer, row.line, manual if manual.strip() else auto)
            if points := reading.points(auto, row.line):
                earned_automatically.add(question)
            elif points is None and answer and not manual.strip():
                needed_a_person.add(question)
    for question in earned_automatically - needed_a_person:
        reading.questions[question].free_text = False


LAYOUT = Layout("blackboard", "a Blackboard results download", recognises, read)
