"""What a file's students, questions and answers are stored as."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt
from app.exams.scales import Scale
from app.formats.answers import Answer, Question, Student
from app.grading.imports import hold_grades
from app.points import from_units, to_units
from app.tables import Numbered
from app.uploads.models import Upload

Row = dict[str, Any]
AutoMarks = dict[str, int | None]


def new_prompt(exam_id: int, question: Question, scale: Scale) -> Prompt:
    return Prompt(
        exam_id=exam_id,
        name=question.name,
        text="" if question.text == question.name else question.text,
        reference=question.reference or "",
        levels=[level.stored() for level in scale],
    )


def auto_marks_of(student: Student) -> AutoMarks:
    known = {name: to_units(points) for name, points in student.question_points.items()}
    return {**dict.fromkeys(student.missing_points), **known}


def auto_columns(marks: Mapping[str, int | None]) -> Row:
    """The sum is always worked out afresh from the questions, so that none counts twice."""
    known = [units for units in marks.values() if units is not None]
    return {"auto_marks": dict(marks), "auto_points": from_units(sum(known)) if known else None}


def student_row(exam_id: int, student: Student, marks: AutoMarks) -> Row:
    return {
        "exam_id": exam_id,
        "key": student.key,
        "name": student.name or "",
        "identifiers": student.identifiers,
        "attributes": student.attributes,
        "attempt": student.attempt,
        "sitting": student.sitting,
        "spared": student.spared,
        **auto_columns(marks),
    }


def response_row(answer: Answer, prompt_id: int, student_id: int) -> Row:
    return {
        "prompt_id": prompt_id,
        "student_id": student_id,
        "text": answer.text,
        "predicted": answer.predicted,
    }


def insert_rows(db: Session, table: type[Numbered], rows: Sequence[Row]) -> list[int]:
    """The new rows' ids, which rise in the order of the rows."""
    if not rows:
        return []
    return sorted(db.connection().execute(insert(table).returning(table.id), rows).scalars())


def hold_grades_of(
    db: Session, exam: Exam, upload: Upload, scores: Sequence[tuple[int, int, Decimal | None]]
) -> None:
    """Each is a prompt's id, a response's, and any points that the file gives it."""
    graded = Prompt.id.in_({prompt_id for prompt_id, _, points in scores if points is not None})
    found = db.scalars(select(Prompt).where(graded).execution_options(populate_existing=True))
    prompts = {prompt.id: prompt for prompt in found}
    given = [(prompts[at], one, points) for at, one, points in scores if points is not None]
    # One action for all the parts, since a file's grades are undone together.
    at_random = upload.scores_are_random
    hold_grades(db, exam, given, user_id=upload.user_id, action=upload.version, at_random=at_random)
