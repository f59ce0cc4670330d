"""Reads a late or corrected file the way that its exam's earlier files were read."""

import json
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pydantic import Field, field_validator
from sqlalchemy.orm import Session

from app.db import stop_reading
from app.exams.models import Exam
from app.exams.overall import rule_of
from app.exams.service import prompts_of
from app.formats.answers import (
    Answer,
    AnswerFile,
    Parsed,
    Question,
    ReadOptions,
    Student,
    answers_in,
    layout_of,
    parse,
)
from app.formats.errors import Ambiguous, Choice
from app.formats.layouts import moodle
from app.formats.names import column_key
from app.formats.tables import Table
from app.uploads.models import Origin
from app.uploads.targets import NEW, identity, left_out_name, match_questions

# Not `score_column`: a file's marks become grades only when the teacher says so.
_COLUMNS = ("student_column", "name_column", "prompt_column", "answer_column")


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
    options: ReadOptions
    promoted: list[str] = field(default_factory=list)
    """Questions that the LMS marked until now, and that are marked here from now on."""
    quiz_max: Decimal | None = None
    out_of: Decimal | None = None
    is_cut: bool = False
    has_grades_report: bool = False


def parse_late(db: Session, exam: Exam, data: bytes, grades: bytes, options: LateOptions) -> Parsed:
    origin = db.get(Origin, exam.id)
    code_page = options.code_page or (origin.options.get("code_page") if origin else None)
    stop_reading(db)
    return parse(data, grades, code_page)


def read_late(
    db: Session, exam: Exam, parsed: Parsed, options: LateOptions
) -> tuple[AnswerFile, Incoming]:
    origin = db.get(Origin, exam.id) or Origin(options={}, targets={}, essays=[])
    prompts, remembered, quiz = prompts_of(db, exam), origin.targets, rule_of(exam).quiz
    stop_reading(db)
    given = options.model_dump(exclude_none=True, include=set(ReadOptions.model_fields))
    table = parsed.table(options.sheet)
    used = ReadOptions(**_inherited(origin.options, table, options) | given)
    targets: list[str] = []
    promoted: list[str] = []

    def pick(questions: list[Question]) -> list[str]:
        """As the exam has it: a few late rows are too few to tell free text from choices by."""
        decided, wanted = json.loads(options.question_map or "{}"), []
        worths = quiz.maxima | quiz.stated if layout_of(table, used) is moodle.LAYOUT else None
        targets.extend(match_questions(questions, prompts, remembered, decided, worths))
        for position, question in enumerate(questions):
            name = left_out_name(targets[position])
            if name is not None and options.questions and question.taken:
                targets[position], name = NEW, None
            was = left_out_name(remembered.get(identity(question), ""))
            if name is None and (question.taken or not options.questions):
                wanted.append(question.name)
                promoted.extend([] if was is None else [was])
            elif was is not None:
                question.free_text = identity(question) in origin.essays
        if not wanted:
            raise Ambiguous(
                "None of the file’s questions is marked in this exam. Which should be added to it?",
                parameter="questions",
                choices=[Choice(question.name, question.name) for question in questions],
            )
        return wanted

    file = answers_in(parsed, used, pick)
    held = (file.students, file.questions, file.answers)
    return file, Incoming(
        *held, targets, used, promoted, file.quiz_max, file.out_of, file.is_cut, bool(parsed.grades)
    )


def _inherited(earlier: dict[str, Any], table: Table, options: LateOptions) -> dict[str, Any]:
    """The earlier files' options that fit this one."""
    columns = {name: earlier.get(name) for name in _COLUMNS}
    kept: dict[str, Any] = {n: c for n, c in columns.items() if c and table.find(c) is not None}
    groups = [name for name in earlier.get("group_columns", ()) if table.find(name) is not None]
    word = earlier.get("predicted_column")
    has_word = word and any(column_key(word) in key for key in table.keys)
    if has_word and not layout_of(table, options).from_lms:
        kept["predicted_column"] = word
    return {**kept, "group_columns": groups or None, "attempt": earlier.get("attempt")}
