"""Carries out a merge, in one transaction. It needs `writing`, and a plan made within it."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, ExamStatus, Prompt, Response, Student
from app.exams.service import prompts_of
from app.grading.freezing import finish_if_graded
from app.grading.imports import apply_held_grades, hold_grades
from app.jobs import Jobs
from app.marks.hand_marks import hand_marks
from app.marks.machine import keep_machine_marks
from app.marks.models import Offer
from app.marks.samples import open_sample
from app.record.models import Action
from app.record.service import note
from app.tables import now, random_stamp
from app.uploads import preparing
from app.uploads.merge_plan import Plan, Stored
from app.uploads.models import Origin
from app.uploads.rows import Row, insert_rows, new_prompt, response_row
from app.uploads.scales import Scales, check_marks_fit
from app.uploads.targets import NEW, identity, to_prompt

MOST_TEXTS_UNANNOUNCED = 200
"""More new texts than this take so long to embed that the exam shows its progress bar meanwhile."""


def merge(
    db: Session, caller: Caller, exam: Exam, plan: Plan, scales: Scales, *, at_random: bool = False
) -> None:
    """`scales` has the new questions'. Once this is committed, call `start_embedding`."""
    scales = {position: scales[position] for position in plan.new_questions}
    check_marks_fit(plan.incoming.questions, plan.incoming.answers, scales)
    prompts = {**plan.prompts, **_add_prompts(db, exam, plan, scales)}
    _remember_targets(db, exam, plan, prompts)
    arriving = plan.arriving
    reworded = {answer.question for answer in arriving}
    before = {position: hand_marks(db, prompts[position]) for position in reworded}

    student_ids = _save_students(db, exam, plan)
    _retire(db, exam, [change.old.id for change in plan.changed])
    rows = [
        response_row(a, prompts[a.question].id, student_ids[a.student]) | _notes(plan.kept_for(a))
        for a in arriving
    ]
    saved = [*zip(arriving, insert_rows(db, Response, rows), strict=True)]
    saved += [(change.answer, change.old.id) for change in plan.graded]
    for position in reworded:
        prompts[position].touch(pool=True)
        keep_machine_marks(db, prompts[position], before[position])

    given = [(prompts[a.question], one, a.score) for a, one in saved if a.score is not None]
    hold_grades(db, exam, given, user_id=caller.id, action=random_stamp(), at_random=at_random)
    apply_held_grades(db, exam)

    counts = f"new answers: {len(plan.added):,}; replaced: {len(plan.changed):,}"
    detail = f"a later file ({counts}; grades: {len(given):,})"
    note(db, caller, Action.UPLOADED, detail, course_id=exam.course_id, exam_id=exam.id)
    if sample := open_sample(db, exam):
        finish_if_graded(db, caller, exam, sample)
    texts = {(a.question, a.text) for a in arriving if a.text and prompts[a.question].encoder}
    if len(texts) > MOST_TEXTS_UNANNOUNCED:
        exam.status, exam.progress = ExamStatus.PREPARING, 0.0
        exam.status_note = "Reading the new answers"


def _notes(earlier: Stored | None) -> Row:
    return {"comment": earlier and earlier.comment, "flag": earlier and earlier.flag}


def start_embedding(db: Session, jobs: Jobs, exam_id: int) -> None:
    embedded = select(Prompt.id).where(Prompt.exam_id == exam_id, Prompt.encoder.is_not(None))
    if newest := db.scalar(select(func.max(Response.id)).where(Response.prompt_id.in_(embedded))):
        jobs.start(preparing.EMBED_LATE, newest)
        preparing.wait_a_moment(db, exam_id)


def _add_prompts(db: Session, exam: Exam, plan: Plan, scales: Scales) -> dict[int, Prompt]:
    encoder, added = prompts_of(db, exam)[0].encoder, {}
    for position, scale in scales.items():
        added[position] = new_prompt(exam.id, plan.incoming.questions[position], scale)
        added[position].encoder = encoder
        db.add(added[position])
        db.flush()
    return added


def _remember_targets(db: Session, exam: Exam, plan: Plan, prompts: dict[int, Prompt]) -> None:
    origin = db.get(Origin, exam.id, populate_existing=True) or Origin(exam_id=exam.id, targets={})
    became = dict(origin.targets)
    for position, question in enumerate(plan.incoming.questions):
        if position in prompts:
            became[identity(question)] = to_prompt(prompts[position].id)
        elif plan.incoming.targets[position] != NEW:
            became[identity(question)] = plan.incoming.targets[position]
    origin.targets = became
    db.add(origin)


def _save_students(db: Session, exam: Exam, plan: Plan) -> list[int]:
    """The id of each of the file's students."""
    enrolment = plan.enrolment
    new_ids = iter(insert_rows(db, Student, enrolment.new))
    if enrolment.updates:
        db.execute(update(Student), enrolment.updates)
    if enrolment.new or enrolment.updates:
        exam.cohort_version = random_stamp()
    return [known or next(new_ids) for known in enrolment.ids]


def _retire(db: Session, exam: Exam, response_ids: list[int]) -> None:
    if response_ids:
        moment = now()
        db.execute(update(Response), [{"id": one, "replaced_at": moment} for one in response_ids])
        is_replaced = select(Response.replaced_at).where(Response.id == Offer.response_id)
        offers = delete(Offer).where(Offer.exam_id == exam.id)
        db.execute(offers.where(is_replaced.scalar_subquery().is_not(None)))
