"""Readings, and the language model that makes some of them, over REST."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import patiently, writing
from app.exams.service import exam_for, prompt_for
from app.marks.models import ReaderKind
from app.marks.reading import prompt_marks_for
from app.readers import consent, language_model
from app.readers.readings import MOST_ITEMS, Said, replace_uploaded, standings
from app.readers.workload import Status, status_of
from app.web.context import AppSettings, Db, JobQueue
from app.web.fields import Id, Listing, Name, Points

router = APIRouter(tags=["readers"])


class ReadingIn(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    student: str = Field(max_length=1_000, description="The school's own id.")
    attempt: int | None = Field(default=None, ge=1, description="Where a student has several.")
    points: Points
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    items: Annotated[list[Name], Field(max_length=MOST_ITEMS)] | None = Field(
        default=None,
        description="The rubric items that are met: ids, or any names without a rubric.",
    )


class ReadingsIn(BaseModel):
    reader: Name
    items: list[ReadingIn]


class ReadingsOut(BaseModel):
    reader: str
    stored: int = Field(description="Readings of blank answers are left out.")


class StandingOut(BaseModel):
    reader: str
    kind: ReaderKind
    read: int = Field(description="Different answers.")
    compared: int = Field(description="Of those, the ones graded without a proposal in view.")
    agreement: float | None = Field(description="The share of those with the same points.")


class SaidOut(BaseModel):
    reader: str
    kind: ReaderKind
    points: Points | None
    confidence: float | None
    merit: float | None = Field(description="Log odds, from a reader that only ranks answers.")
    items: list[str] | None
    quotes: list[str]
    example: bool = Field(description="The answer was shown to the reader with its grade.")
    problem: str | None

    @classmethod
    def of(cls, said: Said) -> "SaidOut":
        return cls(
            reader=said.reader.name,
            kind=said.reader.kind,
            points=said.level.points if said.level else None,
            confidence=said.reading.confidence,
            merit=said.reading.merit,
            items=said.ticks,
            quotes=said.words,
            example=said.reading.is_example,
            problem=said.reading.problem or None,
        )


class ReaderChange(BaseModel):
    enabled: bool
    server: str | None = Field(default=None, description="As shown. Refused if it has changed.")


class ReaderOut(BaseModel):
    enabled: bool
    server: str | None = Field(description="Where answers go. Null until an admin names one.")
    read: int = Field(description="Different answers, like `total` and `unread`.")
    total: int
    unread: int = Field(description="Those that got no usable reply.")
    reading: bool = Field(description="Poll until this is false.")
    estimated_tokens: int = Field(description="To read what is left.")
    outdated: list[Id] = Field(description="Prompts whose rubric or model has changed since.")
    problem: str | None
    paused_until: datetime | None

    @classmethod
    def of(cls, status: Status) -> "ReaderOut":
        return cls(
            enabled=status.enabled,
            server=consent.described(status.server) if status.server else None,
            read=status.read,
            total=status.total,
            unread=status.problems.total(),
            reading=status.is_reading,
            estimated_tokens=status.tokens,
            outdated=[prompt.id for prompt in status.outdated],
            problem=status.problem or None,
            paused_until=status.paused_until,
        )


@router.put("/prompts/{prompt_id}/readings")
def put_readings(db: Db, caller: TokenHolder, prompt_id: Id, body: ReadingsIn) -> ReadingsOut:
    """Replace one reader's readings. They are evidence for the model, and never marks.

    Points must be on the scale, and of twins' readings the first counts. An empty list removes the
    reader. A prompt takes five readers.
    """

    def store() -> int:
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        return replace_uploaded(db, exam, prompt, body.reader, body.items)

    return ReadingsOut(reader=body.reader, stored=patiently(db, store))


@router.get("/prompts/{prompt_id}/readings")
def get_readings(db: Db, caller: TokenHolder, prompt_id: Id) -> Listing[StandingOut]:
    """Each reader, and how often it agrees with the grades."""
    exam, prompt = prompt_for(db, caller, prompt_id)
    return Listing(
        items=[
            StandingOut(
                reader=one.reader.name,
                kind=one.reader.kind,
                read=one.read,
                compared=one.agreement.compared,
                agreement=one.agreement.share,
            )
            for one in standings(db, *prompt_marks_for(db, caller, exam, [prompt]))
        ]
    )


@router.get("/exams/{exam_id}/reader")
def get_reader(db: Db, caller: TokenHolder, settings: AppSettings, exam_id: Id) -> ReaderOut:
    """Whether the language model may read the answers, and how far it has come."""
    return ReaderOut.of(status_of(db, settings, exam_for(db, caller, exam_id)))


@router.put("/exams/{exam_id}/reader")
def set_reader(
    db: Db,
    caller: TokenHolder,
    settings: AppSettings,
    jobs: JobQueue,
    exam_id: Id,
    body: ReaderChange,
) -> ReaderOut:
    """Agree to send the answers to the language model, or stop sending.

    It reads whatever is unread or outdated: poll until `reading` is false. Stopping keeps the
    readings.
    """
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.HANDLE_DATA)
        if body.enabled:
            language_model.enable(db, settings, exam, body.server)
        else:
            consent.withdraw(db, exam)
    if body.enabled:
        jobs.start(language_model.READ, exam_id)
    return ReaderOut.of(status_of(db, settings, exam))


@router.delete("/exams/{exam_id}/reader", status_code=204)
def forget_reader(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Stop sending, and remove what the language model has read."""
    with writing(db):
        language_model.forget(db, exam_for(db, caller, exam_id, Can.HANDLE_DATA))
