"""The marks as they stand, each stored before anyone sees it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import keep, recall, remember
from app.db import step_out, writing
from app.exams.cohort import cohort_of
from app.exams.merges import wait_for_merge
from app.exams.models import Exam, LateAnswers, Prompt
from app.exams.overall import rule_of
from app.exams.service import lock_exam, prompts_of
from app.marks.earlier_pools import carry_pool
from app.marks.exam_marks import ExamMarks
from app.marks.hand_marks import hand_marks
from app.marks.machine.marking import new_sheet
from app.marks.models import StoredSheet
from app.marks.sheets import Sheet, load_sheet, store_sheet, stored_id
from app.tables import random_stamp
from app.turns import one_at_a_time, pass_turn

SHEETS_PER_WRITE = 20


def live_marks(db: Session, exam: Exam) -> ExamMarks:
    """The marks as they stand: frozen machine marks while there is a freeze, and every grade."""
    sheets = sheets_of(db, prompts_of(db, exam))
    # After the sheets, so that it has every student who is in them.
    db.flush()
    db.refresh(exam)
    if exam.late_answers is LateAnswers.STORING:
        wait_for_merge(db, exam.id)
        return live_marks(db, exam)
    return ExamMarks(sheets, cohort_of(db, exam), rule_of(exam))


def sheets_of(db: Session, prompts: Sequence[Prompt]) -> list[Sheet]:
    """The prompts are of one exam."""
    found = {prompt.id: recall(("sheet", prompt.ref), prompt.version) for prompt in prompts}
    missing = [prompt for prompt in prompts if found[prompt.id] is None]
    if not all(prompt.is_touched for prompt in missing):
        # All at once, since a change that needs one sheet mostly needs the exam's.
        exam_id = missing[0].exam_id
        step_out(db, ("sheets", exam_id), lambda: live_marks(db, db.get_one(Exam, exam_id)))
    for start in range(0, len(missing), SHEETS_PER_WRITE):
        some = missing[start : start + SHEETS_PER_WRITE]
        for prompt, sheet in zip(some, _stored_or_made(db, some), strict=True):
            found[prompt.id] = keep(("sheet", prompt.ref), sheet.version, sheet)
    return cast(list[Sheet], [found[prompt.id] for prompt in prompts])


def _stored_or_made(db: Session, prompts: Sequence[Prompt]) -> list[Sheet]:
    sheets, made = {}, {}
    for prompt in prompts:
        pass_turn(db)
        hand = hand_marks(db, prompt)
        if stored := _stored(db, prompt.id, hand.version):
            sheets[prompt.id] = stored
            continue
        with one_at_a_time(db, slot := ("new sheet", prompt.ref)):
            made[prompt.id] = remember(slot, hand.version, partial(new_sheet, db, prompt, hand))
    if made:
        with writing(db):
            lock_exam(db, prompts[0].exam_id)
            versions = select(Prompt.id, Prompt.version).where(Prompt.id.in_(made))
            current = dict(db.execute(versions).all())
            for prompt_id, sheet in made.items():
                # If another process was quicker, its marks are the ones that everyone sees.
                sheets[prompt_id] = _stored(db, prompt_id, sheet.version) or sheet
                if sheets[prompt_id] is sheet and current.get(prompt_id) == sheet.version:
                    store_sheet(db, sheet)
    return [sheets[prompt.id] for prompt in prompts]


def _stored(db: Session, prompt_id: int, version: int) -> Sheet | None:
    sheet_id = stored_id(db, prompt_id, version)
    return load_sheet(db, sheet_id, version) if sheet_id else None


def keep_machine_marks(db: Session, prompt: Prompt, model_key: str) -> None:
    """New answers shift the model a little. Its marks stand all the same, until the next grade."""
    carry_pool(db, prompt, model_key)
    stored = db.execute(
        select(StoredSheet.id, StoredSheet.version)
        .where(StoredSheet.prompt_id == prompt.id, StoredSheet.model_key == model_key)
        .order_by(StoredSheet.id.desc())
    ).first()
    if stored:
        sheet, key = load_sheet(db, *stored), hand_marks(db, prompt).model_key
        store_sheet(db, replace(sheet, version=random_stamp(), model_key=key))
