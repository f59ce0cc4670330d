"""Canvas Classic Quizzes, Student Analysis: "<id>: <text>" and its points, in pairs of columns."""

import re

from app.formats.errors import FileRefused, quoted
from app.formats.numbers import ungrouped_points
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity
from app.formats.tables import Table

_QUESTION = re.compile(r"\d+:\s*(?P<text>.*)", re.DOTALL)
_POINTS = re.compile(r"\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def recognises(table: Table) -> bool:
    # The fixed headers are translated, so the pairs are the only sure sign.
    return any(_has_points(table, column) for column in _question_texts(table))


def read(reading: Reading) -> None:
    table = reading.table
    texts = _question_texts(table)
    questions = {}
    for column, text in texts.items():
        if not _has_points(table, column):
            raise FileRefused(
                f"The column after {quoted(text)} should be headed by the question's points. "
                "Upload the file as Canvas exported it.",
                table.header_line,
            )
        most = reading.points(table.header[column + 1], table.header_line)
        questions[column] = reading.question(column, text, free_text=None, max_points=most)

    lms_id, sis_id = table.find("id"), table.find("sis_id")
    name = table.find("name")
    if name is None and lms_id == 1:
        name = 0
    roster = reading.enrol(Identity([lms_id, sis_id], [name], {"lms_id": lms_id, "sis_id": sis_id}))
    number, time = table.find("attempt"), table.find("submitted")
    if number is None and time is None:
        number = time = _last_leading_column(min(texts))
    # In any language, "n correct", "n incorrect" and "score" follow the last pair.
    has_total = table.keys[-1] == "score" or len(table.header) == max(texts) + 5
    for student, (line, cells) in reading.counted_rows(roster, number=number, time=time):
        if has_total:
            reading.totals[student] = ungrouped_points(cells[-1])
        for column, question in questions.items():
            text, score = cells[column : column + 2]
            if text or score.strip():
                reading.add(student, question, text, line, score)


def _question_texts(table: Table) -> dict[int, str]:
    matches = enumerate(map(_QUESTION.fullmatch, table.header))
    return {column: match["text"] for column, match in matches if match}


def _has_points(table: Table, column: int) -> bool:
    return any(map(_POINTS.fullmatch, table.header[column + 1 : column + 2]))


def _last_leading_column(first_question: int) -> int | None:
    """In any language this is the attempt's number or, where there is none, its time."""
    return first_question - 1 if first_question else None


LAYOUT = Layout(
    "canvas-classic", "a Canvas Classic quiz export", recognises, read, zero_may_be_unmarked=True
)
