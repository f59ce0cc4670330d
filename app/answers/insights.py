"""What the class misunderstood: each question's level shares and commonest wrong answers."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember_slow
from app.exams.models import Exam, Prompt
from app.exams.rubrics import Item
from app.exams.scales import Level
from app.exams.service import prompts_of
from app.marks.learner import pool_of
from app.marks.reading import PromptMarks, prompt_marks_for
from app.marks.roster import NO_ROW
from app.scoring.arrays import MACHINE, NO_LEVEL
from app.scoring.learner.grouping import commonest

MOST_GROUPS = 5
MOST_QUOTED = 3


@dataclass(frozen=True)
class Mistake:
    students: int
    texts: list[str]
    """The commonest wordings."""
    response_id: int
    """Of one who wrote the first."""
    lowest: Decimal
    highest: Decimal


class ItemShare(NamedTuple):
    item: Item
    ticked: int
    unticked: int


@dataclass(frozen=True)
class Shares:
    prompt: Prompt
    counts: list[tuple[Level, int]]
    unmarked: int
    by_machine: int
    blank: int
    items: list[ItemShare]

    @property
    def marked(self) -> int:
        return sum(count for _, count in self.counts)


@dataclass(frozen=True)
class _Mistakes:
    groups: list[Mistake]

    @property
    def nbytes(self) -> int:
        return sum(4 * len(text) for group in self.groups for text in group.texts)


def shares_of(db: Session, caller: Caller, exam: Exam) -> list[Shares]:
    return [_shares(one) for one in prompt_marks_for(db, caller, exam, prompts_of(db, exam))]


def _shares(marks: PromptMarks) -> Shares:
    sheet = marks.sheet
    counts = np.bincount(sheet.level[sheet.level != NO_LEVEL], minlength=len(sheet.scale))
    items = sheet.rubric.items if sheet.rubric else ()
    return Shares(
        prompt=marks.prompt,
        counts=list(zip(sheet.scale, counts.tolist(), strict=True)),
        unmarked=int(np.count_nonzero(sheet.level == NO_LEVEL)),
        by_machine=int(np.count_nonzero(np.isin(sheet.source, MACHINE))),
        blank=int(np.count_nonzero(marks.hand.roster.blank)),
        items=[
            ItemShare(item, int(np.sum(ticks == 1)), int(np.sum(ticks == 0)))
            for item, ticks in zip(items, sheet.ticks.T, strict=False)
        ],
    )


def mistakes_of(db: Session, caller: Caller, exam: Exam, prompt: Prompt) -> list[Mistake]:
    """The largest groups of similar answers that fell short of the top level."""
    (marks,) = prompt_marks_for(db, caller, exam, [prompt])
    slot, version = ("mistakes", prompt.ref), marks.sheet.version
    group, is_long = lambda: _Mistakes(_group(db, marks)), marks.hand.roster.is_large
    return remember_slow(db, slot, version, group, is_long=is_long).groups


def _group(db: Session, marks: PromptMarks) -> list[Mistake]:
    roster, sheet = marks.hand.roster, marks.sheet
    short = (
        (sheet.level != NO_LEVEL) & (sheet.level < len(sheet.scale) - 1) & (roster.row != NO_ROW)
    )
    if not short.any():
        return []
    students = np.bincount(roster.row[short], minlength=len(roster.texts))
    mistakes = []
    for rows in commonest(pool_of(db, marks.prompt, marks.hand), students, MOST_GROUPS):
        levels = sheet.level[short & np.isin(roster.row, rows)]
        mistakes.append(
            Mistake(
                students=len(levels),
                texts=[roster.texts[row].strip() for row in rows[:MOST_QUOTED]],
                response_id=int(roster.response[short & (roster.row == rows[0])][0]),
                lowest=sheet.scale[levels.min()].points,
                highest=sheet.scale[levels.max()].points,
            )
        )
    return mistakes
