"""Late and corrected responses over REST, as a file or as JSON."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.errors import Conflict
from app.exams import models
from app.exams.models import Exam, ExamStatus, Student
from app.exams.service import exam_for, prompts_of
from app.formats.answers import Question, ReadOptions
from app.formats.items import read_items
from app.releases.received import is_big
from app.turns import LONG
from app.uploads import merging
from app.uploads.api.forms import MULTIPART, FileIn, ItemsIn, ReadingOut
from app.uploads.late import Incoming, LateOptions, parse_late, read_late
from app.uploads.merge_plan import Plan, plan_merge
from app.uploads.scales import Scales, on_scales, suggest_scales
from app.uploads.targets import NEW, to_prompt
from app.web.context import Db, JobQueue
from app.web.fields import Id

router = APIRouter(tags=["uploads"])


MAX_LISTED = 1_000

Digest = Annotated[
    str | None, Field(description="A preview's `digest`: refuse to do anything but what it said.")
]


class LateFileIn(FileIn, LateOptions):
    digest: Digest = None


class ResponsesIn(ItemsIn):
    digest: Digest = None


class ChangeOut(BaseModel):
    student: str
    prompt: str
    replaces: Id
    old_text: str | None
    text: str | None
    had_hand_mark: bool


class MergeOut(BaseModel):
    new_students: int
    updated_students: int
    new_prompts: list[str]
    added: int
    changed: int
    unchanged: int
    changes: list[ChangeOut] = Field(description=f"The first {MAX_LISTED:,} of `changed`.")
    hand_marks_lost: int = Field(description="Changed responses that had a hand-given mark.")
    grades: int = Field(description="Existing grades that are taken.")
    grades_refused: int = Field(description="They differ from a hand-given mark, which stays.")
    grades_held: int = Field(description="Kept, and applied when the open audit ends.")
    without_outside_points: int = Field(
        description="New students who lack the points from elsewhere that others have."
    )
    digest: str
    file: ReadingOut | None
    ids: list[Id] | None = Field(
        default=None,
        description="For each of the `items` sent, the id of its response, which is new unless the "
        "item is unchanged. Null for a file or a preview.",
    )

    @classmethod
    def of(cls, plan: Plan, file: ReadingOut | None) -> "MergeOut":
        incoming = plan.incoming
        return cls(
            new_students=len(plan.enrolment.new_students),
            updated_students=len(plan.enrolment.updates),
            new_prompts=[incoming.questions[position].name for position in plan.new_questions],
            added=len(plan.added),
            changed=len(plan.changed),
            unchanged=plan.unchanged,
            changes=[
                ChangeOut(
                    student=incoming.students[answer.student].key,
                    prompt=plan.prompts[answer.question].name,
                    replaces=old.id,
                    old_text=old.text,
                    text=answer.text,
                    had_hand_mark=old.by_hand is not None,
                )
                for answer, old in plan.changed[:MAX_LISTED]
            ],
            hand_marks_lost=plan.hand_marks_lost,
            grades=plan.grades,
            grades_refused=plan.grades_refused,
            grades_held=plan.grades_held,
            without_outside_points=plan.enrolment.without_outside_points,
            digest=plan.digest,
            file=file,
        )


Arrival = tuple[Incoming, Scales, ReadingOut | None]


@router.post("/exams/{exam_id}/uploads/preview")
def preview_upload(
    db: Db, caller: TokenHolder, exam_id: Id, form: Annotated[LateFileIn, MULTIPART]
) -> MergeOut:
    """What merging a late or corrected file would do. Nothing is stored."""
    exam = exam_for(db, caller, exam_id, Can.UPLOAD)
    incoming, _, file = _from_file(db, exam, form)
    return MergeOut.of(plan_merge(db, exam, incoming), file)


@router.post("/exams/{exam_id}/uploads", responses={202: {"model": MergeOut}})
def merge_upload(
    response: Response,
    db: Db,
    jobs: JobQueue,
    caller: TokenHolder,
    once: Once,
    exam_id: Id,
    form: Annotated[LateFileIn, MULTIPART],
) -> MergeOut:
    """Merge a late or corrected file. 202 means that the exam is preparing for a while.

    It takes the options of `POST /exams`, and `levels` is for new questions. Its own doubts are
    `similar_students` and `question_map`. With a preview's `digest`, it gives 409 in place of a
    merge that differs from that.
    """
    return _merge(response, db, jobs, caller, once, exam_id, form, _from_file)


@router.post("/exams/{exam_id}/responses/preview")
def preview_responses(db: Db, caller: TokenHolder, exam_id: Id, sent: ResponsesIn) -> MergeOut:
    """What adding or correcting these responses would do. Nothing is stored."""
    exam = exam_for(db, caller, exam_id, Can.UPLOAD)
    return MergeOut.of(plan_merge(db, exam, _from_items(db, exam, sent)[0]), None)


@router.post("/exams/{exam_id}/responses", responses={202: {"model": MergeOut}})
def add_responses(
    response: Response,
    db: Db,
    jobs: JobQueue,
    caller: TokenHolder,
    once: Once,
    exam_id: Id,
    sent: ResponsesIn,
) -> MergeOut:
    """Add or correct responses, all or none. 202 means that the exam is preparing for a while."""
    return _merge(response, db, jobs, caller, once, exam_id, sent, _from_items)


Sent = TypeVar("Sent", LateFileIn, ResponsesIn)


def _merge(
    response: Response,
    db: Db,
    jobs: JobQueue,
    caller: Caller,
    once: Once,
    exam_id: int,
    sent: Sent,
    read: Callable[[Db, Exam, Sent], Arrival],
) -> MergeOut:
    # Not yet `ready`: a repeated call gets its reply even while the first one's job runs.
    exam = exam_for(db, caller, exam_id, Can.UPLOAD, ready=False)
    merging.finish_merges(db, exam_id)
    with LONG.turn(db, needed=isinstance(sent, FileIn) and is_big(sent.file.size)):
        incoming, scales, file = read(db, exam, sent)
    merge = merging.Merge(db, caller, exam_id, incoming, scales)

    def begin() -> MergeOut:
        plan = merge.plan()
        reply = MergeOut.of(plan, file)
        if sent.digest not in (None, reply.digest):
            raise Conflict("The exam or the responses have changed since that preview.")
        merge.begin(at_random=sent.scores_are_random, at_once=file is None)
        reply.ids = None if file else _ids_of(db, exam, plan)
        return reply

    reply = once.run(MergeOut, begin)
    merge.carry_on(jobs)
    if exam_for(db, caller, exam_id, ready=False).status is ExamStatus.PREPARING:
        response.status_code = 202
    return reply


def _from_file(db: Db, exam: Exam, form: LateFileIn) -> Arrival:
    options = form.options(LateOptions).model_copy(update={"levels": None})
    file, incoming = read_late(db, exam, parse_late(db, exam, *form.contents(), options), options)
    scales = suggest_scales(file, form.levels)
    new = {position: scales[position] for position in scales if incoming.targets[position] == NEW}
    on_scales(file.questions, file.answers, new)
    return incoming, new, ReadingOut.of(file, new)


def _from_items(db: Db, exam: Exam, sent: ResponsesIn) -> Arrival:
    prompts = prompts_of(db, exam)
    questions = [Question(prompt.name, prompt.wording) for prompt in prompts]
    file = read_items(sent.items, questions, sent.similar_students)
    targets = [to_prompt(prompt.id) for prompt in prompts]
    options = ReadOptions(similar_students=sent.similar_students)
    return Incoming(file.students, questions, file.answers, targets, options), {}, None


def _ids_of(db: Db, exam: Exam, plan: Plan) -> list[int]:
    """After the merge: the response that stands for each of its answers."""
    people, answers = plan.incoming.students, plan.incoming.answers
    named = select(Student.key, Student.id).filter_by(exam_id=exam.id)
    by_key = dict(db.execute(named.where(Student.key.in_([one.key for one in people]))).all())
    students = [
        known or by_key[one.key] for known, one in zip(plan.enrolment.ids, people, strict=True)
    ]
    rows = select(models.Response.student_id, models.Response.prompt_id, models.Response.id)
    rows = rows.filter_by(replaced_at=None).where(models.Response.student_id.in_(students))
    ids = {(student, prompt): one for student, prompt, one in db.execute(rows)}
    return [ids[students[one.student], plan.prompts[one.question].id] for one in answers]
