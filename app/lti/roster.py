"""Who on a platform's roster is which of the exam's students. Only ids count, never names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import Conflict, NotFound
from app.exams.models import Exam, Student
from app.exams.service import attempts_of
from app.formats.gradebooks.matching import Matches
from app.handback.models import Pass
from app.lti.messages import Person
from app.lti.models import Activity, Learner

SHORTEST_TELLING_NUMBER = 5
"""A shorter one, from a column that doesn't say what it is, may be a seat's number."""


@dataclass(frozen=True)
class Standing:
    matched: list[Learner]
    unmatched: list[Student]
    absent: list[Learner]
    """Those on the roster with no answers, unless they are among `unmatched`."""


def learners_of(db: Session, activity: Activity) -> list[Learner]:
    learners = select(Learner).filter_by(activity_id=activity.id).order_by(Learner.id)
    return list(db.scalars(learners.execution_options(populate_existing=True)))


def _students_of(db: Session, activity: Activity) -> list[Student]:
    first_attempts = select(Student).filter_by(exam_id=activity.exam_id, attempt=1)
    return list(db.scalars(first_attempts.order_by(Student.id)))


def standing_of(db: Session, activity: Activity) -> Standing:
    learners = sorted(learners_of(db, activity), key=lambda one: one.name.casefold())
    taken = {one.student_id for one in learners}
    return Standing(
        matched=[one for one in learners if one.student_id],
        unmatched=[one for one in _students_of(db, activity) if one.id not in taken],
        absent=[one for one in learners if not one.student_id],
    )


def _new_learner(activity: Activity, person: Person) -> Learner:
    return Learner(
        activity_id=activity.id,
        exam_id=activity.exam_id,
        subject=person.subject,
        name=person.name,
        identifiers=person.identifiers,
    )


def store(db: Session, activity: Activity, people: Sequence[Person]) -> None:
    listed = {person.subject: person for person in people if person.is_learner}
    for learner in learners_of(db, activity):
        if person := listed.pop(learner.subject, None):
            learner.name = person.name
            # Or a student could become someone else by changing their address.
            if learner.student_id is None:
                learner.identifiers = person.identifiers
        else:
            db.delete(learner)
    db.add_all(_new_learner(activity, person) for person in listed.values())


def student_of(db: Session, activity: Activity, person: Person) -> Student | None:

    learner = select(Learner).filter_by(activity_id=activity.id, subject=person.subject)
    found = db.scalar(learner.execution_options(populate_existing=True))
    return found.student if found else None


def enrol(db: Session, activity: Activity, person: Person) -> None:
    """Where a platform gives no roster, one grows from the launches."""
    known = select(Learner.id).filter_by(activity_id=activity.id, subject=person.subject)
    if activity.roster_url is None and db.scalar(known) is None:
        db.add(_new_learner(activity, person))
        match(db, activity)


def likely_pairs(students: Sequence[Student], learners: Sequence[Learner]) -> dict[int, Learner]:
    """By student id, where the ids point at one another and at nobody else."""
    matches = Matches(students, learners)
    return {
        student.id: learners[next(iter(matches.found[position]))]
        for position, student in enumerate(students)
        if matches.is_certain(position)
    }


def match(db: Session, activity: Activity) -> None:
    """Afresh, but for what a teacher has settled."""
    learners, students = learners_of(db, activity), _students_of(db, activity)
    likely, settled = (
        likely_pairs(students, learners),
        {o.student_id for o in learners if o.by_hand},
    )
    certain = {
        likely[student.id].id: student.id
        for student in students
        if student.id in likely
        and student.id not in settled
        and not _could_be_chance(student, likely[student.id])
    }
    for learner in learners:
        if not learner.by_hand:
            _pair(db, learner, certain.get(learner.id))


def _could_be_chance(student: Student, learner: Learner) -> bool:
    shared = _folded(student.identifiers) & _folded(learner.identifiers)
    return not shared and student.key.isdecimal() and len(student.key) < SHORTEST_TELLING_NUMBER


def _folded(identifiers: Mapping[str, str]) -> set[str]:
    return {value.casefold() for value in identifiers.values()}


def _pair(db: Session, learner: Learner, student_id: int | None) -> None:
    if learner.student_id != student_id:
        # Whoever was taken for the student must not go on seeing their page.
        if learner.student_id:
            db.execute(delete(Pass).filter_by(student_id=learner.student_id, is_link=False))
        learner.student_id = student_id
        # A score on its way was someone else's.
        learner.delivery, learner.reason = None, ""


def settle(db: Session, activity: Activity, pairs: Sequence[tuple[int, int]]) -> None:
    """Each pair is a student's id and a learner's."""
    standing = standing_of(db, activity)
    students, learners = {one.id for one in standing.unmatched}, {o.id: o for o in standing.absent}
    if any(len(set(ids)) < len(pairs) for ids in zip(*pairs, strict=True)):
        raise Conflict("One person is chosen for two students. Choose again.")
    for student_id, learner_id in pairs:
        if student_id not in students or learner_id not in learners:
            raise Conflict("The roster has changed since this page was shown. Reload it.")
        learners[learner_id].by_hand = True
        _pair(db, learners[learner_id], student_id)


def unmatch(db: Session, activity: Activity, learner_id: int) -> None:
    learner = db.get(Learner, learner_id, populate_existing=True)
    if learner is None or learner.activity_id != activity.id:
        raise NotFound("student")
    learner.by_hand = True
    _pair(db, learner, None)


def learners_behind(db: Session, student: Student) -> list[Learner]:
    theirs = select(Learner).filter_by(student_id=attempts_of(db, student)[0].id)
    return list(db.scalars(theirs.order_by(Learner.id)))


def forget_unmatched(db: Session, exam: Exam) -> None:
    """For an erasure: any of them may be the student."""
    db.execute(delete(Learner).filter_by(exam_id=exam.id, student_id=None))
