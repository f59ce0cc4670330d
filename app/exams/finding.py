"""Finding students by a part of their name or of any of their ids."""

import unicodedata
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.models import Student
from app.scoring.text.twins import twin_key


def folded(text: str) -> str:
    """Without accents, which a teacher's keyboard may lack."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", twin_key(text).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def find_students(db: Session, exam_ids: Sequence[int], typed: str) -> list[int]:
    """The ids of the rows that hold every typed word. An exact id comes first, then new exams."""
    whole = folded(typed.strip())
    words = whole.replace(",", " ").split()
    rows = select(Student.id, Student.key, Student.name, Student.identifiers)
    rows = rows.where(Student.exam_id.in_(exam_ids)).order_by(Student.exam_id.desc(), Student.id)
    found = []
    for student_id, key, name, identifiers in db.execute(rows) if words else ():
        known = folded(" ".join([key, name, *map(str, identifiers.values())]))
        if all(word in known for word in words):
            found.append((folded(key) != whole, student_id))
    return [student_id for _, student_id in sorted(found, key=lambda one: one[0])]
