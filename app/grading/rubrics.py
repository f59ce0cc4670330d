"""Changing a question's rubric. It needs `writing` and the exam's lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid
from app.exams.carrying import Carried, carrier_of
from app.exams.models import Exam, Prompt
from app.exams.rubrics import NO_POINTS, Item, Rubric, carried
from app.exams.scales import level_of
from app.grading.freezing import thaw
from app.grading.scales import Carry, points_in_use, start_version
from app.marks.hand_marks import hand_marks, is_kept
from app.marks.models import Grade
from app.marks.sheets import widen_sheets
from app.points import from_units, to_units
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL

IDS_PER_PROMPT = 1_000


class Draft(NamedTuple):
    """An item as it is to be. Without an id it is new, unless one that is left has its text."""

    id: int | None
    text: str
    points: Decimal
    feedback: str = ""
    merges: Sequence[int] = ()
    """The ids of other items that become part of it: it is ticked wherever one of them was."""


@dataclass(frozen=True)
class Change:
    rubric: Rubric
    sources: list[list[int]]
    """For each item, the positions in the present rubric that its ticks come from."""
    moves_points: bool
    moves_marks: bool
    """The machine's, too, which new wording can move. New feedback moves none."""


def plan_change(
    prompt: Prompt,
    drafts: Sequence[Draft],
    *,
    start_points: Decimal | None = None,
    min_points: Decimal | None = None,
    max_points: Decimal | None = None,
) -> Change:
    """By default a rubric that only deducts starts from full marks, and any other from 0."""
    if prompt.key:
        raise Conflict(f"“{prompt.name}” has an answer key. Remove that before giving it a rubric.")
    old = prompt.rubric or Rubric(())
    named = [one for draft in drafts for one in (draft.id, *draft.merges) if one is not None]
    old.ticks_of(named)
    if len(set(named)) < len(named):
        raise Invalid("An item can be kept or merged only once.")
    left = {item.text: item.id for item in old.items if item.id not in named}
    new_ids, items, sources = count(_last_id(prompt) + 1), [], []
    for draft in drafts:
        own = draft.id or left.pop(draft.text, None)
        items.append(Item(own or next(new_ids), draft.text, draft.points, draft.feedback))
        sources.append([old.ids.index(one) for one in (own, *draft.merges) if one])
    if start_points is None:
        full = prompt.scale[-1].points if max_points is None else max_points
        start_points = NO_POINTS if any(item.points > 0 for item in items) else full
    rubric = Rubric.from_stored(Rubric(tuple(items), start_points, min_points, max_points).stored())
    rubric.scale()
    is_same = sources == [[at] for at in range(len(old.items))] and rubric.tally == old.tally
    is_reworded = [item.text for item in items] != [item.text for item in old.items]
    return Change(rubric, sources, not is_same, not is_same or is_reworded)


def _last_id(prompt: Prompt) -> int:
    """No id is used twice, and one question's don't fit another."""
    rubrics = [prompt.stored_rubric, *(change.get("rubric") for change in prompt.earlier_scales)]
    ids = [item["id"] for rubric in rubrics if rubric for item in rubric["items"]]
    return int(max(ids, default=prompt.id * IDS_PER_PROMPT))


def set_rubric(
    db: Session, exam: Exam, prompt: Prompt, change: Change, carry: Carry | None = None
) -> None:
    """Ticks are scored anew. Marks that are points alone keep them, but for `carry`."""
    rubric = change.rubric
    if rubric == prompt.rubric and not carry:
        return
    if change.moves_marks or carry:
        thaw(db, exam, f"The rubric of “{prompt.name}” changed.", [prompt.id])
    if change.moves_points or carry:
        _rescore(db, prompt, change, carry or {})
    prompt.stored_rubric = rubric.stored()
    prompt.touch(pool=change.moves_marks)
    # Not their texts, which may quote a student. The record outlasts an erasure.
    items = ", ".join(f"{item.points:+f}" for item in rubric.items)
    note_of(
        db, exam, Action.RUBRIC_CHANGED, f"“{prompt.name}”, out of {rubric.cap}: items of {items}"
    )


def _rescore(db: Session, prompt: Prompt, change: Change, carry: Carry) -> None:
    rubric, old, in_use = change.rubric, prompt.scale, points_in_use(db, prompt)
    for points in carry:
        level_of(old, points)
    wanted = {level.points: carry.get(level.points, level.points) for level in old}
    fitting = {
        was: from_units(to_units(to))
        for was, to in wanted.items()
        if to is not None and rubric.floor <= to <= rubric.cap
    }
    if stranded := [one for one in in_use if one not in fitting and wanted[one] is not None]:
        raise Conflict(
            f"Some answers would have {' or '.join(str(wanted[one]) for one in stranded)} points, "
            f"but this rubric goes from {rubric.floor} to {rubric.cap}. "
            "Say what those marks become."
        )
    given = {fitting.get(points) for points in in_use}
    # Overruled grades too, since an undo can bring one back.
    for level, ticks, adjustment in _every_mark(db, prompt):
        if ticks is not None and adjustment:
            given |= rubric.totals(carried(ticks, change.sources), adjustment)
        elif ticks is None and level != NO_LEVEL:
            given.add(fitting.get(old[level].points))
    scale = rubric.scale(points for points in given if points is not None)
    on_scale = {level.points: level.points for level in scale}
    becomes = {was: on_scale.get(fitting[was]) if was in fitting else None for was in wanted}
    start_version(db, prompt, scale, becomes, change.sources)


def _every_mark(db: Session, prompt: Prompt) -> set[Carried]:
    given = select(Grade.level, Grade.scale_version, Grade.ticks, Grade.adjustment).distinct()
    today = carrier_of(prompt)
    return {today(*one) for one in db.execute(given.where(Grade.prompt_id == prompt.id, is_kept()))}


def add_levels(db: Session, prompt: Prompt, totals: Collection[Decimal]) -> None:
    """Make room on a rubric's scale for adjusted totals. That moves no mark, and ends no freeze."""
    old, rubric = prompt.scale, prompt.rubric
    same = {level.points: level.points for level in old}
    if rubric and set(totals) - same.keys():
        scale = rubric.scale([*same, *totals])
        start_version(db, prompt, scale, same, [[at] for at in range(len(rubric.items))])
        widen_sheets(db, prompt.id, old, scale)
        db.flush()


def remove_rubric(db: Session, exam: Exam, prompt: Prompt) -> None:
    """Back to levels, one for each total. Every mark keeps its points."""
    if prompt.rubric is None:
        return
    if hand_marks(db, prompt).half_judged.any():
        raise Conflict(
            f"Some grades for “{prompt.name}” would be lost, as an item is not yet judged on them. "
            "Judge that item, or remove it, first."
        )
    thaw(db, exam, f"“{prompt.name}” went back to levels.", [prompt.id])
    start_version(db, prompt, prompt.scale, {level.points: level.points for level in prompt.scale})
    prompt.stored_rubric = None
    note_of(db, exam, Action.RUBRIC_CHANGED, f"“{prompt.name}” went back to levels")
