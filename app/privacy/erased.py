"""The list of erasures: a file that outlives the database, so that a restore can repeat them.

A line is a hash of row ids and random numbers. It names nobody, and can only be matched against a
database that still holds the student.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.exams.models import Exam, Student

NAME = "erasures.txt"
HEADING = "# Markbound's list of erasures. Keep it with your backups.\n"


def lines_for(db: Session, students: Select[int]) -> dict[str, int]:
    """Each of the selected students' ids, under the line that would list them."""
    rows = db.execute(students.add_columns(Student.stamp, Exam.seed).join(Exam))
    return {hashlib.sha256(repr(tuple(row)).encode()).hexdigest(): row[0] for row in rows}


def listed_among(db: Session, lines: set[str]) -> set[int]:
    students = lines_for(db, select(Student.id)) if lines else {}
    return {student_id for line, student_id in students.items() if line in lines}


def read(file: Path) -> set[str]:
    return set(re.findall(r"\b[0-9a-f]{64}\b", file.read_text(errors="replace")))


def add(data_dir: Path, lines: Iterable[str]) -> None:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / NAME).open("a") as file:
        lines = set(lines) - read(data_dir / NAME)
        # The break comes first, in case a full disk cut the last line short.
        file.write(HEADING * (not file.tell()) + "".join(f"\n{line}" for line in lines) + "\n")
        file.flush()
        os.fsync(file.fileno())
