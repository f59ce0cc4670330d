"""Which machine marks are frozen for a check. `grading.freezing` starts and ends that."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt
from app.marks.hand_marks import hand_marks
from app.marks.models import Freeze, FreezeKind, FrozenSheet, StoredSheet
from app.marks.sheets import load_sheet
from app.scoring.arrays import Ints, Source


def holds(exam_id: int, prompt_ids: Collection[int] | None = None) -> Select[Freeze]:
    """The freezes in force: all, or those that cover any of these prompts."""
    found = select(Freeze).filter_by(exam_id=exam_id, kind=FreezeKind.HOLD, ended_at=None)
    if prompt_ids is None:
        return found
    return found.where(Freeze.only_prompt_id.is_(None) | Freeze.only_prompt_id.in_(prompt_ids))


def hold_of(db: Session, exam: Exam, prompt_id: int | None) -> Freeze | None:
    """The freeze in force for just that prompt, or with None for the whole exam."""
    found = holds(exam.id).filter_by(only_prompt_id=prompt_id)
    return db.scalar(found.execution_options(populate_existing=True))


def frozen_prompt_ids(db: Session, exam: Exam) -> set[int]:
    covers = Freeze.only_prompt_id.is_(None) | (Freeze.only_prompt_id == Prompt.id)
    frozen = select(Prompt.id).where(
        Prompt.exam_id == exam.id, holds(exam.id).where(covers).exists()
    )
    return set(db.scalars(frozen))


def grades_learnt_from(db: Session, prompt: Prompt, ids: Ints) -> Ints:
    """For these responses. A frozen mark is from the model as it was then, any other as it is."""
    taught = np.full(len(ids), len(hand_marks(db, prompt).taught_rows))
    held = holds(prompt.exam_id, [prompt.id]).with_only_columns(Freeze.id)
    frozen = select(StoredSheet.id, StoredSheet.version, FrozenSheet.taught).join(FrozenSheet)
    ours = frozen.where(FrozenSheet.freeze_id.in_(held), StoredSheet.prompt_id == prompt.id)
    for sheet_id, version, then in db.execute(ours.order_by(FrozenSheet.freeze_id.desc())).all():
        sheet = load_sheet(db, sheet_id, version)
        taught[np.isin(ids, sheet.response[sheet.source == Source.MODEL])] = then
    return taught
