"""Changing a question's key. It needs `writing` and the exam's lock."""

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.errors import Conflict
from app.exams.keys import key_of, marker_for
from app.exams.models import Exam, Example, Prompt, Response
from app.grading.freezing import thaw
from app.marks.hand_marks import hand_marks
from app.marks.models import Grade
from app.record.models import Action
from app.record.service import note_of
from app.scoring.text.keys.key import Key, needs_capitals
from app.scoring.text.twins import twin_key


def is_change(prompt: Prompt, key: Key | None) -> bool:
    old = key_of(prompt)
    return (old and old.model_dump()) != (key and key.model_dump())


def set_key(db: Session, exam: Exam, prompt: Prompt, key: Key | None) -> None:
    """None removes it. No hand-given mark moves."""
    if not is_change(prompt, key):
        return
    if key and prompt.rubric:
        raise Conflict(f"“{prompt.name}” has a rubric. Go back to levels before giving it a key.")
    if key:
        marker_for(prompt, key)
    thaw(db, exam, f"The key of “{prompt.name}” changed.", [prompt.id])
    if needs_capitals(key) and not prompt.case_sensitive:
        _make_capitals_matter(db, prompt)
    prompt.key = key.model_dump(exclude_unset=True) if key else None
    prompt.touch(pool=True)
    # Not what it accepts, which may be a student's words. The record outlasts an erasure.
    change = f"a {key.kind} key" if key else "removed"
    note_of(db, exam, Action.KEY_CHANGED, f"“{prompt.name}”, {change}")


def _make_capitals_matter(db: Session, prompt: Prompt) -> None:
    _spell_out_examples(db, prompt)
    prompt.capitals_since = {
        name: db.scalar(select(func.max(table.id)).where(table.prompt_id == prompt.id)) or 0
        for name, table in (("grade", Grade), ("response", Response))
    }
    prompt.case_sensitive = True


def _spell_out_examples(db: Session, prompt: Prompt) -> None:
    """An earlier exam's answer goes on marking those who wrote it with other capitals."""
    hand = hand_marks(db, prompt)
    if not hand.inherited.any():
        return
    places = {int(hand.roster.response[at]): at for at in np.flatnonzero(hand.inherited)}
    examples = db.scalars(select(Example.text).filter_by(prompt_id=prompt.id))
    known = {twin_key(text, case_sensitive=True) for text in examples}
    written = select(Response.id, Response.text).filter_by(prompt_id=prompt.id)
    for response_id, text in db.execute(written.order_by(Response.id)).all():
        spelling = twin_key(text or "", case_sensitive=True)
        if response_id in places and spelling not in known:
            known.add(spelling)
            example = Example(
                prompt_id=prompt.id,
                text=text,
                level=int(hand.level[places[response_id]]),
                scale_version=prompt.scale_version,
                confirmed=bool(hand.confirmed[places[response_id]]),
                source_response_id=response_id,
            )
            db.add(example)
