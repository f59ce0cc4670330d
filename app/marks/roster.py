"""A prompt's responses, sorted into twins."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import recall, remember
from app.exams.carrying import carrier_of
from app.exams.keys import marker_of
from app.exams.models import Example, Prompt, Response
from app.exams.rubrics import Ticks
from app.lazy import cached_property
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.text.twins import twin_key

NO_ROW = NO_PLACE = -1


@dataclass(frozen=True)
class Roster:
    """Arrays have a place for each response, in rising order of id."""

    response: Ints
    student: Ints
    row: Ints
    """The place of its text in `texts`; NO_ROW for a blank answer, or one without text."""
    blank: Flags
    predicted: Ints
    """The level that another system gave it, or else its text, or NO_LEVEL."""
    key_level: Ints
    """The level that the prompt's key gives its text, or NO_LEVEL."""
    texts: list[str]
    """One for each group of twins: the rows of the model's pool.

    Examples from an earlier exam that nobody wrote in this one come last, with a count of 0.
    """
    example_level: Ints
    """For each row, the level that it had in an earlier exam, or NO_LEVEL."""
    example_confirmed: Flags
    example_ticks: dict[int, Ticks]
    """By row. Where an item is not yet judged, the example has no level."""
    whereabouts: dict[int, tuple[int, int]]
    """By the id of any response, replaced ones too: the row of its text, and the place of its
    student's present answer if that is the same text. Either may be missing by now.
    """
    case_sensitive: bool

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.row[self.row != NO_ROW], minlength=len(self.texts))

    @cached_property
    def group(self) -> Ints:
        """The id of each response's first twin, which is often its own."""
        _, first, inverse = np.unique(self.row, return_index=True, return_inverse=True)
        return np.where(self.row == NO_ROW, self.response, self.response[first][inverse])

    @cached_property
    def nbytes(self) -> int:
        return 25 * self.response.nbytes + sum(map(sys.getsizeof, self.texts))

    @property
    def is_large(self) -> bool:
        """Whether a model of it can take seconds to make: from some 2,000 answers on."""
        return self.nbytes > 1 << 20

    def key_of(self, text: str) -> str:
        return twin_key(text, case_sensitive=self.case_sensitive)

    def row_of(self, text: str) -> int:
        """That of its twins, or NO_ROW."""
        return self._row_by_key.get(self.key_of(text), NO_ROW)

    @cached_property
    def _row_by_key(self) -> dict[str, int]:
        return {self.key_of(text): row for row, text in enumerate(self.texts)}

    def rows_with(self, responses: Flags) -> Flags:
        """The groups of twins that hold at least one of the flagged responses."""
        return (
            np.bincount(self.row[responses & (self.row != NO_ROW)], minlength=len(self.texts)) > 0
        )

    def twins_of(self, ids: ArrayLike) -> Flags:
        """The responses with these ids, and their twins."""
        return twins_among(self.response, self.group, ids)

    def place_of(self, response_id: int) -> int | None:
        _, place = self.whereabouts.get(response_id, (NO_ROW, NO_PLACE))
        return place if place != NO_PLACE and self.response.item(place) == response_id else None


def twins_among(response: Ints, group: Ints, ids: ArrayLike) -> Flags:
    """Which of `response` are in `ids`, or share a `group` with one that is."""
    return np.isin(group, group[np.isin(response, ids)])


def is_roster_loaded(prompt: Prompt) -> bool:
    return recall(("roster", prompt.ref), prompt.pool_version) is not None


def roster_of(db: Session, prompt: Prompt) -> Roster:
    """`prompt` must come from the session's present transaction."""
    return remember(("roster", prompt.ref), prompt.pool_version, lambda: _load(db, prompt))


def roster_as_of(db: Session, prompt: Prompt, last_id: int, replaced: int) -> Roster:
    """When that was the newest response, and only so many had been replaced."""
    every = [one for one in _responses(db, prompt) if one.id <= last_id]
    in_order = sorted((one.replaced_at, one.id) for one in every if one.replaced_at)
    return _sorted(db, prompt, every, {response_id for _, response_id in in_order[:replaced]})


def _load(db: Session, prompt: Prompt) -> Roster:
    every = _responses(db, prompt)
    return _sorted(db, prompt, every, {one.id for one in every if one.replaced_at})


class _Written(NamedTuple):
    id: int
    student_id: int
    text: str | None
    predicted: Decimal | None
    replaced_at: datetime | None


