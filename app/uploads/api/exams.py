"""Making an exam from a file, over REST."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.exams.api import ExamOut
from app.exams.models import ExamStatus
from app.formats.answers import AnswerFile, ReadOptions, read_answers
from app.uploads import service
from app.uploads.api.forms import MULTIPART, FileIn, ReadingOut
from app.uploads.following import exam_to_follow
from app.uploads.preparing import start_preparing
from app.uploads.scales import Scales, on_scales, suggest_scales, with_worths
from app.web.addresses import API_PREFIX
from app.web.context import Db, JobQueue
from app.web.fields import Id, Name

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
    """Make an exam from a file of answers. 202 means that it is still preparing."""
    exam_id = _create(db, caller, once, form)
    # Apart, so that the file's rows are let go before the wait.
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


def _create(db: Db, caller: Caller, once: Once, form: NewExamIn) -> int:
    course_id = service.course_to_upload_to(db, caller, form.course)
    draft, options = service.Draft.of(*form.read()), form.options(ReadOptions)

    def create() -> ExamOut:
        upload = service.new_upload(db, caller, course_id, form.name, options)
        upload.scores_are_random = form.scores_are_random
        return ExamOut.of(db, service.create_exam(db, upload, draft))

    return once.run(ExamOut, create).id
