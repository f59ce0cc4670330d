"""What a release would change in a platform's column, and asking for that to be sent."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import Literal

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import Conflict
from app.exams.models import Exam
from app.exams.overall import rule_of
from app.exams.service import prompts_of
from app.lti import roster
from app.lti.linking import ask_for_work
from app.lti.messages import RESULT_SCOPE, SCORE_SCOPE
from app.lti.models import Activity, Delivery, Learner
from app.points import from_units, to_units
from app.releases.editions import LATEST, Edition, edition_for, note_taken
from app.releases.gradebooks import Choices
from app.releases.lines import StudentLine, student_lines
from app.releases.scaling import Scaling

USUAL_MAXIMUM = 100


class Step(Enum):
    """What sending does for one student, the most pressing first."""

    EDITED = auto()
    SEND = auto()
    NO_TOTAL = auto()
    SAME = auto()


@dataclass(frozen=True)
class Row:
    learner: Learner
    line: StudentLine | None
    """None for a student whose answers came after the release."""
    new: Decimal | None

    @property
    def step(self) -> Step:
        learner = self.learner
        if self.new is None:
            return Step.NO_TOTAL
        if learner.found == self.new or (learner.ours == self.new and not is_edited(learner)):
            return Step.SAME
        return Step.EDITED if is_edited(learner) else Step.SEND


@dataclass(frozen=True)
class Preview:
    edition: Edition
    rows: list[Row]
    standing: roster.Standing
    out_of: set[Decimal | None]
    """What the totals are out of, which differs where students had different questions."""
    above_maximum: int
    doubt: str
    """What must be settled before anything is sent."""

    def at(self, step: str) -> list[Row]:
        return [row for row in self.rows if row.step is Step[step]]

    @property
    def digest(self) -> str:
        shown = [(row.learner.id, row.learner.found, row.new, row.step) for row in self.rows]
        return hashlib.sha256(repr(shown).encode()).hexdigest()


def scaled(score: Decimal, out_of: Decimal, maximum: Decimal) -> Decimal:
    """To the precision that scores are stored with."""
    return from_units(to_units(score * maximum / out_of))


def shows(found: Decimal | None, sent: Decimal | None) -> bool:
    """Some gradebooks keep only hundredths."""
    if found is None or sent is None:
        return found is sent
    return found == sent or (found == round(found, 2) and abs(found - sent) <= Decimal("0.005"))


def is_edited(learner: Learner) -> bool:
    """Whether someone else has entered, changed or cleared the grade."""
    return not shows(learner.found, learner.ours)


def is_allowed(activity: Activity) -> bool:
    """Without reading the grades, an edit would be overwritten unseen."""
    return {SCORE_SCOPE, RESULT_SCOPE} <= set(activity.scopes)


def maximum_for_column(db: Session, exam: Exam | None) -> int:
    """For a new one. Totals are scaled to whatever it is, and some platforms take no fraction."""
    if exam is None:
        return USUAL_MAXIMUM
    rule = rule_of(exam)
    most = rule.quiz.maximum or sum(
        rule.weight_of(prompt.id) * rule.maxima.get(prompt.id, prompt.scale[-1].points)
        for prompt in prompts_of(db, exam)
    )
    return int(most) if most > 0 and most == int(most) else USUAL_MAXIMUM


def choices_of(activity: Activity) -> Choices:
    return Choices.model_validate(activity.choices)


def preview(db: Session, caller: Caller, exam: Exam, activity: Activity) -> Preview:
    """Of the latest release, which is the one that students see."""
    if not (maximum := activity.column_maximum):
        raise Conflict("The gradebook’s column hasn’t been read, or takes no points.")
    edition, chosen = edition_for(db, caller, exam, LATEST, "viewed"), choices_of(activity)
    counted = student_lines(db, edition, missing_points=chosen.missing_points)
    lines = {line.student.key: line for line in counted}
    scaling = Scaling(edition, [*lines.values()], chosen.include, maximum, out_of=chosen.out_of)
    standing, rows, out_of, above = roster.standing_of(db, activity), [], set(), 0
    for learner in standing.matched:
        line = lines.get(learner.student.key) if learner.student else None
        if line and (value := scaling.value(line)) is not None:
            out_of.add(scaling.out_of(line))
            above += value > maximum
            new = min(value, maximum) if chosen.above_maximum == "cap" else value
            rows.append(Row(learner, line, from_units(to_units(new))))
        else:
            rows.append(Row(learner, line, None))
    doubt = ""
    if not all(out_of):
        doubt = "Nothing says what these totals are out of. Enter that, so that they can be scaled."
    elif above and chosen.above_maximum is None:
        doubt = "Some scores are above the column’s maximum. Choose what to send for those."
    rows.sort(key=lambda row: row.step.value)
    return Preview(edition, rows, standing, out_of, above, doubt)


def send(
    db: Session,
    caller: Caller,
    exam: Exam,
    activity: Activity,
    shown: str,
    overwritten: Collection[int] | Literal["all"],
) -> None:
    """`shown` is the preview's digest. `overwritten` names the learners whose edits may go."""
    if is_sending(db, activity):
        raise Conflict("Scores are being sent already. Wait for that, or stop it.")
    ahead = preview(db, caller, exam, activity)
    if ahead.doubt:
        raise Conflict(ahead.doubt)
    if shown != ahead.digest:
        raise Conflict("The marks or the gradebook have changed since this preview. Reload it.")
    for row in ahead.rows:
        learner, step = row.learner, row.step
        learner.delivery, learner.reason = None, ""
        may_go = overwritten == "all" or learner.id in overwritten
        if step is Step.SEND or (step is Step.EDITED and may_go):
            learner.wanted, learner.replaces = row.new, learner.found
            learner.delivery, learner.tries = Delivery.WAITING, 0
        elif step is Step.SAME:
            learner.ours = row.new
    if not is_sending(db, activity):
        raise Conflict("There is nothing to send. Tick the edited grades that should be replaced.")
    assert ahead.edition.release is not None
    activity.sent_release = ahead.edition.release.number
    ask_for_work(activity)
    note_taken(db, caller, ahead.edition, "scores sent to the LMS", polled=False)


def is_sending(db: Session, activity: Activity) -> bool:
    waiting = exists().where(
        Learner.activity_id == activity.id, Learner.delivery == Delivery.WAITING
    )
    return bool(db.scalar(select(waiting)))


def progress_of(db: Session, activity: Activity) -> tuple[int, int]:
    """How many scores have been tried, and of how many."""
    counts = select(func.count().filter(Learner.tries > 0), func.count())
    mine = counts.where(Learner.activity_id == activity.id, Learner.delivery.is_not(None))
    tried, total = db.execute(mine).one()
    return tried, total


def fail_waiting(db: Session, activity: Activity, reason: str) -> None:
    waiting = update(Learner).filter_by(activity_id=activity.id, delivery=Delivery.WAITING)
    db.execute(waiting.values(delivery=Delivery.FAILED, reason=reason))


def stop(db: Session, activity: Activity) -> None:
    """The column is read once more, to learn what did arrive."""
    fail_waiting(db, activity, "Sending was stopped.")
    ask_for_work(activity)
