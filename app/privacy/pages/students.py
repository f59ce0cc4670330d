"""The page from which a student's data is exported or erased."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.exams.service import student_for
from app.formats.errors import listed
from app.privacy import erasure
from app.privacy.api.students import StudentExport
from app.privacy.export import export
from app.web.context import AppSettings, Db
from app.web.fields import Id
from app.web.pages import attachment, page_router, redirect, render

router = page_router()


@router.get("/students/{student_id}/data")
def data_page(request: Request, db: Db, caller: SignedIn, student_id: Id) -> Response:
    exam, student = student_for(db, caller, student_id, Can.HANDLE_DATA)
    return render(
        request,
        "privacy/student.html",
        exam=exam,
        student=student,
        ahead=erasure.consequences(db, exam, student),
        elsewhere=erasure.namesakes(db, caller, student),
    )


@router.get("/students/{student_id}/data.json")
def download_data(db: Db, caller: SignedIn, student_id: Id) -> Response:
    data = StudentExport.of_data(export(db, caller, student_id))
    headers = attachment(f"{data.exam_name[:80]}, {data.student[:80]}.json")
    return Response(data.model_dump_json(indent=2), headers=headers, media_type="application/json")


@router.post("/students/{student_id}/erase")
def erase_student(
    request: Request,
    db: Db,
    settings: AppSettings,
    caller: SignedIn,
    student_id: Id,
    end_freeze: Annotated[bool, Form()] = False,
) -> Response:
    _, student = student_for(db, caller, student_id, Can.HANDLE_DATA)
    elsewhere = erasure.namesakes(db, caller, student)
    exam = erasure.erase(db, settings, caller, student_id, end_freeze=end_freeze)
    notice = f"The student was erased from “{exam.name[:80]}”."
    warning = ""
    if elsewhere:
        names = listed([its.name for its, _ in elsewhere], 4)
        warning = (
            f"A student with the same id is still in {names}. "
            "That may be someone else, so nothing was erased there."
        )
    return redirect(request, f"/exams/{exam.id}", notice, warning)
