"""Making an exam from a file or from JSON, over REST."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.errors import Invalid
from app.exams.api import ExamOut
from app.exams.models import ExamStatus
from app.exams.scales import plain_scale
from app.formats import limits
from app.formats.answers import AnswerFile, ReadOptions, read_answers
from app.formats.errors import quoted
from app.formats.items import read_items
from app.formats.records import Question
from app.points import MAX_LEVELS
from app.releases.received import is_big
from app.turns import LONG
from app.uploads import service
from app.uploads.api.forms import MULTIPART, FileIn, ItemsIn, ReadingOut
from app.uploads.following import exam_to_follow
from app.uploads.preparing import start_preparing
from app.uploads.scales import Scales, on_scales, suggest_scales, with_worths
from app.web.addresses import API_PREFIX
from app.web.context import Db, JobQueue
from app.web.fields import Id, Name, Points, Prose

router = APIRouter(tags=["uploads"])


class PreviewIn(FileIn):
    name: Name = "Exam"
    course: Id | None = None
    max_points: list[str] = Field(
        default=[],
        description="Each prompt's maximum in the LMS, in order, in place of the file's.",
    )

    def read(self) -> tuple[AnswerFile, Scales]:
        data, grades = self.contents()
        file = with_worths(read_answers(data, self.options(ReadOptions), grades), self.max_points)
        return file, suggest_scales(file, self.levels)


class NewExamIn(PreviewIn):
    name: Name = Field()


class PromptIn(BaseModel):
    name: Name = Field(description="What `items` call it.")
    text: Prose = Field(default="", description="The question's wording.")
    reference: Prose = Field(default="", description="Model answers, one a line.")
    levels: list[Points] | None = Field(
        default=None,
        max_length=MAX_LEVELS,
        description="By default 0 and 1, or what the items' marks suggest.",
    )


class JsonExamIn(ItemsIn):
    name: Name
    course: Id | None = Field(default=None, description="By default your own.")
    prompts: list[PromptIn] = Field(
        min_length=1, max_length=limits.MAX_QUESTIONS, description="Each needs at least one item."
    )

    def read(self) -> tuple[AnswerFile, Scales]:
        questions = [
            Question(one.name, one.text.strip() or one.name, one.reference.strip() or None)
            for one in self.prompts
        ]
        file = read_items(self.items, questions, self.similar_students)
        answered, scales = {answer.question for answer in file.answers}, suggest_scales(file, None)
        for position, prompt in enumerate(self.prompts):
            if position not in answered:
                raise Invalid(f"prompts.{position}: No item answers {quoted(prompt.name)}.")
            if prompt.levels is not None:
                scales[position] = plain_scale(prompt.levels)
        return file, scales


@router.post("/exams/preview")
def preview_exam(_caller: TokenHolder, form: Annotated[PreviewIn, MULTIPART]) -> ReadingOut:
    """What `POST /exams` would make of the same form. Nothing is stored."""
    file, scales = form.read()
    on_scales(file.questions, file.answers, scales)
    return ReadingOut.of(file, scales)


@router.post("/exams", status_code=201, responses={202: {"model": ExamOut}})
def create_exam(
    response: Response,
    db: Db,
    jobs: JobQueue,
    caller: TokenHolder,
    once: Once,
    form: Annotated[NewExamIn, MULTIPART],
) -> ExamOut:
    """Make an exam from a file of answers. 202 means that it is still preparing: poll `Location`.

    docs/files.md explains the options. Repeat the field for each of `questions`, `group_columns`
    and `max_points`. A doubt is a 422 with the `parameter` that settles it, and its `choices`.
    """
    options = form.options(ReadOptions)
    return _prepare(response, db, jobs, caller, _create(db, caller, once, form, options))


@router.post("/exams/json", status_code=201, responses={202: {"model": ExamOut}})
def create_exam_from_json(
    response: Response, db: Db, jobs: JobQueue, caller: TokenHolder, once: Once, sent: JsonExamIn
) -> ExamOut:
    """Make an exam from its prompts and first responses. It is answered as `POST /exams` is."""
    options = ReadOptions(similar_students=sent.similar_students)
    return _prepare(response, db, jobs, caller, _create(db, caller, once, sent, options))


def _prepare(response: Response, db: Db, jobs: JobQueue, caller: Caller, exam_id: int) -> ExamOut:
    """Apart from `_create`, so that the file's rows are let go before the wait."""
    start_preparing(db, jobs, exam_id)
    exam = exam_to_follow(db, caller, exam_id)
    if exam.status is ExamStatus.PREPARING:
        response.status_code = 202
        response.headers["Location"] = f"{API_PREFIX}/exams/{exam.id}/status"
    return ExamOut.of(db, exam)


@router.get("/exams/{exam_id}/status")
def upload_status(db: Db, caller: TokenHolder, exam_id: Id) -> ExamOut:
    """The exam, also for an admin who uploaded it to a course that they are not in."""
    return ExamOut.of(db, exam_to_follow(db, caller, exam_id))


class _Created(BaseModel):
    id: int


def _create(
    db: Db, caller: Caller, once: Once, form: NewExamIn | JsonExamIn, options: ReadOptions
) -> int:
    course_id = service.course_to_upload_to(db, caller, form.course)
    with LONG.turn(db, needed=isinstance(form, FileIn) and is_big(form.file.size)):
        draft = service.Draft.of(*form.read())

    def create() -> _Created:
        upload = service.new_upload(db, caller, course_id, form.name, options)
        upload.scores_are_random = form.scores_are_random
        return _Created(id=service.create_exam(db, upload, draft).id)

    return once.run(_Created, create).id
