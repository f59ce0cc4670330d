"""Pinning an exam's marks. Whatever changes something needs `writing` and the exam's lock."""

from collections.abc import Sequence

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.arrays import pack, unpack
from app.exams.cohort import Cohort
from app.exams.models import Exam, Prompt
from app.exams.overall import OverallRule
from app.exams.service import prompts_of
from app.marks.exam_marks import ExamMarks, fingerprint
from app.marks.hand_marks import hand_marks
from app.marks.machine.live import live_marks
from app.marks.models import (
    Freeze,
    FreezeKind,
    FrozenSheet,
    StoredSheet,
)
from app.marks.sheets import Sheet, add_sheet, load_sheet, store_sheet, stored_id
from app.tables import random_stamp


def pin(db: Session, exam: Exam, kind: FreezeKind, only_prompt_id: int | None = None) -> Freeze:
    prompts, marks = prompts_of(db, exam), live_marks(db, exam)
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
    sheets = select(StoredSheet.prompt_id, StoredSheet.version, StoredSheet.id).join(Prompt)
    ours = db.execute(sheets.where(Prompt.exam_id == exam.id))
    stored = {(prompt_id, version): sheet_id for prompt_id, version, sheet_id in ours}
    rows = [
        {
            "freeze_id": freeze.id,
            "sheet_id": stored.get((prompt.id, sheet.version)) or store_sheet(db, sheet),
            "taught": len(hand_marks(db, prompt).taught_rows),
        }
        for prompt, sheet in zip(prompts, marks.sheets, strict=True)
    ]
    db.execute(insert(FrozenSheet), rows)
    return freeze


def pin_amended(db: Session, freeze_id: int, sheets: Sequence[Sheet]) -> Freeze:
    """Another pin's students and rule, with these sheets in place of its own."""
    earlier = db.get_one(Freeze, freeze_id)
    freeze = Freeze(
        exam_id=earlier.exam_id,
        kind=FreezeKind.RECORD,
        rule=earlier.rule,
        cohort=earlier.cohort,
        fingerprint=str(random_stamp()),
    )
    db.add(freeze)
    db.flush()
    theirs = select(StoredSheet.prompt_id, FrozenSheet.taught).join(FrozenSheet)
    taught = dict(db.execute(theirs.where(FrozenSheet.freeze_id == freeze_id)).all())
    for sheet in sheets:
        sheet_id = stored_id(db, sheet.prompt_id, sheet.version) or add_sheet(db, sheet)
        db.add(FrozenSheet(freeze_id=freeze.id, sheet_id=sheet_id, taught=taught[sheet.prompt_id]))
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
