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


# Between digits a sign is likelier part of an answer, such as 1:2 or 0,5.
_SIGNS = [
    re.compile(form.format(sign)) for form in (r"(?<!\d){0}|{0}(?!\d)", "{}") for sign in ":;,"
]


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
    elif len(rows[0]) == 1:
        raise FileRefused(
            f"“{rows[0][0][:80]}” has no answer beside it. Remove it if it is a title."
        )
    # Columns that were selected along with the answers would be questions that everyone failed.
    questions = max([1, *(at for row in rows for at, cell in enumerate(row) if cell.strip())])
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(["student", "question", "answer"])
    for student, *answers in rows:
        answers += [""] * (questions - len(answers))
        writer.writerows(
            (student.strip(), f"Question {number}", answer)
            for number, answer in enumerate(answers[:questions], start=1)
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
    for sign in _SIGNS:
        if all(sign.search(line) for line in lines):
            return [[part.strip() for part in sign.split(line, 1)] for line in lines]
    raise FileRefused(
        "Put a colon between the student and the answer on every line, such as “Ann: It melts”."
    )
