"""The items behind a mark, and the words behind each of the machine's ticks."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from app.exams.rubrics import Item
from app.marks.reading import PromptMarks
from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.explain import explain
from app.scoring.learner.model import Model

MOST_PHRASES = 3


class Tick(NamedTuple):
    item: Item
    is_ticked: bool
    chance: float | None = None
    """That it deserves a tick. None where a person has said."""
    words: tuple[str, ...] = ()


def ticks_at(db: Session, marks: PromptMarks, place: int) -> list[Tick]:
    """Empty where the mark is points alone."""
    sheet, row = marks.sheet, int(marks.hand.roster.row[place])
    if sheet.rubric is None or (sheet.ticks[place] == NO_LEVEL).any():
        return []
    by_machine = marks.hand.ticks[place] == NO_LEVEL
    ticker = marks.ticker(db) if by_machine.any() else None
    found = []
    for at, item in enumerate(sheet.rubric.items):
        tick = Tick(item, bool(sheet.ticks[place, at]))
        if ticker and by_machine[at]:
            words = _words(ticker.items[at], row) if tick.is_ticked else ()
            tick = tick._replace(chance=float(ticker.predict().chances[row, at]), words=words)
        found.append(tick)
    return found


def _words(model: Model, row: int) -> tuple[str, ...]:
    raising = [one for one in explain(model, row).phrases if one.effect > 0][:MOST_PHRASES]
    return tuple(one.text for one in sorted(raising, key=lambda one: one.start))
