"""Pinning an exam's marks. Whatever changes something needs `writing` and the exam's lock."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.arrays import pack, unpack
from app.exams.cohort import Cohort
from app.exams.models import Exam, Prompt
from app.exams.overall import OverallRule
from app.marks.exam_marks import ExamMarks, fingerprint
from app.marks.hand_marks import hand_marks
from app.marks.machine import live_marks
from app.marks.models import (
    Freeze,
    FreezeKind,
    FrozenSheet,
    StoredSheet,
)
from app.marks.sheets import load_sheet, store_sheet, stored_id


def pin(db: Session, exam: Exam, kind: FreezeKind, only_prompt_id: int | None = None) -> Freeze:
    marks = live_marks(db, exam)
    freeze = Freeze(
        exam_id=exam.id,
        kind=kind,
        only_prompt_id=only_prompt_id,
        rule=exam.rule,
        cohort=pack(**vars(marks.cohort)),
        fingerprint=fingerprint(exam, marks),
    )
    db.add(freeze)
    db.flush()
    for sheet in marks.sheets:
        sheet_id = stored_id(db, sheet.prompt_id, sheet.version) or store_sheet(db, sheet)
        taught = len(hand_marks(db, db.get_one(Prompt, sheet.prompt_id)).taught_rows)
        db.add(FrozenSheet(freeze_id=freeze.id, sheet_id=sheet_id, taught=taught))
    db.flush()
    return freeze


def pinned_marks(db: Session, freeze_id: int) -> ExamMarks:
    freeze = db.get_one(Freeze, freeze_id)
    sheets = db.execute(
        select(StoredSheet.id, StoredSheet.version)
        .join(FrozenSheet)
        .where(FrozenSheet.freeze_id == freeze_id)
        .order_by(StoredSheet.prompt_id)
    ).all()
    return ExamMarks(
        [load_sheet(db, *sheet) for sheet in sheets],
        Cohort(**unpack(freeze.cohort)),
        OverallRule.model_validate(freeze.rule),
    )
