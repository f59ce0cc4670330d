"""From an uploaded file to an exam that is being prepared."""

import zlib
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, require_may_upload
from app.accounts.models import User
from app.caching import keep, recall
from app.db import is_writing, stop_reading
from app.errors import Conflict, Invalid, NotFound
from app.exams.models import Exam
from app.exams.overall import OverallRule, Quiz
from app.formats.answers import AnswerFile, Parsed, ReadOptions, answers_in, parse
from app.formats.decoding import CODE_PAGES
from app.record.models import Action
from app.record.service import note
from app.tables import random_stamp
from app.uploads import storing, targets
from app.uploads.late import LateOptions
from app.uploads.models import Origin, Upload, UploadPart
from app.uploads.rows import new_prompt
from app.uploads.scales import Scales, on_scales
from app.uploads.worths import with_questions

_PARSED = TypeAdapter(Parsed)
_OF_THE_WHOLE_FILE = ("layout", "sheet", "code_page")


def course_to_upload_to(db: Session, caller: Caller, course_id: int | None) -> int:
    course_id = course_id or caller.own_course_id
    require_may_upload(db, caller, course_id)
    stop_reading(db)
    return course_id


def new_upload(
    db: Session, caller: Caller, course_id: int | None, name: str, options: ReadOptions
) -> Upload:
    upload = Upload(
        user_id=caller.id,
        course_id=course_to_upload_to(db, caller, course_id),
        name=name,
        options=options.model_dump(mode="json", exclude_none=True),
    )
    db.add(upload)
    db.flush()
    return upload


class Received(NamedTuple):
    """What an `Upload` keeps of its files during the preview."""

    rows: bytes
    data: bytes
    grades_data: bytes

    @classmethod
    def of(cls, parsed: Parsed, data: bytes, grades: bytes) -> "Received":
        rows = zlib.compress(_PARSED.dump_json(parsed), level=1)
        has_language = parsed.tables[0].encoding in CODE_PAGES
        return cls(rows, data, grades) if has_language else cls(rows, b"", b"")

    def keep_in(self, upload: Upload) -> None:
        upload.rows, upload.data, upload.grades_data = self


def parsed_of(upload: Upload) -> Parsed:
    if not upload.rows:
        # Format 0001 kept only the file.
        return parse(upload.data, code_page=upload.options.get("code_page"))
    return _PARSED.validate_json(zlib.decompress(upload.rows))


class _Held(NamedTuple):
    file: AnswerFile | None

    @property
    def nbytes(self) -> int:
        return sum(300 + len(one.text or "") for one in self.file.answers) if self.file else 0


def file_of(db: Session, upload: Upload) -> AnswerFile:
    """A new exam's file, as its options read it. Showing it and saving it share one reading."""
    held = recall(("upload", upload.ref), upload.version)
    if isinstance(held, _Held) and held.file:
        return held.file
    parsed = parsed_of(upload)
    stop_reading(db)
    file = answers_in(parsed, ReadOptions.model_validate(upload.options))
    hold(upload, file)
    return file


def hold(upload: Upload, file: AnswerFile | None) -> None:
    """Keep it in memory for the next request, or with None let it go."""
    keep(("upload", upload.ref), upload.version, _Held(file))


def upload_for(db: Session, caller: Caller, upload_id: int, version: int | None = None) -> Upload:
    """One of the caller's own uploads that is still in preview, and at `version` if given."""
    mine = select(Upload).where(
        Upload.id == upload_id, Upload.user_id == caller.id, Upload.exam_id.is_(None)
    )
    if is_writing(db):
        mine = mine.with_for_update()
    upload = db.scalar(mine.execution_options(populate_existing=True))
    if upload is None:
        raise NotFound("unsaved upload")
    require_may_upload(db, caller, upload.course_id)
    if version not in (None, upload.version):
        raise Conflict("The preview was changed in another tab. Reload to see it as it is now.")
    return upload


def _changed(upload: Upload, changes: dict[str, Any]) -> ReadOptions:
    """None takes a choice back."""
    chosen = {**upload.options, **changes}
    if changes.keys() & {"layout", "code_page"}:
        # Columns and questions mean something else, or are spelt otherwise, from now on.
        chosen = {name: chosen[name] for name in _OF_THE_WHOLE_FILE if name in chosen}
    try:
        return (LateOptions if upload.target_id else ReadOptions).model_validate(chosen)
    except ValidationError as error:
        raise Invalid("That is not one of the choices.") from error


def read_again(db: Session, upload: Upload, changes: dict[str, Any]) -> Received | None:
    """If the changes are to its language. Call before `writing`, for `change_options`."""
    if "code_page" not in changes or not upload.data:
        return None
    files, code_page = (upload.data, upload.grades_data), _changed(upload, changes).code_page
    stop_reading(db)
    return Received.of(parse(*files, code_page), *files)


def change_options(upload: Upload, changes: dict[str, Any], reread: Received | None) -> None:
    upload.options = _changed(upload, changes).model_dump(mode="json", exclude_none=True)
    upload.version = random_stamp()
    if reread:
        reread.keep_in(upload)


class Draft(NamedTuple):
    """A new exam, made ready outside any transaction."""

    file: AnswerFile
    scales: Scales
    parts: list[storing.Part]

    @classmethod
    def of(cls, file: AnswerFile, scales: Scales) -> "Draft":
        file = replace(file, answers=on_scales(file.questions, file.answers, scales))
        return cls(file, scales, storing.parts_of(file))


def create_exam(db: Session, upload: Upload, draft: Draft) -> Exam:
    """The exam and its prompts. Once this is committed, start the `preparing` job."""
    file = draft.file
    exam = Exam(course_id=upload.course_id, name=upload.name, status_note="Waiting to start")
    db.add(exam)
    db.flush()
    became: dict[str, str] = {}
    prompts = {
        position: new_prompt(exam.id, question, draft.scales[position])
        for position, question in enumerate(file.questions)
        if question.taken
    }
    db.add_all(prompts.values())
    db.flush()
    for position, question in enumerate(file.questions):
        target = targets.left_out_as(question.name)
        if prompt := prompts.get(position):
            target = targets.to_prompt(prompt.id)
        became[targets.identity(question)] = target
    taken = {prompt.id: file.questions[position] for position, prompt in prompts.items()}
    quiz = with_questions(Quiz(maximum=file.quiz_max, out_of=file.out_of), taken)
    exam.rule = OverallRule(quiz=quiz).model_dump(mode="json", exclude_defaults=True)
    # A few late rows are too few to tell a code page by, or free text from choices.
    told = {"code_page": file.encoding} if file.encoding in CODE_PAGES else {}
    essays = [targets.identity(one) for one in file.questions if one.free_text and not one.taken]
    db.add(Origin(exam_id=exam.id, options=upload.options | told, targets=became, essays=essays))
    db.add_all(UploadPart(upload_id=upload.id, count=size, rows=rows) for size, rows in draft.parts)
    Received(b"", b"", b"").keep_in(upload)
    hold(upload, None)
    upload.exam_id = exam.id
    detail = f"“{exam.name}” (students: {len(file.people):,}; answers: {len(file.answers):,})"
    uploader = db.get_one(User, upload.user_id)
    note(db, uploader, Action.UPLOADED, detail, course_id=exam.course_id, exam_id=exam.id)
    db.flush()
    return exam
