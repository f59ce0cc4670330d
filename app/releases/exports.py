"""An edition as a spreadsheet, with a row for each answer or for each student."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.formats.spreadsheets import (
    CSV_MEDIA_TYPE,
    XLSX_MEDIA_TYPE,
    Cell,
    Sheet,
    csv_chunks,
    xlsx_bytes,
)
from app.marks.exam_marks import MissingPoints
from app.marks.totals import StudentResult, student_results
from app.readiness.words import ReadyVerdict
from app.releases.editions import Edition, stored_verdict, verdict_for
from app.releases.lines import StudentLine, answer_lines, student_lines
from app.turns import BULK, passing_turns

Table = Literal["marks", "totals"]
Format = Literal["csv", "xlsx"]

UNCHECKED = "No check vouches for the machine’s marks."
_OVERALL = ("total", "overall grade", "missing")


class Export(NamedTuple):
    name: str
    media_type: str
    chunks: Iterable[bytes]


def table_at(address: str) -> Table:
    return "marks" if "/marks." in address else "totals"


def described(table: Table, format: Format) -> str:
    return f"a file of {table} ({format.upper()})"


def export(
    db: Session,
    caller: Caller,
    edition: Edition,
    table: Table,
    format: Format,
    missing_points: MissingPoints,
) -> Export:
    if table == "marks":
        name, sheet = edition.title, _by_answer(db, edition, missing_points)
    else:
        students = student_lines(db, edition, missing_points=missing_points)
        name, sheet = f"{edition.title}, by student", _by_student(edition, students)
    released = edition.release and stored_verdict(edition.release)
    if released and not released.ready:
        # A CSV file has nowhere else to say so, and rows get copied without their sheet.
        rows = ([*row, released.as_released] for row in sheet.rows)
        sheet = Sheet(sheet.name, [*sheet.header, "verdict"], rows)
    if format == "csv":
        return Export(
            f"{name}.csv", CSV_MEDIA_TYPE, BULK.each(db, csv_chunks(sheet.header, sheet.rows))
        )
    about = _about(edition, verdict_for(db, caller, edition))
    sheet = Sheet(sheet.name, sheet.header, passing_turns(db, sheet.rows))
    with BULK.turn(db):
        return Export(f"{name}.xlsx", XLSX_MEDIA_TYPE, [xlsx_bytes([sheet, about])])


def _overall(line: StudentLine | StudentResult) -> tuple[Cell, ...]:
    return line.total, line.band, line.missing


def _by_answer(db: Session, edition: Edition, missing_points: MissingPoints) -> Sheet:
    has_attempts = len(edition.marks.counting) < edition.marks.table.students

    def rows() -> Iterator[list[Cell]]:
        students = student_results(
            db, edition.marks, edition.marks.counting.tolist(), missing_points
        )
        overall = {line.student.key: _overall(line) for line in passing_turns(db, students)}
        for one in answer_lines(db, edition, np.arange(len(edition.marks.table.response))):
            yield [
                *(one.student, one.student_name, one.prompt, one.text),
                *(one.points, one.source.name.lower(), one.confidence, one.checked),
                *(one.feedback, one.comment, *overall[one.student]),
                *("yes" if flag else "no" for flag in (one.confirmed, one.apart)),
                *[one.attempt] * has_attempts,
            ]

    header = ["student", "name", "question", "answer", "points", "source", "confidence", "checked"]
    return Sheet(
        "Marks",
        [
            *header,
            "feedback",
            "comment",
            *_OVERALL,
            "confirmed",
            "set apart",
            *["attempt"] * has_attempts,
        ],
        rows(),
    )


def _by_student(edition: Edition, students: Iterable[StudentLine]) -> Sheet:
    def row(line: StudentLine) -> list[Cell]:
        cells: list[Cell] = [line.student.key, line.student.name, *_overall(line), line.checked]
        cells += [line.written, line.other]
        absent = "no answer" if line.missing == "answers" else "not asked"
        for mark in line.marks:
            cells += [mark.points, mark.source.name.lower()] if mark else [None, absent]
        return [*cells, line.feedback]

    header = ["student", "name", *_OVERALL, "checked", "written points", "other points"]
    header += [f"{one.name} ({what})" for one in edition.prompts for what in ("points", "source")]
    return Sheet("Students", [*header, "feedback"], map(row, students))


def _about(edition: Edition, verdict: ReadyVerdict | None) -> Sheet:
    release = edition.release
    when = f"Released {release.created_at:%Y-%m-%d %H:%M} UTC." if release else "Not a release."
    statements = [proof.statement for proof in edition.proofs]
    if not statements and edition.marks.table.by_machine.any():
        statements = [UNCHECKED]
    if confirmed := int(edition.marks.confirmed.sum()):
        statements.append(f"Marks that were confirmed with a proposal in view: {confirmed:,}.")
    if verdict:
        said = verdict.as_released if release else verdict.statement
        statements += [said, f"The standard: {verdict.standard}", *verdict.checks]
    return Sheet("About", [edition.title], [[line] for line in (when, *statements)])
