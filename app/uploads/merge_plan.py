"""What merging late or corrected answers into an exam would do. Nothing here changes anything."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from sqlalchemy import select, true
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt, Response
from app.exams.overall import Quiz, rule_of
from app.exams.service import prompts_of
from app.formats.answers import Answer
from app.formats.errors import FileRefused, quoted
from app.lazy import cached_property
from app.marks.hand_marks import hand_marks, is_kept
from app.marks.holds import frozen_prompt_ids, hold_of
from app.marks.models import Grade, Scope
from app.marks.samples import open_sample
from app.points import to_units
from app.scoring.arrays import Source
from app.scoring.text.twins import twin_key
from app.tables import StorableText
from app.uploads.enrolment import Enrolment, enrol
from app.uploads.late import Incoming
from app.uploads.scales import on_scales
from app.uploads.targets import NEW, to_prompt
from app.uploads.worths import after_late_file

FEW_STUDENTS = 500
"""For more, reading all of a question’s answers is as quick as naming theirs."""


class Stored(NamedTuple):
    id: int
    text: str | None
    predicted: Decimal | None
    by_hand: Decimal | None
    """The points that a person gave it or its twin."""
    comment: str | None
    flag: str | None


class Change(NamedTuple):
    answer: Answer
    old: Stored

    @property
    def is_reworded(self) -> bool:
        # Saving a file again can change its line ends and spaces, which no student did.
        words = None if self.old.text is None else self.old.text.split()
        return self.answer.text is not None and self.answer.text.split() != words


@dataclass
class Plan:
    incoming: Incoming
    enrolment: Enrolment
    prompts: dict[int, Prompt]
    """By the position of the question. New questions have none."""
    is_frozen: bool
    audit_is_open: bool
    added: list[Answer] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    graded: list[Change] = field(default_factory=list)
    """Unchanged answers without a hand-given mark, for which the file has a grade."""
    kept_from: dict[tuple[int, int], Stored] = field(default_factory=dict)
    """By student and question: an earlier version of a changed answer that has its words. What
    was given for that, by hand or in a note, holds for the new one.
    """
    dropped: list[tuple[int, int]] = field(default_factory=list)
    """The ids, and their prompts', of answers whose attempt no longer counts."""
    quiz: Quiz | None = None
    """What the exam is out of from now on, if that changes."""
    unchanged: int = 0
    grades_refused: int = 0
    """The file's grades that differ from a hand-given mark, which stays."""

    @property
    def grades_held(self) -> int:
        """They are applied when the open audit ends."""
        return self._graded if self.audit_is_open else 0

    def kept_for(self, answer: Answer) -> Stored | None:
        return self.kept_from.get((answer.student, answer.question))

    @property
    def rewritten(self) -> list[Stored]:
        """The answers that leave their marks and notes behind."""
        return [old for answer, old in self.changed if self.kept_for(answer) is not old]

    @property
    def new_questions(self) -> list[int]:
        questions = enumerate(self.incoming.questions)
        return [position for position, q in questions if q.taken and position not in self.prompts]

    @cached_property
    def questions_answered(self) -> set[int]:
        return {answer.question for answer in self.arriving}

    @cached_property
    def arriving(self) -> list[Answer]:
        """The answers that become new responses."""
        return [*self.added, *(change.answer for change in self.changed)]

    @property
    def grades(self) -> int:
        return self._graded - self.grades_held

    @cached_property
    def _graded(self) -> int:
        return len(self.graded) + sum(answer.score is not None for answer in self.arriving)

    @cached_property
    def hand_marks_lost(self) -> int:
        return sum(old.by_hand is not None for old in self.rewritten)

    @property
    def warnings(self) -> list[str]:
        counts = {
            "Changed answers whose hand-given mark no longer counts": self.hand_marks_lost,
            "Changed answers whose comment or flag stays with the old answer": sum(
                old.comment is not None or old.flag is not None for old in self.rewritten
            ),
            "Changed answers that keep or get back the mark and notes given for the same words": (
                sum(
                    old.by_hand is not None or old.comment is not None
                    for old in self.kept_from.values()
                )
            ),
            "Grades in the file that differ from a hand-given mark, which stays": (
                self.grades_refused
            ),
            "Grades in the file that are kept, and applied when the open check is over": (
                self.grades_held
            ),
            "Answers of an attempt that no longer counts": len(self.dropped),
            "Attempts in the file that don’t count": len(self.enrolment.passed_over),
            "New students who have no total until the points from elsewhere are uploaded again": (
                self.enrolment.without_outside_points
            ),
        }
        lines = [f"{what}: {count:,}." for what, count in counts.items() if count]
        ends = ", and ends what the checks proved" if self.is_frozen else ""
        rescaled = f"The file changes what the quiz or its questions are out of{ends}."
        return [*lines, rescaled] if self.quiz else lines

    @property
    def is_empty(self) -> bool:
        people = self.enrolment.new or self.enrolment.updates
        return not (self.added or self.changed or self.graded or people or self.quiz)

    def sum_up(self) -> None:
        """Work out now what would take long under the lock."""
        _ = self.digest, self.grades, self.hand_marks_lost, self.questions_answered

    @cached_property
    def digest(self) -> str:
        """Equal for plans that do the same."""
        people = (self.enrolment.new, self.enrolment.updates)
        parts = (people, self.incoming.targets, self.added, self.changed, self.graded)
        return hashlib.sha256(repr((*parts, self.dropped, self.quiz)).encode()).hexdigest()


