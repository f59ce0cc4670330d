"""Narrows a listing to some students and prompts."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from sqlalchemy import ColumnElement, Select, select, true

from app.errors import NotFound
from app.exams.models import Exam, Response, Student
from app.exams.service import prompts_of
from app.formats.names import tidy
from app.marks.exam_marks import ExamMarks
from app.scoring.arrays import Flags, Ints
from app.web.context import Db
from app.web.fields import Id

MOST = 200


@dataclass
class _Students:
    db: Db
    student: Annotated[
        list[str] | None,
        Query(max_length=MOST, description="Only this school id's. Repeat it for several."),
    ] = None

    def has_students(self, exam: Exam, ids: Ints) -> Flags:
        if self.student is None:
            return np.ones(len(ids), bool)
        return np.isin(ids, self.db.scalars(self._named(exam)).all())

    def _named(self, exam: Exam) -> Select[int]:
        keys = [tidy(key) for key in self.student or ()]
        return select(Student.id).where(Student.exam_id == exam.id, Student.key.in_(keys))


@dataclass
class _Responses(_Students):
    prompt: Annotated[
        list[Id] | None,
        Query(max_length=MOST, description="Only this prompt id's. Repeat it for several."),
    ] = None

    def prompt_ids(self, exam: Exam) -> set[int]:
        every = {prompt.id for prompt in prompts_of(self.db, exam)}
        if not every.issuperset(self.prompt or ()):
            raise NotFound("question")
        return set(self.prompt or every)

    def among(self, exam: Exam, marks: ExamMarks) -> Ints:
        """The ids of the responses that pass, rising."""
        wanted, parts = self.prompt_ids(exam), [np.zeros((2, 0), np.int64)]
        parts += [
            np.stack([sheet.response, sheet.student])
            for sheet in marks.sheets
            if sheet.prompt_id in wanted
        ]
        responses, students = np.hstack(parts)
        return np.sort(responses[self.has_students(exam, students)], kind="stable")

    def in_sql(self, exam: Exam) -> ColumnElement[bool]:
        """For a query that has joined the responses."""
        theirs = Response.student_id.in_(self._named(exam)) if self.student else true()
        return theirs & Response.prompt_id.in_(self.prompt_ids(exam))


WhichStudents = Annotated[_Students, Depends()]
WhichResponses = Annotated[_Responses, Depends()]
