"""Carries out a merge, in one transaction. It needs `writing`, and a plan made within it."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, ExamStatus, Prompt, Response, Student
from app.exams.overall import Quiz, rule_of
from app.exams.service import prompts_of
from app.grading.freezing import finish_if_graded, set_rule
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
from app.uploads.scales import Scales, on_scales
from app.uploads.targets import NEW, identity, to_prompt

MOST_TEXTS_UNANNOUNCED = 200
"""More new texts than this take so long to embed that the exam shows its progress bar meanwhile."""


def merge(
    db: Session, caller: Caller, exam: Exam, plan: Plan, scales: Scales, *, at_random: bool = False
) -> None:
    """`scales` has the new questions'. Once this is committed, call `start_embedding`."""
    scales = {position: scales[position] for position in plan.new_questions}
    arriving = on_scales(plan.incoming.questions, plan.arriving, scales)
    prompts = {**plan.prompts, **_add_prompts(db, exam, plan, scales)}
    _remember_targets(db, exam, plan, prompts)
    _rescale(db, exam, plan, prompts)
    reworded = {prompts[answer.question] for answer in arriving}
    reworded |= {db.get_one(Prompt, prompt_id) for _, prompt_id in plan.dropped}
    before = {prompt: hand_marks(db, prompt) for prompt in reworded}

    student_ids = _save_students(db, exam, plan)
    _retire(db, exam, [change.old.id for change in plan.changed] + [one for one, _ in plan.dropped])
    rows = [
        response_row(a, prompts[a.question].id, student_ids[a.student]) | _notes(plan.kept_for(a))
        for a in arriving
    ]
    saved = [*zip(arriving, insert_rows(db, Response, rows), strict=True)]
    saved += [(change.answer, change.old.id) for change in plan.graded]
    for prompt in reworded:
        prompt.touch(pool=True)
        keep_machine_marks(db, prompt, before[prompt])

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


def _rescale(db: Session, exam: Exam, plan: Plan, prompts: dict[int, Prompt]) -> None:
    rule = rule_of(exam)
    quiz = plan.quiz or rule.quiz
    maxima, out_of = dict(quiz.maxima), quiz.out_of
    for position in plan.new_questions:
        question, prompt = plan.incoming.questions[position], prompts[position]
        maxima |= {} if question.worth is None else {prompt.id: question.worth}
        # A question from another file is on top of the LMS's quiz.
        if out_of and not plan.enrolment.is_whole and not plan.incoming.promoted:
            out_of += maxima.get(prompt.id, prompt.scale[-1].points)
    quiz = Quiz(maxima=maxima, maximum=quiz.maximum, out_of=out_of)
    set_rule(db, exam, rule.model_copy(update={"quiz": quiz}))


def _remember_targets(db: Session, exam: Exam, plan: Plan, prompts: dict[int, Prompt]) -> None:
    origin = db.get(Origin, exam.id, populate_existing=True) or Origin(exam_id=exam.id, targets={})
    became = dict(origin.targets)
    for position, question in enumerate(plan.incoming.questions):
        if position in prompts:
            became[identity(question)] = to_prompt(prompts[position].id)
        elif plan.incoming.targets[position] != NEW:
            became[identity(question)] = plan.incoming.targets[position]
    origin.targets = became
    if which := plan.incoming.options.attempt:
        origin.options = {**(origin.options or {}), "attempt": which}
    db.add(origin)


def _save_students(db: Session, exam: Exam, plan: Plan) -> dict[int, int]:
    """The id of each of the file's students, by their position."""
    enrolment = plan.enrolment
    new_ids = iter(insert_rows(db, Student, enrolment.new))
    if enrolment.updates:
        db.execute(update(Student), enrolment.updates)
    if enrolment.new or enrolment.updates or plan.added or plan.dropped:
        exam.cohort_version = random_stamp()
    ids = enumerate(enrolment.ids)
    return {at: known or next(new_ids) for at, known in ids if at not in enrolment.passed_over}


def _retire(db: Session, exam: Exam, response_ids: list[int]) -> None:
    if response_ids:
        moment = now()
        db.execute(update(Response), [{"id": one, "replaced_at": moment} for one in response_ids])
        is_replaced = select(Response.replaced_at).where(Response.id == Offer.response_id)
        offers = delete(Offer).where(Offer.exam_id == exam.id)
        db.execute(offers.where(is_replaced.scalar_subquery().is_not(None)))
