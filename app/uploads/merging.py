"""Carries out a merge, which is planned outside the lock.

One transaction begins it and stores all that is needed to finish it. A small merge ends there too.
Any other goes on in steps, while `exams.merges` keeps the exam from view.
"""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.db import patiently, step_out
from app.errors import Conflict
from app.exams.models import Exam, ExamStatus, LateAnswers, Prompt, Response
from app.exams.overall import rule_of
from app.exams.service import exam_for, lock_exam, prompts_of
from app.grading.freezing import finish_if_graded, set_rule
from app.jobs import Jobs
from app.marks.earlier_pools import note_pool
from app.marks.hand_marks import hand_marks
from app.marks.holds import holds
from app.marks.models import Freeze
from app.marks.samples import open_sample
from app.record.models import Action
from app.record.service import note
from app.turns import LONG
from app.uploads import preparing, storing
from app.uploads.late import Incoming
from app.uploads.merge_plan import Plan, plan_merge
from app.uploads.merge_steps import steps_of
from app.uploads.models import Origin, Upload, UploadPart
from app.uploads.rows import new_prompt
from app.uploads.scales import Scales, on_scales
from app.uploads.targets import NEW, identity, to_prompt
from app.uploads.worths import with_questions

MOST_TEXTS_UNANNOUNCED = 200
"""More new texts than this take so long to embed that the exam shows its progress bar meanwhile."""


QUICK_ROWS = 2_000
"""Of the file, and of the questions that it changes, for a merge to be one transaction."""


class _Planned(NamedTuple):
    setting: object
    versions: list[int]
    plan: Plan
    parts: list[storing.Part]
    texts: int

    def holds_for(self, setting: object, versions: list[int]) -> bool:
        """Grades bear only on the answers of students whom the exam has already."""
        is_same = versions == self.versions or not any(self.plan.enrolment.ids)
        return is_same and setting == self.setting


