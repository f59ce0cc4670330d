"""A prompt's responses, sorted into twins."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Example, Prompt, Response
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.text.twins import twin_key

NO_ROW = -1


@dataclass(frozen=True)
class Roster:
    """Arrays have a place for each response, in rising order of id."""

    response: Ints
    student: Ints
    row: Ints
    """The place of its text in `texts`; NO_ROW for a blank answer, or one without text."""
    blank: Flags
    predicted: Ints
    """The level that another system gave, or NO_LEVEL."""
    texts: list[str]
    """One for each group of twins: the rows of the model's pool.

    Examples from an earlier exam that nobody wrote in this one come last, with a count of 0.
    """
    example_level: Ints
    """For each row, the level that it had in an earlier exam, or NO_LEVEL."""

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
        return 6 * self.response.nbytes + sum(map(sys.getsizeof, self.texts))

    def rows_with(self, responses: Flags) -> Flags:
        """The groups of twins that hold at least one of the flagged responses."""
        return (
            np.bincount(self.row[responses & (self.row != NO_ROW)], minlength=len(self.texts)) > 0
        )

    def place_of(self, response_id: int) -> int | None:
        place = int(np.searchsorted(self.response, response_id))
        return place if place < len(self.response) and self.response[place] == response_id else None


def roster_of(db: Session, prompt: Prompt) -> Roster:
    """`prompt` must come from the session's present transaction."""
    return remember(("roster", prompt.id), prompt.pool_version, lambda: _load(db, prompt))


def _load(db: Session, prompt: Prompt) -> Roster:
    responses = db.execute(
        select(Response.id, Response.student_id, Response.text, Response.predicted)
        .where(Response.prompt_id == prompt.id, Response.replaced_at.is_(None))
        .order_by(Response.id)
    ).all()
    row_of: dict[str, int] = {}
    texts: list[str] = []

    def row_for(text: str | None) -> int:
        key = twin_key(text or "", case_sensitive=prompt.case_sensitive)
        if key and key not in row_of:
            row_of[key] = len(texts)
            texts.append(text or "")
        return row_of.get(key, NO_ROW)

    row = np.array([row_for(one.text) for one in responses], np.int64)
    examples = defaultdict(set)
    for text, level in _examples(db, prompt):
        examples[row_for(text)].add(level)
    example_level = np.full(len(texts), NO_LEVEL)
    for example_row, levels in examples.items():
        # Examples that disagree can become twins when letter case stops counting.
        if len(levels) == 1:
            (example_level[example_row],) = levels
    level_of = {level.points: position for position, level in enumerate(prompt.scale)}
    return Roster(
        response=np.array([one.id for one in responses], np.int64),
        student=np.array([one.student_id for one in responses], np.int64),
        row=row,
        blank=(row == NO_ROW) & np.array([one.text is not None for one in responses], bool),
        predicted=np.array([level_of.get(one.predicted, NO_LEVEL) for one in responses], np.int64),
        texts=texts,
        example_level=example_level,
    )


def _examples(db: Session, prompt: Prompt) -> Iterator[tuple[str, int]]:
    """Texts and their levels on the present scale, without those to be marked again."""
    stored = select(Example.text, Example.level, Example.scale_version)
    for text, level, scale_version in db.execute(
        stored.where(Example.prompt_id == prompt.id).order_by(Example.id)
    ):
        if (level_now := prompt.level_now(level, scale_version)) is not None:
            yield text, level_now
