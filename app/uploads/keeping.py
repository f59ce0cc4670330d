"""Keeps the marks and notes of the answers that a merge leaves alone."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt, Response
from app.grading.hand_marks import HandMarks, hand_marks
from app.grading.models import Grade, StoredSheet
from app.grading.roster import NO_ROW
from app.grading.sheets import load_sheet, store_sheet
from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.text.twins import twin_key
from app.tables import random_stamp
from app.uploads.rows import ImportedGrades

REASON = "Kept from the same answer, which has since been replaced or erased."


def _taught_levels(hand: HandMarks, key_of: Callable[[str], str]) -> dict[str, int]:
    """By twin key."""
    return {
        key_of(hand.roster.texts[row]): level
        for row, level in zip(hand.taught_rows.tolist(), hand.taught_levels.tolist(), strict=True)
    }


def keep_twins_marks(db: Session, prompt: Prompt, before: HandMarks, user_id: int) -> None:
    """Twins follow a grade, which may have left with a replaced answer. Give it to them."""
    key_of = cache(partial(twin_key, case_sensitive=prompt.case_sensitive))
    after, taught = hand_marks(db, prompt), _taught_levels(before, key_of)
    roster = after.roster
    keys = [key_of(text) for text in roster.texts]
    by_owner = {key_of(before.roster.texts[row]) for row in before.owners_rows}
    actions = _own_actions(before, key_of, user_id)
    # The extra last place is where NO_ROW points.
    owed = np.array([*(taught.get(key, NO_LEVEL) for key in keys), NO_LEVEL])[roster.row]
    follows = (after.source == Source.TWIN) | (after.unsettled & (roster.row != NO_ROW))
    wronged = follows & ~after.apart & (owed != NO_LEVEL) & (owed != after.level)
    grades, rows, led = ImportedGrades(user_id, at_random=False), [], set()
    for place in np.flatnonzero(wronged):
        if roster.row[place] in led:
            continue
        # One grade leads a group that has none. In a group that has another, each needs its own.
        apart = bool(after.source[place] == Source.TWIN)
        if not apart:
            led.add(roster.row[place])
        row = grades.row(prompt, int(roster.response[place]), prompt.scale[owed[place]].points)
        key = keys[roster.row[place]]
        kept = {"apart": apart, "by_owner": key in by_owner, "reason": REASON}
        rows.append({**row, **kept, "action": actions.get((key, owed[place]), row["action"])})
    if rows:
        db.connection().execute(insert(Grade), rows)
        prompt.touch()


def _own_actions(
    hand: HandMarks, key_of: Callable[[str], str], user_id: int
) -> dict[tuple[str, int], int]:
    """By twin key and level. Undoing one, an import above all, must take what was kept of it."""
    own = (hand.grader == user_id) & ~hand.apart & (hand.roster.row != NO_ROW)
    return {
        (key_of(hand.roster.texts[row]), level): action
        for row, level, action in np.c_[hand.roster.row, hand.level, hand.action][own].tolist()
    }


def keep_machine_marks(db: Session, prompt: Prompt, before: HandMarks) -> None:
    """New answers shift the model a little. Its marks stand all the same, until the next grade."""
    stored = db.execute(
        select(StoredSheet.id, StoredSheet.version)
        .where(StoredSheet.prompt_id == prompt.id, StoredSheet.model_key == before.model_key)
        .order_by(StoredSheet.id.desc())
    ).first()
    if stored:
        sheet, key = load_sheet(db, *stored), hand_marks(db, prompt).model_key
        store_sheet(db, replace(sheet, version=random_stamp(), model_key=key))


def keep_notes(db: Session, exam: Exam, successors: Mapping[int, int]) -> None:
    """A new mark from another system makes a new response, though the words are the same."""
    if not successors:
        return
    noted = select(Response.id, Response.comment, Response.flag).join(Prompt)
    has_note = Response.comment.is_not(None) | Response.flag.is_not(None)
    if notes := [
        {"id": successors[old_id], "comment": comment, "flag": flag}
        for old_id, comment, flag in db.execute(noted.where(Prompt.exam_id == exam.id, has_note))
        if old_id in successors
    ]:
        db.execute(update(Response), notes)
