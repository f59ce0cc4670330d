"""Imports files for `markbound import`, doing each job itself so that it needs no server."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.db import patiently, session_factory, stop_reading, writing
from app.errors import Conflict
from app.exams.models import Exam, ExamStatus
from app.exams.service import exam_for
from app.formats.answers import AnswerFile, ReadOptions, read_answers
from app.jobs import Workplace
from app.releases.received import contents
from app.settings import Settings
from app.uploads import merging, preparing, service
from app.uploads.late import LateOptions, parse_late, read_late
from app.uploads.merge_plan import Plan, plan_merge
from app.uploads.scales import suggest_scales


@dataclass(frozen=True)
class Importer:
    """Each method returns the lines to print about its file."""

    db: Session
    settings: Settings
    caller: Caller
    options: LateOptions
    grades: Path | None
    scores_are_random: bool
    dry_run: bool

    def start(self, job: str, row_id: int) -> None:
        stop_reading(self.db)
        Workplace(self.settings, session_factory(self.db.get_bind().engine)).start(job, row_id)

    def create(self, path: Path, course_id: int | None) -> list[str]:
        db, name = self.db, path.stem[:200]
        course_id = service.course_to_upload_to(db, self.caller, course_id)
        same = select(Exam.id).filter_by(course_id=course_id, name=name, deleted_at=None)
        namesake = db.scalar(same)
        stop_reading(db)
        if namesake:
            return [f"skipped, as exam {namesake} has this name. To merge: --into {namesake}"]
        options = ReadOptions(**self.options.model_dump(exclude={"question_map"}))
        file = read_answers(_contents(path), options, _contents(self.grades))
        draft = service.Draft.of(file, suggest_scales(file, options.levels))
        held = f"{len(file.answers):,} answers from {len(file.people):,} students"
        if self.dry_run:
            return [f"would import {held}", *_remarks(file)]
        with writing(db):
            upload = service.new_upload(db, self.caller, course_id, name, options)
            upload.scores_are_random = self.scores_are_random
            exam_id = service.create_exam(db, upload, draft).id
        try:
            self.start(preparing.PREPARE, exam_id)
        except KeyboardInterrupt:
            # Else it would be "preparing" until a server next starts.
            with writing(db):
                unfinished = Exam.status == ExamStatus.PREPARING
                db.execute(delete(Exam).where(Exam.id == exam_id, unfinished))
            raise
        exam = db.get_one(Exam, exam_id, populate_existing=True)
        if exam.status is ExamStatus.FAILED:
            raise Conflict(exam.status_note)
        return [f"exam {exam_id}, {held}", *_remarks(file)]

    def merge(self, path: Path, exam_id: int) -> list[str]:
        db, options = self.db, self.options.model_copy(update={"levels": None})
        merging.finish_merges(db, exam_for(db, self.caller, exam_id, Can.UPLOAD, ready=False).id)
        exam = exam_for(db, self.caller, exam_id, Can.UPLOAD)
        parsed = parse_late(db, exam, _contents(path), _contents(self.grades), options)
        file, incoming = read_late(db, exam, parsed, options)
        scales = suggest_scales(file, self.options.levels)
        merge = merging.Merge(db, self.caller, exam_id, incoming, scales)

        def begin() -> Plan:
            plan = merge.plan()
            merge.begin(at_random=self.scores_are_random)
            return plan

        plan = plan_merge(db, exam, incoming) if self.dry_run else patiently(db, begin)
        if not self.dry_run:
            merge.carry_on(self)
        outcome = (
            f"{'would merge' if self.dry_run else 'merged'} {len(plan.added):,} new, "
            f"{len(plan.changed):,} changed and {plan.unchanged:,} unchanged answers"
        )
        return [outcome, *_remarks(file), *plan.warnings]


def _contents(path: Path | None) -> bytes:
    if path is None:
        return b""
    with path.open("rb") as file:
        return contents(file)


def _remarks(file: AnswerFile) -> list[str]:
    return [*file.notes, *(f"Left out: {line}" for line in file.left_out)]
