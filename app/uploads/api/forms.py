"""What every call that brings answers takes, as a file or as JSON, and what was read from it."""

from decimal import Decimal
from typing import Annotated, TypeVar

from fastapi import Form, UploadFile
from pydantic import BaseModel, Field, StringConstraints, WithJsonSchema, field_validator

from app.errors import Invalid
from app.formats import limits
from app.formats.answers import AnswerFile, ReadOptions
from app.formats.options import Sameness
from app.releases.received import contents
from app.uploads.preview import summarise
from app.uploads.scales import Scales, parse_scale
from app.web.fields import Points, Total

Options = TypeVar("Options", bound=ReadOptions)

MULTIPART = Form(media_type="multipart/form-data")


MAX_ITEMS = 10_000
Key = Annotated[str, StringConstraints(max_length=limits.MAX_ID_CHARACTERS, pattern=r"\S")]


class ResponseIn(BaseModel):
    student: Key
    name: Key | None = None
    prompt: str = Field(description="The prompt's name.")
    text: str | None = Field(default=None, max_length=limits.MAX_ANSWER_CHARACTERS)
    score: Points | None = Field(default=None, description="An existing grade.")
    predicted: Points | None = Field(default=None, description="Another system's mark.")


class ItemsIn(BaseModel):
    items: list[ResponseIn] = Field(min_length=1, max_length=MAX_ITEMS)
    similar_students: Sameness | None = Field(
        default=None, description="Whether ids that differ only in their spelling are one student."
    )
    scores_are_random: bool = Field(
        default=False, description="The existing grades are those of a random sample."
    )


class FileIn(ReadOptions):
    file: UploadFile
    grades_file: UploadFile | None = Field(
        default=None, description="Moodle's Grades report, beside its Responses report."
    )
    levels: Annotated[list[Decimal] | None, WithJsonSchema({"type": "string"})] = Field(
        default=None, description="Such as `0,1,2` or `0-3`, for every prompt."
    )
    scores_are_random: bool = Field(
        default=False, description="The existing grades are those of a random sample."
    )

    @field_validator("levels", mode="before")
    @classmethod
    def _typed_scale(cls, typed: list[str]) -> list[Decimal] | None:
        if not any(typed or ()):
            return None
        try:
            return [level.points for level in parse_scale(" ".join(map(str, typed)))]
        except Invalid as error:
            raise ValueError(error.message.rstrip(".")) from error

    def contents(self) -> tuple[bytes, bytes]:
        grades = self.grades_file
        return contents(self.file.file), contents(grades.file if grades else None)

    def options(self, kind: type[Options]) -> Options:
        return kind(**{name: getattr(self, name) for name in kind.model_fields})


class QuestionOut(BaseModel):
    name: str
    text: str
    free_text: bool
    taken: bool = Field(description="Whether it is marked here; `questions` changes that.")
    max_points: Points | None
    worth: Points | None = Field(description="What its top level adds to the LMS's total.")
    levels: list[Points] | None
    responses: int
    blank: int
    graded: int
    examples: list[str]


class ReadingOut(BaseModel):
    layout: str
    columns: list[str]
    used_columns: dict[str, str] = Field(description="The column read for each parameter.")
    students: int
    responses: int
    quiz_max: Total | None = Field(description="What the LMS says the quiz is out of.")
    questions: list[QuestionOut]
    notes: list[str]
    left_out: list[str]

    @classmethod
    def of(cls, file: AnswerFile, scales: Scales) -> "ReadingOut":
        return cls(
            layout=file.layout,
            columns=file.columns,
            used_columns=file.used_columns,
            students=len(file.people),
            quiz_max=file.quiz_max,
            responses=len(file.answers),
            questions=[
                QuestionOut(
                    name=summary.question.name,
                    text=summary.question.text,
                    free_text=summary.question.free_text,
                    taken=summary.question.taken,
                    max_points=summary.question.max_points,
                    worth=summary.question.worth,
                    levels=[level.points for level in scales.get(position, ())] or None,
                    responses=summary.answers,
                    blank=summary.blank,
                    graded=summary.graded,
                    examples=summary.examples,
                )
                for position, summary in enumerate(summarise(file))
            ],
            notes=file.notes,
            left_out=file.left_out,
        )