def plan_merge(db: Session, exam: Exam, incoming: Incoming) -> Plan:
    by_target = {to_prompt(prompt.id): prompt for prompt in prompts_of(db, exam)}
    prompts = {}
    for position, question in enumerate(incoming.questions):
        if question.taken and (target := incoming.targets[position]) != NEW:
            if target not in by_target:
                raise FileRefused(f"{quoted(question.name)} is no longer in this exam.")
            prompts[position] = by_target[target]
    scales = {position: prompt.scale for position, prompt in prompts.items()}
    answers = on_scales(incoming.questions, incoming.answers, scales, fixed=True)
    is_frozen, audit_is_open = bool(frozen_prompt_ids(db, exam)), open_sample(db, exam) is not None
    enrolment, quiz = enrol(db, exam, incoming), rule_of(exam).quiz
    plan = Plan(incoming, enrolment, prompts, is_frozen, audit_is_open)
    if (stated := after_late_file(db, quiz, incoming, enrolment, prompts)) != quiz:
        plan.quiz = stated
    if plan.new_questions and hold_of(db, exam, None):
        name = quoted(incoming.questions[plan.new_questions[0]].name)
        raise FileRefused(
            f"{name} can’t be added while a check covers the marks. Leave it out, or retrain first."
        )
    known = [student_id for student_id in enrolment.ids if student_id]
    stored = {at: _stored(db, prompt, known) for at, prompt in prompts.items() if known}
    storable, dialect = StorableText(), db.get_bind().dialect
    for answer in answers:
        if answer.student in enrolment.passed_over:
            continue
        versions = stored.get(answer.question, {}).get(plan.enrolment.ids[answer.student], [])
        _sort(
            plan, answer._replace(text=storable.process_bind_param(answer.text, dialect)), versions
        )
    plan.dropped = _of_other_attempts(db, plan)
    return plan


def _of_other_attempts(db: Session, plan: Plan) -> list[tuple[int, int]]:
    """An attempt that gives way to another leaves no random question's version behind."""
    ids, resat = plan.enrolment.ids, plan.enrolment.resat
    answered = {
        (ids[answer.student], plan.prompts[answer.question].id)
        for answer in (plan.incoming.answers if resat else ())
        if answer.question in plan.prompts
    }
    own = select(Response.id, Response.student_id, Response.prompt_id).order_by(Response.id)
    rows = db.execute(own.where(Response.student_id.in_(resat), Response.replaced_at.is_(None)))
    return [(one, prompt) for one, student, prompt in rows if (student, prompt) not in answered]


def _stored(db: Session, prompt: Prompt, student_ids: list[int]) -> dict[int | None, list[Stored]]:
    """By student id: their present answer, then those that it replaced, the newest first."""
    hand, scale = hand_marks(db, prompt), prompt.scale
    given = (hand.source == Source.HUMAN) | (hand.source == Source.TWIN)
    levels = zip(hand.roster.response[given].tolist(), hand.level[given].tolist(), strict=True)
    by_hand = {response_id: scale[level].points for response_id, level in levels}
    replaced = select(Grade.response_id, Grade.points).join(Response).where(is_kept())
    replaced = replaced.where(Grade.prompt_id == prompt.id, Grade.scope != Scope.NOBODY)
    earlier = dict(
        db.execute(replaced.where(Response.replaced_at.is_not(None)).order_by(Grade.id)).all()
    )
    theirs = Response.student_id.in_(student_ids) if len(student_ids) <= FEW_STUDENTS else true()
    rows = db.execute(
        select(Response.student_id, Response.id, Response.text, Response.predicted)
        .add_columns(Response.comment, Response.flag, Response.replaced_at)
        .where(Response.prompt_id == prompt.id, theirs)
        .order_by(Response.id.desc())
    )
    versions: dict[int | None, list[Stored]] = defaultdict(list)
    for student_id, response_id, text, predicted, comment, flag, replaced_at in rows:
        if replaced_at and student_id not in versions:
            continue  # They have no present answer.
        points = by_hand.get(response_id, earlier.get(response_id))
        versions[student_id].append(Stored(response_id, text, predicted, points, comment, flag))
    return versions


def _sort(plan: Plan, answer: Answer, versions: list[Stored]) -> None:
    old = versions[0] if versions else None
    is_same = old is not None and (not _differs(answer, old) or _is_stump(plan, answer, old))
    if old and is_same and old.by_hand is not None:
        plan.grades_refused += _is_other(answer.score, old.by_hand)
        answer = answer._replace(score=None)
    if old is None:
        plan.added.append(answer)
    elif not is_same:
        text = old.text if answer.text is None else answer.text
        plan.changed.append(Change(answer._replace(text=text), old))
        key = partial(twin_key, case_sensitive=plan.prompts[answer.question].case_sensitive)
        if same := next((one for one in versions if key(one.text or "") == key(text or "")), None):
            plan.kept_from[answer.student, answer.question] = same
    else:
        plan.unchanged += 1
        if answer.score is not None:
            plan.graded.append(Change(answer, old))


def _is_stump(plan: Plan, answer: Answer, old: Stored) -> bool:
    """Whether this is what the LMS left of an answer that the exam has whole."""
    start, cut, _ = "".join((old.text or "").split()).partition("<")
    is_same_attempt = plan.enrolment.ids[answer.student] not in plan.enrolment.resat
    starts_alike = "".join((answer.text or "").split()).startswith(start)
    return bool(cut) and plan.incoming.is_cut and is_same_attempt and starts_alike


def _differs(answer: Answer, old: Stored) -> bool:
    if Change(answer, old).is_reworded:
        return True
    return old.by_hand is None and _is_other(answer.predicted, old.predicted)


def _is_other(given: Decimal | None, held: Decimal | None) -> bool:
    return given is not None and (held is None or to_units(given) != to_units(held))
