"""Gives every response of a prompt its mark, and stores the result before anyone sees it."""

from typing import cast

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.caching import keep, recall
from app.db import writing
from app.exams.models import Prompt
from app.exams.service import lock_exam
from app.grading.external_marks import evidence_of, external_forecast
from app.grading.hand_marks import HandMarks, hand_marks
from app.grading.learner import model_of
from app.grading.models import Freeze, FreezeKind, FrozenSheet, StoredSheet
from app.grading.roster import NO_ROW
from app.grading.sheets import Sheet, load_sheet, store_sheet, stored_id
from app.scoring.arrays import NO_LEVEL, SETTLED, Source
from app.scoring.learner.forecast import forecast


def holding(exam_id: int) -> Select[Freeze]:
    """The freeze, if any, whose machine marks are being served."""
    return select(Freeze).where(
        Freeze.exam_id == exam_id, Freeze.kind == FreezeKind.HOLD, Freeze.ended_at.is_(None)
    )


def sheet_of(db: Session, prompt: Prompt) -> Sheet:
    slot = ("sheet", prompt.id)
    if found := recall(slot, prompt.version):
        return cast(Sheet, found)
    hand = hand_marks(db, prompt)
    if sheet_id := stored_id(db, prompt.id, hand.version):
        return keep(slot, hand.version, load_sheet(db, sheet_id, hand.version))
    sheet = _mark(db, prompt, hand)
    with writing(db):
        lock_exam(db, prompt.exam_id)
        if sheet_id := stored_id(db, prompt.id, hand.version):
            # Another process was quicker, and everyone must see the same marks.
            sheet = load_sheet(db, sheet_id, hand.version)
        elif db.scalar(select(Prompt.version).where(Prompt.id == prompt.id)) == hand.version:
            store_sheet(db, sheet)
    return keep(slot, hand.version, sheet)


def _sheet_to_follow(db: Session, prompt: Prompt, hand: HandMarks) -> tuple[Sheet | None, bool]:
    """The frozen sheet, or else one that the same model filled; and whether it is frozen."""
    sheets = select(StoredSheet.id, StoredSheet.version).where(StoredSheet.prompt_id == prompt.id)
    held = holding(prompt.exam_id).with_only_columns(Freeze.id)
    frozen = db.execute(sheets.join(FrozenSheet).where(FrozenSheet.freeze_id.in_(held))).first()
    same_model = sheets.where(StoredSheet.model_key == hand.model_key)
    found = frozen or db.execute(same_model.order_by(StoredSheet.id.desc())).first()
    return load_sheet(db, *found) if found else None, frozen is not None


def _mark(db: Session, prompt: Prompt, hand: HandMarks) -> Sheet:
    roster, scale = hand.roster, prompt.scale
    earlier, is_frozen = _sheet_to_follow(db, prompt, hand)
    level, source, waiting = hand.level.copy(), hand.source.copy(), hand.unsettled
    confidence = np.full(len(level), np.nan, np.float32)
    probabilities = np.full((len(level), len(scale)), 1 / len(scale), np.float32)
    probabilities[~waiting] = np.eye(len(scale))[level[~waiting]]

    external, pairs = waiting & (roster.predicted != NO_LEVEL), 0
    if external.any():
        evidence, given = evidence_of(db, prompt, hand), roster.predicted[external]
        chances, pairs = evidence.rows(len(scale)), evidence.pairs
        level[external], source[external] = given, Source.EXTERNAL
        confidence[external], probabilities[external] = chances[given, given], chances[given]
        waiting &= ~external

    expected, model_key = None, hand.model_key
    if earlier is not None:
        _, here, there = np.intersect1d(
            roster.response, earlier.response, assume_unique=True, return_indices=True
        )
        following = hand.unsettled if is_frozen else waiting
        stands = following[here] & ~np.isin(earlier.source[there], SETTLED)
        here, there = here[stands], there[stands]
        level[here], source[here] = earlier.level[there], earlier.source[there]
        confidence[here] = earlier.confidence[there]
        probabilities[here] = earlier.probabilities[there]
        waiting[here] = False
        expected = earlier.forecast
        if earlier.model_key != model_key:
            # Frozen marks are not this model's, so they must not be followed after the freeze.
            model_key = ""

    waiting &= roster.row != NO_ROW
    if waiting.any() and (model := model_of(db, prompt, hand)).ready:
        prediction, rows = model.predict(), roster.row[waiting]
        level[waiting], source[waiting] = prediction.levels[rows], Source.MODEL
        confidence[waiting] = prediction.confidence[rows]
        probabilities[waiting] = prediction.probabilities[rows]
        expected = expected or forecast(model)

    doubted = confidence[source == Source.EXTERNAL].astype(np.float64)
    return Sheet(
        prompt_id=prompt.id,
        version=hand.version,
        model_key=model_key,
        scale=scale,
        forecast=expected,
        external_forecast=external_forecast(doubted, pairs) if len(doubted) else None,
        response=roster.response,
        student=roster.student,
        group=roster.group,
        level=level,
        source=source,
        confidence=confidence,
        probabilities=probabilities,
    )
