"""A prompt's stored readings, as evidence for its model."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Prompt
from app.exams.scales import level_of
from app.marks.hand_marks import HandMarks
from app.marks.models import Reader, ReaderKind, Reading
from app.marks.roster import NO_PLACE, NO_ROW, Roster
from app.scoring.arrays import NO_LEVEL, Floats, Ints
from app.scoring.learner.readings import Readings


class Item(NamedTuple):
    key: str
    text: str
    points: Decimal


def items_of(prompt: Prompt) -> tuple[Item, ...]:
    """What a reader is to tick. A prompt that is marked by levels has none."""
    items = rubric.items if (rubric := prompt.rubric) else ()
    return tuple(Item(str(item.id), item.text, item.points) for item in items)


def levels_today(prompt: Prompt, reader: Reader) -> Callable[[int, list[str] | None], int | None]:
    """From a reading's level and ticks. After a change of rubric, the ticks are scored anew."""
    rubric, scale = prompt.rubric, prompt.scale
    is_rescored = reader.scale_version != prompt.scale_version and any(
        item.key in reader.items for item in items_of(prompt)
    )

    @cache
    def today(level: int, ticks: frozenset[str] | None) -> int | None:
        if rubric is None or ticks is None or not is_rescored:
            return prompt.level_now(level, reader.scale_version)
        ticked = rubric.ticks_of([one for one in rubric.ids if str(one) in ticks])
        return level_of(scale, rubric.total(ticked))

    return lambda level, ticks: today(level, None if ticks is None else frozenset(ticks))


class _Loaded(list[Readings]):
    @property
    def nbytes(self) -> int:
        return sum(40 * len(one.levels) + getattr(one.ticks, "nbytes", 0) for one in self)


def readers_of(db: Session, prompt: Prompt) -> Sequence[Reader]:
    readers = select(Reader).filter_by(prompt_id=prompt.id).order_by(Reader.id)
    return db.scalars(readers.execution_options(populate_existing=True)).all()


def readings_of(db: Session, prompt: Prompt, hand: HandMarks) -> list[Readings]:
    """One for each reader that has read anything, by the roster's rows and on today's scale."""
    if hand.readings_version is None:
        return []

    def load() -> _Loaded:
        each = (_load(db, prompt, hand.roster, reader) for reader in readers_of(db, prompt))
        return _Loaded(one for one in each if one is not None)

    return remember(("readings", prompt.ref), (hand.pool_version, hand.readings_version), load)


def rows_of(roster: Roster, response_ids: Sequence[int]) -> Ints:
    gone = (NO_ROW, NO_PLACE)
    return np.array([roster.whereabouts.get(one, gone)[0] for one in response_ids], np.int64)


def _load(db: Session, prompt: Prompt, roster: Roster, reader: Reader) -> Readings | None:
    stored = db.execute(
        select(Reading.response_id, Reading.level, Reading.confidence, Reading.merit, Reading.ticks)
        .where(Reading.reader_id == reader.id, Reading.id <= reader.in_use_to)
        .where(Reading.level.is_not(None) | Reading.merit.is_not(None))
        .order_by(Reading.id)
    ).all()
    # Of twins that were each given a reading, the first counts.
    rows, first = np.unique(rows_of(roster, [one.response_id for one in stored]), return_index=True)
    kept, rows = [stored[at] for at in first[rows != NO_ROW]], rows[rows != NO_ROW]
    if not kept:
        return None

    def by_row(values: Sequence[object], *width: int) -> Floats:
        column = np.full((len(roster.texts), *width), np.nan)
        column[rows] = np.array(values, np.float64)
        return column

    if reader.kind is ReaderKind.ENTAILMENT:
        return Readings.of_merit(reader.label, by_row([one.merit for one in kept]))
    today = levels_today(prompt, reader)
    levels = by_row([today(one.level, one.ticks) for one in kept])
    keys = [item.key for item in items_of(prompt)] or reader.items
    ticks = [
        [
            key in one.ticks if one.ticks is not None and key in reader.items else None
            for key in keys
        ]
        for one in kept
    ]
    return Readings(
        reader.label,
        np.nan_to_num(levels, nan=NO_LEVEL).astype(np.int64),
        by_row([one.confidence for one in kept]),
        by_row(ticks, len(keys)) if keys else None,
    )
