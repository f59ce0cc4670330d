"""Points that students earned outside the tool, from a table with a row a student."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid
from app.exams.models import Exam, Student
from app.exams.overall import rule_of
from app.formats.errors import FileRefused, listed, quoted
from app.formats.names import tidy
from app.formats.numbers import is_unmarked, parse_points
from app.formats.roster import clean_id, evident_identity
from app.formats.tables import Table, read_table
from app.grading.freezing import thaw
from app.points import to_units
from app.record.models import Action
from app.record.service import note_of
from app.tables import random_stamp

POINTS_COLUMNS = ("points", "score", "marks", "mark", "total")
UNMATCHED_SHOWN = 40


@dataclass(frozen=True)
class OutsidePoints:
    given: dict[str, Decimal]
    """By the school's id, like `without`."""
    without: list[str]
    """Students of the exam who have none."""


def read_points(
    data: bytes, points_column: str | None = None, student_column: str | None = None
) -> dict[str, Decimal | None]:
    """By student, as the file spells them. None for an empty cell."""
    table = read_table(data)
    if not table.rows:
        raise FileRefused("The file has no students under its header.")
    student, points = _columns(table, points_column, student_column)
    found: dict[str, Decimal | None] = {}
    for line, cells in table.rows:
        key, cell = tidy(cells[student]), cells[points]
        if not key:
            raise FileRefused("This row names no student. Fill it in, or remove it.", line)
        if key in found:
            raise FileRefused(f"The student {quoted(key)} is in the file twice.", line)
        found[key] = (
            None
            if is_unmarked(cell)
            else parse_points(cell, line=line, dot_may_group=table.separator == ";")
        )
    return found


def _columns(table: Table, points_name: str | None, student_name: str | None) -> tuple[int, int]:
    identity = evident_identity(table)
    if student_name:
        student = table.column(student_name, parameter="student_column")
    elif keys := [column for column in identity.keys if column is not None]:
        student = keys[0]
    else:
        raise table.which_column("Name the column that identifies students.", "student_column")
    others = set(range(len(table.header))) - identity.columns - {student}
    if points_name:
        return student, table.column(points_name, parameter="points_column")
    if len(others) > 1:
        others &= {table.find(name) for name in POINTS_COLUMNS}
    if len(others) != 1:
        message = f"Name the column that holds the points. The columns are {listed(table.header)}."
        raise table.which_column(message, "points_column")
    return student, others.pop()


def set_points(
    db: Session, exam: Exam, points: dict[str, Decimal | None], *, leave_out_unmatched: bool = False
) -> list[str]:
    """Replace everyone's outside points. Returns the file's students who aren't in the exam."""
    if points and rule_of(exam).table:
        raise Conflict("A look-up table takes no points from elsewhere. Remove the table first.")
    query = select(Student.id, Student.key, Student.identifiers, Student.outside_points)
    attempts = db.execute(query.where(Student.exam_id == exam.id).order_by(Student.id.desc())).all()
    first = {one.key: one for one in attempts}
    students = first.values()
    # One kind of id for the whole file: a login may equal someone else's student number.
    kinds = sorted({kind for one in students for kind in one.identifiers})
    ids = [[(one.key, one.id) for one in students]]
    ids += [[(one.identifiers.get(kind) or "", one.id) for one in students] for kind in kinds]
    matched = max((_match(list(points), known) for known in ids), key=len)
    unmatched = [key for key in points if key not in matched]
    if points and not matched:
        raise Invalid(f"None of the file’s students is in this exam: {listed(unmatched)}.")
    if unmatched and not leave_out_unmatched:
        raise Invalid(
            f"Nothing was saved, since this exam lacks {len(unmatched):,} of the file’s students: "
            f"{listed(unmatched, UNMATCHED_SHOWN)}. Correct the file, or choose to leave them out."
        )
    new = {student_id: points[key] for key, student_id in matched.items()}
    if len(new) < len(matched):
        uses = Counter(matched.values())
        twice = [key for key, student_id in matched.items() if uses[student_id] > 1]
        raise Invalid(f"A student is in the file twice: {listed(twice)}.")
    changes = [
        {"id": one.id, "outside_points": new.get(first[one.key].id)}
        for one in attempts
        if _units(new.get(first[one.key].id)) != _units(one.outside_points)
    ]
    if changes:
        thaw(db, exam, "The points from elsewhere changed.")
        db.execute(update(Student), changes)
        exam.cohort_version = random_stamp()
        action = Action.FILE_UPLOADED if points else Action.RULE_CHANGED
        what = f"(students: {len(new):,})" if points else "were removed"
        note_of(db, exam, action, f"points from elsewhere {what}")
    return unmatched


def _units(points: Decimal | None) -> int | None:
    return None if points is None else to_units(points)


def _match(keys: Sequence[str], known: Sequence[tuple[str, int]]) -> dict[str, int]:
    """Exactly, or else whatever the letter case; never where two students would fit."""
    matched: dict[str, int] = {}
    for spelling in (lambda text: clean_id(text).casefold(), tidy):
        uses = Counter(spelling(text) for text, _ in known)
        index = {spelling(text): row for text, row in known if uses[spelling(text)] == 1}
        matched.update({key: index[spelling(key)] for key in keys if spelling(key) in index})
    return matched


def outside_points_of(db: Session, exam: Exam) -> OutsidePoints:
    query = select(Student.key, Student.outside_points).filter_by(exam_id=exam.id, attempt=1)
    rows = db.execute(query.order_by(Student.id)).all()
    return OutsidePoints(
        {key: points for key, points in rows if points is not None},
        [key for key, points in rows if points is None],
    )