class Merge:
    """Inside `patiently`, call `plan` and then `begin`. Once that is committed, call `carry_on`."""

    def __init__(
        self, db: Session, caller: Caller, exam_id: int, incoming: Incoming, scales: Scales
    ) -> None:
        """`scales` has the new questions'."""
        self.db, self.caller, self.exam_id = db, caller, exam_id
        self.incoming, self.scales = incoming, scales
        self._planned: _Planned | None = None

    def plan(self) -> Plan:
        """As the exam is now."""
        return self._current()[1].plan

    def begin(self, *, at_random: bool, at_once: bool = False) -> None:
        """`at_once` stores the responses in this transaction, however many they are."""
        db, caller, (exam, (*_, plan, parts, texts)) = self.db, self.caller, self._current()
        reworded = _reworded(db, plan)
        stored = sum(len(hand_marks(db, prompt).level) for prompt in reworded)
        scales = {position: self.scales[position] for position in plan.new_questions}
        prompts = {**plan.prompts, **_add_prompts(db, exam, plan, scales)}
        _remember_targets(db, exam, plan, prompts)
        _rescale(db, exam, plan, prompts)
        model_keys = [[prompt.id, hand_marks(db, prompt).model_key] for prompt in reworded]
        for prompt in reworded:
            note_pool(db, prompt, hand_marks(db, prompt))
            prompt.touch(pool=True)
        is_embedded = any(prompt.encoder for prompt in prompts.values())
        people = plan.enrolment.new or plan.enrolment.updates
        upload = Upload(user_id=caller.id, course_id=exam.course_id, name=exam.name)
        upload.exam_id, upload.target_id, upload.scores_are_random = exam.id, exam.id, at_random
        upload.options = {
            "prompts": {str(position): prompt.id for position, prompt in prompts.items()},
            "model_keys": model_keys,
            "changes_cohort": bool(people or plan.added or plan.dropped),
            "takes_reading": bool(exam.late_answers)
            or (is_embedded and texts > MOST_TEXTS_UNANNOUNCED),
        }
        exam.status, exam.late_answers = ExamStatus.PREPARING, LateAnswers.STORING
        exam.status_note, exam.progress = "Adding the late answers", 0.0
        counts = f"new answers: {len(plan.added):,}; replaced: {len(plan.changed):,}"
        detail = f"a later file ({counts}; grades: {plan.grades + plan.grades_held:,})"
        note(db, caller, Action.UPLOADED, detail, course_id=exam.course_id, exam_id=exam.id)
        db.add(upload)
        db.flush()
        db.add_all(UploadPart(upload_id=upload.id, count=n, rows=rows) for n, rows in parts)
        if stored + sum(part.size for part in parts) <= QUICK_ROWS:
            storing.finish_merge(db, upload.id)
        elif at_once:
            storing.store_parts(db, upload.id)

    def carry_on(self, jobs: Jobs) -> None:
        db, exam_id, self._planned = self.db, self.exam_id, None
        finish_merges(db, exam_id)
        embedded = select(Prompt.id).where(Prompt.exam_id == exam_id, Prompt.encoder.is_not(None))
        newest = select(func.max(Response.id)).where(Response.prompt_id.in_(embedded))
        if response_id := db.scalar(newest):
            jobs.start(preparing.EMBED_LATE, response_id)
            preparing.wait_a_moment(db, exam_id)
        # The check's queue would finish it too.
        with suppress(Conflict):
            patiently(db, self._finish_check)

    def _finish_check(self) -> None:
        """The merge may have replaced the last answers that it was waiting for."""
        if (exam := lock_exam(self.db, self.exam_id)) and (sample := open_sample(self.db, exam)):
            finish_if_graded(self.db, self.caller, exam, sample)

    def _current(self) -> tuple[Exam, _Planned]:
        db, planned = self.db, self._planned
        exam = exam_for(db, self.caller, self.exam_id, Can.UPLOAD)
        setting, versions = _basis(db, exam)
        if planned and planned.holds_for(setting, versions):
            return exam, planned
        step_out(db, "merge plan", self._current)
        with LONG.turn(db, needed=len(self.incoming.answers) > QUICK_ROWS):
            plan = plan_merge(db, exam, self.incoming)
            scales = {position: self.scales[position] for position in plan.new_questions}
            arriving = on_scales(plan.incoming.questions, plan.arriving, scales)
            steps = steps_of(plan, arriving, storing.ROWS_PER_PART)
            parts = [storing.Part(sum(map(len, step)), step.packed()) for step in steps]
            texts = len({(one.question, one.text) for one in arriving if one.text})
            plan.sum_up()
        self._planned = _Planned(setting, versions, plan, parts, texts)
        return exam, self._planned


def finish_merges(db: Session, exam_id: int | None = None) -> None:
    """That exam's, or every one that is under way or was cut short. It needs no worker."""
    begun = select(Upload.id).where(Upload.target_id == Upload.exam_id)
    for upload_id in db.scalars(begun.filter_by(exam_id=exam_id) if exam_id else begun).all():
        storing.finish_merge(db, upload_id)


def _basis(db: Session, exam: Exam) -> tuple[object, list[int]]:
    """All that a plan rests on: the rest, and the versions that grades change."""
    prompts, sample = prompts_of(db, exam), open_sample(db, exam)
    pools = [(prompt.id, prompt.pool_version) for prompt in prompts]
    held = sorted(db.scalars(holds(exam.id).with_only_columns(Freeze.id)))
    setting = (exam.cohort_version, exam.rule, pools, held, sample and sample.id)
    return setting, [prompt.version for prompt in prompts]


def _reworded(db: Session, plan: Plan) -> list[Prompt]:
    """The exam's prompts whose responses change."""
    ids = {plan.prompts[at].id for at in plan.questions_answered if at in plan.prompts}
    ids |= {prompt_id for _, prompt_id in plan.dropped}
    return [db.get_one(Prompt, prompt_id) for prompt_id in sorted(ids)]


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
    new = {position: prompts[position] for position in plan.new_questions}
    questions = {prompt.id: plan.incoming.questions[position] for position, prompt in new.items()}
    quiz = with_questions(plan.quiz or rule.quiz, questions)
    # A question from another file is on top of the LMS's quiz.
    if quiz.out_of and not plan.enrolment.is_whole and not plan.incoming.promoted:
        more = sum(quiz.maxima.get(prompt.id, prompt.scale[-1].points) for prompt in new.values())
        quiz = quiz.model_copy(update={"out_of": quiz.out_of + more})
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
