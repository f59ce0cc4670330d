"""The items behind a mark, and the words behind each of the machine's ticks."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from app.exams.models import Response
from app.exams.rubrics import Item
from app.marks.reading import PromptMarks
from app.readers.readings import Said, said_of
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
    response = db.get_one(Response, int(sheet.response[place]))
    found, said = [], said_of(db, marks.prompt, marks.hand, response) if ticker else []
    for at, item in enumerate(sheet.rubric.items):
        tick = Tick(item, bool(sheet.ticks[place, at]))
        if ticker and by_machine[at]:
            words = _words(ticker.items[at], row, said, item) if tick.is_ticked else ()
            tick = tick._replace(chance=float(ticker.predict().chances[row, at]), words=words)
        found.append(tick)
    return found


def _words(model: Model, row: int, said: list[Said], item: Item) -> tuple[str, ...]:
    """A reader's quotation for the item, or else the phrases that raised its model's estimate."""
    if quoted := next(filter(None, (one.quotes.get(str(item.id)) for one in said)), None):
        return tuple(quoted[:MOST_PHRASES])
    raising = [one for one in explain(model, row).phrases if one.effect > 0][:MOST_PHRASES]
    return tuple(dict.fromkeys(one.text for one in sorted(raising, key=lambda one: one.start)))
