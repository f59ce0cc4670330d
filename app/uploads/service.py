"""From an uploaded file to an exam that is being prepared."""

from typing import Any

from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, require_may_upload
from app.accounts.models import User
from app.db import is_writing, stop_reading
from app.errors import Conflict, Invalid, NotFound
from app.exams.models import Exam
from app.formats.answers import AnswerFile, ReadOptions
from app.formats.delimited import CODE_PAGES, WESTERN
from app.record.models import Action
from app.record.service import note
from app.tables import random_stamp
from app.uploads import targets
from app.uploads.late import LateOptions
from app.uploads.models import Origin, Upload
from app.uploads.rows import new_prompt
from app.uploads.scales import Scales, check_marks_fit


def course_to_upload_to(db: Session, caller: Caller, course_id: int | None) -> int:
    course_id = course_id or caller.own_course_id
    require_may_upload(db, caller, course_id)
    stop_reading(db)
    return course_id


def keep_upload(
    db: Session, caller: Caller, course_id: int | None, name: str, data: bytes, options: ReadOptions
) -> Upload:
    upload = Upload(
        user_id=caller.id,
        course_id=course_to_upload_to(db, caller, course_id),
        name=name,
        data=data,
        options=options.model_dump(mode="json", exclude_none=True),
    )
    db.add(upload)
    db.flush()
    return upload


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


def change_options(upload: Upload, changes: dict[str, Any]) -> None:
    """None takes a choice back."""
    chosen = {**upload.options, **changes}
    if "layout" in changes:
        # Columns and questions mean something else in another layout.
        chosen = {name: chosen[name] for name in ("layout", "sheet", "code_page") if name in chosen}
    try:
        options = (LateOptions if upload.target_id else ReadOptions).model_validate(chosen)
    except ValidationError as error:
        raise Invalid("That is not one of the choices.") from error
    upload.options = options.model_dump(mode="json", exclude_none=True)
    upload.version = random_stamp()


def respell_choices(upload: Upload, old: str, new: str) -> None:
    """Keeps what was chosen for columns and questions, whose names another code page changes."""

    def respelt(name: str) -> str:
        return name.encode(old, "replace").decode(new, "replace")

    upload.scales = {respelt(name): typed for name, typed in upload.scales.items()}
    upload.options = {
        parameter: respelt(value) if isinstance(value, str) else [*map(respelt, value)]
        for parameter, value in upload.options.items()
    }


def create_exam(db: Session, upload: Upload, file: AnswerFile, scales: Scales) -> Exam:
    """The exam and its prompts. Once this is committed, start the `preparing` job."""
    check_marks_fit(file.questions, file.answers, scales)
    exam = Exam(course_id=upload.course_id, name=upload.name, status_note="Waiting to start")
    db.add(exam)
    db.flush()
    became = {}
    for position, question in enumerate(file.questions):
        target = targets.left_out_as(question.name)
        if question.taken:
            db.add(prompt := new_prompt(exam.id, question, scales[position]))
            db.flush()
            target = targets.to_prompt(prompt.id)
        became[targets.identity(question)] = target
    # A few late rows are too few to tell a code page by.
    told = {"code_page": file.encoding} if file.encoding in CODE_PAGES.keys() - {WESTERN} else {}
    db.add(Origin(exam_id=exam.id, options=upload.options | told, targets=became))
    upload.exam_id = exam.id
    detail = f"“{exam.name}” (students: {len(file.students):,}; answers: {len(file.answers):,})"
    uploader = db.get_one(User, upload.user_id)
    note(db, uploader, Action.UPLOADED, detail, course_id=exam.course_id, exam_id=exam.id)
    db.flush()
    return exam
