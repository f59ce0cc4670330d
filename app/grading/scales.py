"""Changing a question's scale and wording. It needs `writing` and the exam's lock."""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np
from sqlalchemy import case, literal, select, update
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid
from app.exams.keys import key_of
from app.exams.models import Exam, Prompt, Response
from app.exams.scales import Scale, level_for_blanks, level_of, listed
from app.grading.freezing import thaw
from app.grading.models import HeldGrade
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.resolution import Given
from app.marks.samples import open_sample
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.learner.selection import STRATEGIES
from app.scoring.text.keys.key import needs_capitals
from app.scoring.text.twins import twin_key
from app.tables import ExactPoints

Carry = Mapping[Decimal, Decimal | None]
"""From old points to new ones, or to None for "mark these answers again"."""


def set_scale(
    db: Session, exam: Exam, prompt: Prompt, scale: Scale, carry: Carry | None = None
) -> None:
    """Grades keep their points unless `carry` says otherwise. None is dropped unasked."""
    if prompt.rubric:
        raise Conflict(
            f"The scale of “{prompt.name}” follows from its rubric. Change that instead."
        )
    old, carry = prompt.scale, carry or {}
    for points in carry:
        level_of(old, points)
    on_scale = {level.points: level.points for level in scale}
    becomes = {level.points: carry.get(level.points, on_scale.get(level.points)) for level in old}
    stranded = [
        points
        for points in points_in_use(db, prompt)
        if becomes[points] is None and points not in carry
    ]
    if stranded:
        raise Conflict(
            f"Some answers have {' or '.join(map(str, stranded))} points, which the new scale "
            "lacks. Keep that level, or say what those marks become."
        )

    if becomes != on_scale:
        thaw(db, exam, f"The scale of “{prompt.name}” changed.", [prompt.id])
        start_version(db, prompt, scale, becomes)

    if becomes != on_scale or scale != old:
        # New names or feedback leave the model, and so every mark, as it is.
        descriptions = [[level.description for level in levels] for levels in (old, scale)]
        prompt.levels = [level.stored() for level in scale]
        prompt.touch(pool=becomes != on_scale or descriptions[0] != descriptions[1])
        moved = [
            f"{was.normalize():f} "
            + ("is marked again" if to is None else f"became {to.normalize():f}")
            for was, to in carry.items()
            if was != to
        ]
        same = listed(old) == listed(scale)
        change = "same points" if same else f"from {listed(old)} to {listed(scale)}"
        note_of(db, exam, Action.SCALE_CHANGED, "; ".join([f"“{prompt.name}”, {change}", *moved]))


def start_version(
    db: Session,
    prompt: Prompt,
    scale: Scale,
    becomes: Carry,
    items: list[list[int]] | None = None,
) -> None:
    """Record what each level `becomes`, and where each of a new rubric's `items` comes from."""
    carry = [None if new is None else level_of(scale, new) for new in becomes.values()]
    earlier: dict[str, object] = {"levels": prompt.levels, "carry": carry}
    if prompt.stored_rubric:
        earlier |= {"rubric": prompt.stored_rubric, "items": items}
    prompt.earlier_scales = [*prompt.earlier_scales, earlier]
    prompt.levels, prompt.blank_level = [one.stored() for one in scale], level_for_blanks(scale)
    prompt.touch(pool=True)
    _carry_outside_marks(db, prompt, becomes)


def points_in_use(db: Session, prompt: Prompt) -> list[Decimal]:
    """Those of the marks that are points alone. Ticks bring their own to any rubric."""
    hand, scale = hand_marks(db, prompt), prompt.scale
    held = select(HeldGrade.level, HeldGrade.scale_version).filter_by(prompt_id=prompt.id)
    waiting = [prompt.level_now(*one) for one in db.execute(held.distinct())]
    graded = [
        *hand.level[(hand.source == Source.HUMAN) & (hand.ticks == NO_LEVEL).all(axis=1)],
        *(one for one in waiting if one is not None),
    ]
    taught = hand.taught_levels[~np.isin(hand.taught_rows, list(hand.taught_ticks))]
    used = np.unique(np.concatenate([np.array(graded, np.int64), taught, hand.roster.predicted]))
    return [scale[level].points for level in used[used >= 0]]


def _carry_outside_marks(db: Session, prompt: Prompt, becomes: Carry) -> None:
    marked = select(Response.id).where(
        Response.prompt_id == prompt.id, Response.predicted.is_not(None)
    )
    cases = [(Response.predicted == old, literal(new, ExactPoints)) for old, new in becomes.items()]
    db.execute(
        update(Response)
        .where(Response.id.in_(marked))
        .values(predicted=case(*cases))
        .execution_options(synchronize_session=False)
    )


def set_wording(
    db: Session, exam: Exam, prompt: Prompt, text: str, reference: str, case_sensitive: bool
) -> None:
    if case_sensitive != prompt.case_sensitive:
        if needs_capitals(key_of(prompt)):
            raise Conflict("Capital letters matter to this question’s key. Change the key first.")
        if open_sample(db, exam):
            raise Conflict("Which answers count as the same can’t change while a check is open.")
        if not case_sensitive:
            _require_capitals_unused(hand_marks(db, prompt))
        thaw(db, exam, f"Which answers to “{prompt.name}” are the same changed.", [prompt.id])
        prompt.capitals_since = None
    wording = (text, reference, case_sensitive)
    if wording != (prompt.text, prompt.reference, prompt.case_sensitive):
        prompt.text, prompt.reference, prompt.case_sensitive = wording
        prompt.touch(pool=True)


def _require_capitals_unused(hand: HandMarks) -> None:
    """Texts that become twins share one mark, so one of two grades would be lost."""
    first: dict[str, Given] = {}
    for row, grade in hand.of_text.items():
        text = hand.roster.texts[row]
        other = first.setdefault(twin_key(text), grade)
        if (other.level, other.ticks) != (grade.level, grade.ticks):
            raise Conflict(
                f"“{hand.roster.texts[other.row][:80]}” and “{text[:80]}” would count as the same "
                "answer, but have different marks. Give them the same mark first."
            )


def set_strategy(prompt: Prompt, strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise Invalid(f"The queue’s strategy must be one of: {', '.join(STRATEGIES)}.")
    prompt.strategy = strategy
