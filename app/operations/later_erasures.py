"""Finding out who has been erased since a backup was made, and erasing them from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.db import connect, session_factory, writing
from app.errors import Invalid
from app.exams.models import Exam, Student
from app.exams.service import student_count
from app.jobs import Workplace
from app.operations.sealing import Damaged, check_file, header_of, is_backup, read_only
from app.privacy import erased
from app.privacy.copies import delete_for_good
from app.privacy.erasure import erase_rows
from app.record.models import Action, Event
from app.settings import Settings
from app.uploads.preparing import PREPARE
from app.wording import counted

Source = Path | URL
"""A list of erasures, or a backup or database in any format."""
NOTHING_KNOWN = (
    "No list of erasures or newer backup was found, so any student erased since it was made is "
    "back. Erase them again, or start afresh and use --erasures-from."
)


@dataclass
class LaterErasures:
    lines: set[str] = field(default_factory=set)
    student_ids: set[int] = field(default_factory=set)
    looked_in: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    count: int = 0

    def gather(self, backup: Engine, named: Iterable[Source], nearby: Iterable[Path]) -> None:
        """Before the backup is upgraded. What was `named` must be of use, and the rest may be."""
        for source in named:
            if not self._look_in(source, backup):
                raise Invalid(
                    f"{source} is no list of erasures, nor a later state of this backup’s install. "
                    "Nothing was restored."
                )
        for file in nearby:
            try:
                self._look_in(file, backup)
            except Invalid:
                self.remarks.append(f"{file} is damaged, so its erasures can’t be known.")

    def _look_in(self, source: Source, backup: Engine) -> bool:
        if isinstance(source, Path) and not header_of(source).startswith(b"SQLite"):
            if lines := erased.read(source):
                self.lines |= lines
                self.looked_in.append(str(source))
            return bool(lines)
        later = read_only(source) if isinstance(source, Path) else connect(source)
        try:
            with backup.connect() as then, later.connect() as since:
                if (until := _follows(then, since)) is None:
                    return False
                if isinstance(source, Path) and is_backup(source):
                    check_file(source)
                self._compare(then, since)
        except (Damaged, DBAPIError) as error:
            why = error.orig if isinstance(error, DBAPIError) else "it is damaged"
            raise Invalid(f"{source} can’t be read ({why}). Nothing was restored.") from None
        finally:
            later.dispose()
        self.looked_in.append(f"{source} (up to {until:%Y-%m-%d %H:%M} UTC)")
        return True

    def _compare(self, then: Connection, since: Connection) -> None:
        """The record says in which exams, and only an erasure removes a student from one."""
        counts = select(Event.exam_id, func.count()).filter_by(action=Action.STUDENT_ERASED)
        counts = counts.group_by(Event.exam_id)
        for exam_id, _ in {*since.execute(counts)} - {*then.execute(counts)}:
            students = select(Student.id).filter_by(exam_id=exam_id)
            name = select(Exam.name).filter_by(id=exam_id)
            if since.scalar(name) is not None:
                self.student_ids |= {*then.scalars(students)} - {*since.scalars(students)}
            elif (called := then.scalar(name)) is not None:
                self.remarks.append(
                    f"“{called}” is back. Someone was erased from it before it was deleted for "
                    "good, and only the list of erasures can say who."
                )

    def repeat(self, backup: Engine, settings: Settings) -> None:
        """In the upgraded backup. Afterwards `lines` lists everyone who is known to be erased."""
        sessions = session_factory(backup)
        with sessions() as db:
            listed = Student.id.in_(self.student_ids | erased.listed_among(db, self.lines))
            students = db.execute(select(Student.id, Student.exam_id).where(listed)).all()
        for student_id, exam_id in students:
            # Or the rest of a file that was being stored would be discarded with the student.
            Workplace(settings, sessions).start(PREPARE, exam_id)
            with sessions() as db, writing(db):
                if student := db.get(Student, student_id):
                    self._erase(db, db.get_one(Exam, exam_id), student)

    def _erase(self, db: Session, exam: Exam, student: Student) -> None:
        is_only_student = student_count(db, exam) == 1
        self.lines.update(erase_rows(db, None, exam, student))
        self.count += 1
        if is_only_student:
            self.remarks.append(f"“{exam.name}” is left out, as its only student has been erased.")
            delete_for_good(db, exam)

    def report(self) -> list[str]:
        if not self.looked_in:
            return [*self.remarks, NOTHING_KNOWN]
        return [
            f"Left out: {counted(self.count, 'student')} erased since it was made, going by",
            *(f"  {source}" for source in dict.fromkeys(self.looked_in)),
            *dict.fromkeys(self.remarks),
            "An erasure that is in none of those can’t be known, and that student is back.",
        ]


def _follows(then: Connection, since: Connection) -> datetime | None:
    """When `since` last changed, if its record carries on from that of `then`."""
    newest = select(Event.at).order_by(Event.id.desc()).limit(1)
    same = select(Event.at).where(Event.id == then.scalar(select(func.max(Event.id))))
    return since.scalar(newest) if since.scalar(same) == then.scalar(newest) else None
