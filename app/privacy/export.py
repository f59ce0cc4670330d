"""Everything that one exam holds about one student."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.db import writing
from app.exams.models import Exam, Response
from app.exams.service import attempts_of, student_for
from app.handback.passes import link_expiries
from app.handback.requests import Case, cases_of_student
from app.lti.models import Learner
from app.lti.roster import learners_behind
from app.marks.hand_marks import hand_marks
from app.privacy.copies import examples_from
from app.readers.readings import Said, said_of
from app.record.models import Action
from app.record.service import note
from app.releases.editions import edition_for
from app.releases.lines import AnswerLine, StudentLine, answer_lines, student_lines
from app.releases.models import Release
from app.releases.service import releases_for
from app.students.record import StudentRecord, record_of


@dataclass(frozen=True)
class Released:
    release: Release
    overall: StudentLine
    answers: list[AnswerLine]


@dataclass(frozen=True)
class StudentData:
    record: StudentRecord
    releases: list[Released]
    reused_ids: list[int]
    """The responses that other exams have as examples."""
    readings: dict[int, list[Said]]
    """By response id."""
    cases: list[Case]
    link_expiries: list[datetime]
    other_attempts: list["StudentData"]
    in_lms: list[Learner] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)

    def alias_of(self, grader: str) -> str:
        """The export goes to the student, so graders are only numbered, alike in all attempts."""
        return self.aliases.setdefault(grader, f"Grader {len(self.aliases) + 1}")


def export(db: Session, caller: Caller, student_id: int) -> StudentData:
    exam, student = student_for(db, caller, student_id, Can.HANDLE_DATA)
    others = [one.id for one in attempts_of(db, student) if one.id != student_id]
    data = _of_attempt(db, caller, exam, student_id)
    for one in others:
        data.other_attempts.append(
            replace(_of_attempt(db, caller, exam, one), aliases=data.aliases)
        )
    data.in_lms.extend(learners_behind(db, student))
    with writing(db):
        note(db, caller, Action.STUDENT_EXPORTED, course_id=exam.course_id, exam_id=exam.id)
    return data


def _of_attempt(db: Session, caller: Caller, exam: Exam, student_id: int) -> StudentData:
    record, released = record_of(db, caller, student_id, "exported"), []
    for release in reversed(releases_for(db, caller, exam)):
        edition = edition_for(db, caller, exam, str(release.number), "exported")
        for position in np.flatnonzero(edition.marks.cohort.ids == student_id).tolist():
            rows = np.flatnonzero(edition.marks.table.student == position)
            for overall in student_lines(db, edition, [position]):
                released.append(Released(release, overall, list(answer_lines(db, edition, rows))))
    reused = {one.source_response_id for one in examples_from(db, student_id)}
    readings = {
        one.id: said_of(db, one.prompt, hand_marks(db, one.prompt), one)
        for one in db.scalars(select(Response).filter_by(student_id=student_id)).all()
    }
    cases = cases_of_student(db, record.student)
    own = [case for case in cases if case.request.response.student_id == student_id]
    links = link_expiries(db, record.student)
    return StudentData(record, released, sorted(filter(None, reused)), readings, own, links, [])