def _responses(db: Session, prompt: Prompt) -> list[_Written]:
    columns = select(*(getattr(Response, name) for name in _Written._fields))
    rows = db.execute(columns.where(Response.prompt_id == prompt.id).order_by(Response.id)).all()
    # A tuple's fields are read many times faster than a row's.
    return list(map(_Written._make, rows))


def _sorted(db: Session, prompt: Prompt, every: Sequence[_Written], replaced: set[int]) -> Roster:
    responses = [one for one in every if one.id not in replaced]
    row_of: dict[str | None, int] = {}
    texts: list[str] = []

    def key_of(text: str | None) -> str | None:
        return text and twin_key(text, case_sensitive=prompt.case_sensitive)

    def row_for(text: str | None) -> int:
        if (key := key_of(text)) and key not in row_of:
            row_of[key] = len(texts)
            texts.append(text or "")
        return row_of.get(key, NO_ROW)

    rows = [row_for(one.text) for one in responses]
    example_level, example_confirmed, example_ticks = _examples(db, prompt, row_for, texts)

    whereabouts = {one.id: (rows[place], place) for place, one in enumerate(responses)}
    place_of = {one.student_id: place for place, one in enumerate(responses)}
    for old in (one for one in every if one.id in replaced):
        key, place = key_of(old.text), place_of.get(old.student_id, NO_PLACE)
        is_same = place != NO_PLACE and key_of(responses[place].text) == key
        whereabouts[old.id] = (row_of.get(key, NO_ROW), place if is_same else NO_PLACE)

    row = np.array(rows, np.int64)
    level_of: dict[Decimal | None, int] = {
        level.points: position for position, level in enumerate(prompt.scale)
    }
    predicted = np.array([level_of.get(one.predicted, NO_LEVEL) for one in responses], np.int64)
    first = first_twins(row, predicted != NO_LEVEL)
    return Roster(
        response=np.array([one.id for one in responses], np.int64),
        student=np.array([one.student_id for one in responses], np.int64),
        row=row,
        blank=(row == NO_ROW) & np.array([one.text is not None for one in responses], bool),
        predicted=np.where(first == NO_PLACE, NO_LEVEL, predicted[first]),
        key_level=_key_levels(prompt, texts)[row],
        texts=texts,
        example_level=example_level,
        example_confirmed=example_confirmed,
        example_ticks=example_ticks,
        whereabouts=whereabouts,
        case_sensitive=prompt.case_sensitive,
    )


def _key_levels(prompt: Prompt, texts: list[str]) -> Ints:
    # The extra last place is where NO_ROW points.
    levels = np.full(len(texts) + 1, NO_LEVEL)
    if marker := marker_of(prompt):
        levels[:-1] = [marker.mark(text)[0] for text in texts]
    return levels


def first_twins(row: Ints, among: Flags) -> Ints:
    """For each place: itself if it is flagged, or else its first twin that is, or NO_PLACE."""
    flagged = np.flatnonzero(among & (row != NO_ROW))
    rows, first = np.unique(row[flagged], return_index=True)
    # The extra last place is where NO_ROW points.
    of_row = np.full(row.max(initial=0) + 2, NO_PLACE)
    of_row[rows] = flagged[first]
    return np.where(among, np.arange(len(row)), of_row[row])


def _examples(
    db: Session, prompt: Prompt, row_for: Callable[[str], int], texts: list[str]
) -> tuple[Ints, Flags, dict[int, Ticks]]:
    """Each row's level today, whether it was confirmed, and its ticks. `texts` may grow."""
    marks, confirmed, today = defaultdict(set), set(), carrier_of(prompt)
    for one in db.scalars(select(Example).filter_by(prompt_id=prompt.id).order_by(Example.id)):
        mark = today(one.level, one.scale_version, one.ticks)
        if (mark.level != NO_LEVEL or mark.ticks) and (row := row_for(one.text)) != NO_ROW:
            marks[row].add(mark)
            confirmed |= {row} if one.confirmed else set()
    level_of_row = np.full(len(texts), NO_LEVEL)
    ticks: dict[int, Ticks] = {}
    for row, (mark, *others) in marks.items():
        # Examples that disagree can become twins when letter case stops counting.
        if not others:
            level_of_row[row] = mark.level
            ticks |= {row: mark.ticks} if mark.ticks else {}
    return level_of_row, np.isin(np.arange(len(texts)), list(confirmed)), ticks
