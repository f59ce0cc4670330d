"""Reads a late or corrected file the way that its exam's earlier files were read."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator
from sqlalchemy.orm import Session

from app.db import stop_reading
from app.exams.models import Exam
from app.exams.service import prompts_of
from app.formats.answers import Answer, AnswerFile, Question, ReadOptions, Student, read_answers
from app.formats.errors import Ambiguous, Choice, FileRefused
from app.formats.options import Sameness
from app.uploads.models import Origin
from app.uploads.targets import NEW, identity, left_out_name, match_questions

# Not `score_column`: a file's marks become grades only when the teacher says so.
INHERITED = (
    "code_page",
    "student_column",
    "name_column",
    "prompt_column",
    "answer_column",
    "group_columns",
    "predicted_column",
)


class LateOptions(ReadOptions):
    question_map: str | None = Field(
        default=None, description="One of the `choices` of a refusal that names this parameter."
    )

    @field_validator("question_map")
    @classmethod
    def _is_a_map(cls, text: str | None) -> str | None:
        if text is not None:
            decided = json.loads(text) if text.startswith('{"') else None
            if not decided or not all(isinstance(target, str) for target in decided.values()):
                raise ValueError("Send one of the choices that were offered")
        return text


@dataclass(frozen=True)
class Incoming:
    """Answers for an existing exam. `targets` goes with `questions`."""

    students: list[Student]
    questions: list[Question]
    answers: list[Answer]
    targets: list[str]
    similar_students: Sameness | None = None
    promoted: list[str] = field(default_factory=list)
    """Questions that the LMS marked until now, and that are marked here from now on."""


def read_late(
    db: Session, exam: Exam, data: bytes, options: LateOptions
) -> tuple[AnswerFile, Incoming]:
    origin, prompts = db.get(Origin, exam.id), prompts_of(db, exam)
    earlier, remembered = (origin.options, origin.targets) if origin else ({}, {})
    stop_reading(db)
    given = options.model_dump(exclude_none=True, include=set(ReadOptions.model_fields))
    inherited = {name: earlier[name] for name in INHERITED if name in earlier and name not in given}
    file, used = _read(data, given, inherited)

    decided = json.loads(options.question_map or "{}")
    targets = match_questions(file.questions, prompts, remembered, decided)
    promoted, wanted = [], []
    for position, question in enumerate(file.questions):
        name = left_out_name(targets[position])
        if name is not None and options.questions and question.taken:
            targets[position], name = NEW, None
        was = left_out_name(remembered.get(identity(question), ""))
        if name is None and (question.taken or not options.questions):
            wanted.append(question.name)
            promoted += [] if was is None else [was]
    if not wanted:
        raise Ambiguous(
            "None of the file’s questions is marked in this exam. Which should be added to it?",
            parameter="questions",
            choices=[Choice(question.name, question.name) for question in file.questions],
        )
    if wanted != [question.name for question in file.questions if question.taken]:
        # A few late rows are too few to tell free text from choices by.
        file = read_answers(data, ReadOptions(**{**used, "questions": wanted}))
    sameness = options.similar_students
    return file, Incoming(file.students, file.questions, file.answers, targets, sameness, promoted)


def _read(
    data: bytes, given: dict[str, Any], inherited: dict[str, Any]
) -> tuple[AnswerFile, dict[str, Any]]:
    """With as many of the inherited options as fit this file."""
    used = {**inherited, **given}
    try:
        return read_answers(data, ReadOptions(**used)), used
    except Ambiguous as doubt:
        if doubt.parameter == "questions" and "questions" not in used:
            every = [choice.value for choice in doubt.choices]
            return _read(data, {**given, "questions": every}, inherited)
        if doubt.parameter not in inherited:
            raise
        fitting = {name: value for name, value in inherited.items() if name != doubt.parameter}
    except FileRefused as refusal:
        if not inherited or refusal.line is not None:
            raise
        fitting = {}
    return _read(data, given, fitting)
