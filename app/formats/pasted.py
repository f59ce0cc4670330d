"""Answers that were pasted in, turned into a file that the readers know."""

import csv
import io
import re
from typing import Literal

from app.formats.errors import FileRefused

Shape = Literal["table", "named", "bare"]
"""A table with headings; a student and their answers on each line; one answer on each line."""

# Not the csv module's rule, which would take the marks off an answer such as "Hamlet".
_CELL = re.compile(r'(?:"((?:[^"\t\n]|"")*+[\t\n](?:[^"]|"")*+)"|([^\t\n]*))([\t\n])')


def pasted_file(text: str, shape: Shape) -> bytes:
    if not text.strip():
        raise FileRefused("Paste the answers first.")
    if shape == "table":
        return text.encode()
    rows = _cells(text)
    if shape == "bare":
        rows = [[f"Student {number}", *row] for number, row in enumerate(rows, start=1)]
    elif all(len(row) == 1 for row in rows):
        rows = _split_after_names([row[0] for row in rows])
    questions = max(map(len, rows)) - 1
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(["student", "question", "answer"])
    for student, *answers in rows:
        answers += [""] * (questions - len(answers))
        writer.writerows(
            (student.strip(), f"Question {number}", answer)
            for number, answer in enumerate(answers, start=1)
        )
    return file.getvalue().encode()


def _cells(text: str) -> list[list[str]]:
    """A spreadsheet puts tabs between cells, and quotes only a cell with a break or a tab in it."""
    rows: list[list[str]] = [[]]
    for quoted, plain, end in _CELL.findall(text.replace("\r\n", "\n") + "\n"):
        rows[-1].append(quoted.replace('""', '"') or plain)
        if end == "\n":
            rows.append([])
    return [row for row in rows if "".join(row).strip()]


def _split_after_names(lines: list[str]) -> list[list[str]]:
    for sign in ":;,":
        if all(sign in line for line in lines):
            return [[part.strip() for part in line.split(sign, 1)] for line in lines]
    raise FileRefused(
        "Put a colon between the student and the answer on every line, such as “Ann: It melts”."
    )
