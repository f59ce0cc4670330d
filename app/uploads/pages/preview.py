"""Checking how an uploaded file was read, changing that, and saving it."""

from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Form, Request, Response

from app.accounts.access import Caller, role_in
from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import patiently, writing
from app.errors import Conflict, Invalid
from app.exams.scales import listed
from app.exams.service import exam_for
from app.formats.answers import AnswerFile, ReadOptions
from app.formats.errors import Ambiguous, FileRefused
from app.uploads import controls, merging, service
from app.uploads.late import LateOptions, read_late
from app.uploads.merge_plan import Plan, plan_merge
from app.uploads.models import Upload
from app.uploads.preparing import start_preparing
from app.uploads.preview import summarise, worked_sum
from app.uploads.scales import parse_scale, shown_worth, suggest_scales, with_worths
from app.web.context import Db, JobQueue
from app.web.fields import Id, Name
from app.web.pages import page_router, redirect, render

router = page_router()


class Read(NamedTuple):
    file: AnswerFile
    options: ReadOptions
    plan: Plan | None

    @property
    def needing_scales(self) -> list[int]:
        if self.plan:
            return self.plan.new_questions
        return [place for place, question in enumerate(self.file.questions) if question.taken]


def _read(db: Db, caller: Caller, upload: Upload) -> Read:
    if upload.target_id is None:
        return Read(service.file_of(db, upload), ReadOptions.model_validate(upload.options), None)
    exam = exam_for(db, caller, upload.target_id, Can.UPLOAD)
    late = LateOptions.model_validate(upload.options)
    file, incoming = read_late(db, exam, service.parsed_of(upload), late)
    return Read(file, incoming.options, plan_merge(db, exam, incoming))


async def _text_fields(request: Request) -> dict[str, list[str]]:
    form = await request.form()
    return {name: [v for v in form.getlist(name) if isinstance(v, str)] for name in form}


@router.get("/uploads/{upload_id:int}")
def preview(request: Request, db: Db, caller: SignedIn, upload_id: Id) -> Response:
    upload = service.upload_for(db, caller, upload_id)
    shared: dict[str, Any] = {"upload": upload, "made": controls.choices_made(upload.options)}
    try:
        file, options, plan = read = _read(db, caller, upload)
    except FileRefused as fault:
        doubt = fault if isinstance(fault, Ambiguous) else None
        several = doubt is not None and doubt.parameter in controls.LISTS
        return render(
            request, "uploads/question.html", fault=fault, doubt=doubt, several=several, **shared
        )
    suggested = suggest_scales(file, None)
    typed = {
        place: upload.scales.get(file.questions[place].name) or listed(suggested[place])
        for place in read.needing_scales
    }
    scales = {place: parse_scale(text) for place, text in typed.items()}
    worths = {
        place: upload.worths.get(file.questions[place].name) or shown_worth(file.questions[place])
        for place in (typed if file.from_lms and not plan else ())
    }
    return render(
        request,
        "uploads/merge.html" if plan else "uploads/preview.html",
        file=file,
        options=options,
        plan=plan,
        exam=plan and exam_for(db, caller, upload.target_id),
        controls=controls.controls_for(file, options),
        summaries=summarise(file),
        scales=typed,
        levels=scales,
        worths=worths,
        worked=worked_sum(with_worths(file, [*worths.values()]), scales) if worths else None,
        **shared,
    )


@router.post("/uploads/{upload_id}/options")
def choose(
    request: Request,
    db: Db,
    caller: SignedIn,
    upload_id: Id,
    parameter: Annotated[str, Form()],
    value: Annotated[list[str] | None, Form()] = None,
) -> Response:
    """Answers a question about the file. Without a value, takes an earlier answer back."""
    changes = {parameter: value if value is None or parameter in controls.LISTS else value[0]}
    reread = service.read_again(db, service.upload_for(db, caller, upload_id), changes)
    with writing(db):
        service.change_options(service.upload_for(db, caller, upload_id), changes, reread)
    return redirect(request, f"/uploads/{upload_id}")


@router.post("/uploads/{upload_id}/save")
def save(
    request: Request,
    db: Db,
    jobs: JobQueue,
    caller: SignedIn,
    upload_id: Id,
    version: Annotated[int, Form()],
    sent: Annotated[dict[str, list[str]], Depends(_text_fields)],
    name: Annotated[Name | None, Form()] = None,
    scores_are_random: Annotated[bool, Form()] = False,
    digest: Annotated[str, Form()] = "",
) -> Response:
    """Saves only what the preview showed. If a choice was changed, shows the preview again."""
    read = _read(db, caller, shown := service.upload_for(db, caller, upload_id, version))
    file, places = read.file, read.needing_scales
    changes = controls.changes_in(file, read.options, sent)
    if len(sent.get("scale", [])) != len(places):
        raise Conflict("The questions have changed. Reload to see the preview as it is now.")
    typed = dict(zip(places, sent.get("scale", []), strict=True))
    scales = {place: parse_scale(text) for place, text in typed.items() if text.strip()}
    worths = sent.get("worth", [])
    file, is_update = with_worths(file, worths), bool(changes) or "update" in sent
    if len(scales) < len(places) and not is_update:
        raise Invalid("Each question that is marked here needs its points.")

    def named() -> Upload:
        upload = service.upload_for(db, caller, upload_id, version)
        upload.name, upload.scores_are_random = name or upload.name, scores_are_random
        return upload

    if is_update:
        suggested, names = suggest_scales(file, None), [file.questions[at].name for at in places]
        reread = service.read_again(db, shown, changes)
        with writing(db):
            upload = named()
            upload.scales = upload.scales | {
                title: typed[place].strip()
                for place, title in zip(places, names, strict=True)
                if typed[place] != listed(suggested[place]) or title in upload.scales
            }
            upload.worths = upload.worths | dict(zip(names, worths, strict=False))
            service.change_options(upload, changes, reread)
        notice = "The preview now follows your choices. Nothing is saved yet."
        return redirect(request, f"/uploads/{upload_id}", notice)
    if read.plan and (exam_id := shown.target_id):
        merge = merging.Merge(db, caller, exam_id, read.plan.incoming, scales)

        def begin() -> None:
            db.delete(named())
            if merge.plan().digest != digest:
                raise Conflict("The exam has changed since this preview. Reload to see it again.")
            merge.begin(at_random=scores_are_random)

        patiently(db, begin)
        merge.carry_on(jobs)
        return redirect(request, f"/exams/{exam_id}", "The file was merged into the exam.")
    draft = service.Draft.of(file, scales)
    with writing(db):
        exam = service.create_exam(db, named(), draft)
    start_preparing(db, jobs, exam.id)
    if role_in(db, caller, exam.course_id) is None:
        return redirect(request, f"/exams/{exam.id}/status")
    return redirect(request, f"/exams/{exam.id}/set-up")


@router.post("/uploads/{upload_id}/discard")
def discard(request: Request, db: Db, caller: SignedIn, upload_id: Id) -> Response:
    with writing(db):
        upload = service.upload_for(db, caller, upload_id)
        db.delete(upload)
    service.hold(upload, None)
    home = f"/exams/{upload.target_id}" if upload.target_id else "/"
    return redirect(request, home, "The file was discarded.")
