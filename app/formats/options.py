"""What a teacher can say about how to read a file of answers."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from app.formats.decoding import CODE_PAGES
from app.formats.numbers import DecimalSign
from app.points import MAX_POINTS

DateOrder = Literal["day-first", "month-first"]
Sameness = Literal["same", "different"]


def _a_code_page(name: str | None) -> str | None:
    if name is not None and name not in CODE_PAGES:
        raise ValueError(f"Give one of {', '.join(CODE_PAGES)}")
    return name


CodePage = Annotated[str | None, AfterValidator(_a_code_page), Field(examples=[*CODE_PAGES])]


class ReadOptions(BaseModel):
    """Each field is also a form field and a REST parameter. docs/files.md explains them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    layout: str | None = None
    sheet: str | None = None
    code_page: CodePage = None
    student_column: str | None = None
    name_column: str | None = None
    prompt_column: str | None = None
    answer_column: str | None = None
    group_columns: list[str] | None = None
    questions: list[str] | None = None
    score_column: str | None = None
    predicted_column: str | None = None
    levels: list[Annotated[Decimal, Field(ge=-MAX_POINTS, le=MAX_POINTS)]] | None = None
    attempt: Literal["highest", "latest", "earliest"] | None = None
    duplicates: Literal["first", "last"] | None = None
    date_order: DateOrder | None = None
    decimal_sign: DecimalSign | None = None
    zeros: Literal["marks", "unmarked"] | None = None
    differences: Literal["keep", "drop"] | None = None
    similar_students: Sameness | None = None
    similar_questions: Sameness | None = None
    unidentified: Literal["leave-out"] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _empty_field_is_unset(cls, value: object) -> object:
        return None if value == "" else value
