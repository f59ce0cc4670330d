"""Answers that a program sent one by one, as the students and answers that a file would hold."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Protocol

from app.formats.errors import FileRefused, quoted
from app.formats.options import Sameness
from app.formats.records import Answer, AnswerFile, Question, Student
from app.formats.spellings import Spellings


class Item(Protocol):
    student: str
    name: str | None
    prompt: str
    text: str | None
    score: Decimal | None
    predicted: Decimal | None


def read_items(
    items: Sequence[Item], questions: list[Question], similar_students: Sameness | None
) -> AnswerFile:
    """The answers are in the order of the items."""
    names = Counter(question.name for question in questions)
    question_at = {question.name: position for position, question in enumerate(questions)}
    spellings = Spellings("student", "similar_students", similar_students)
    student_at: dict[str, int] = {}
    students: list[Student] = []
    answers: dict[tuple[int, int], Answer] = {}
    for number, item in enumerate(items):
        where, key = f"items.{number}", spellings.settle(item.student, line=0)
        name = item.prompt if item.prompt in names else item.prompt.strip()
        if names[name] != 1:
            how_many = "More than one" if names[name] else "No"
            raise FileRefused(f"{where}: {how_many} prompt is named {quoted(item.prompt)}.")
        if not key or (item.text is None and item.predicted is None):
            raise FileRefused(f"{where}: Send a `student`, and `text` or `predicted`.")
        if student_at.setdefault(key, len(students)) == len(students):
            students.append(Student(key))
        cell = (student_at[key], question_at[name])
        if cell in answers:
            raise FileRefused(f"{where}: {quoted(key)} answers {quoted(item.prompt)} twice.")
        students[cell[0]].name = item.name or students[cell[0]].name
        answers[cell] = Answer(*cell, item.text, item.score, item.predicted, line=0)
    return AnswerFile(
        layout="items",
        encoding=None,
        columns=[],
        used_columns={},
        students=students,
        questions=questions,
        answers=list(answers.values()),
        notes=[],
        left_out=[],
    )
