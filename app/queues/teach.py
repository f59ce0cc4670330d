"""The teaching queue."""

import numpy as np
from sqlalchemy import Select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.exams.models import Prompt
from app.exams.service import prompt_for
from app.grading.assignments import require_assigned
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.machine.fitting import model_of, ticker_of
from app.marks.models import Grade, Kind
from app.marks.roster import NO_ROW
from app.queues.queue import Queue
from app.scoring.arrays import NO_LEVEL, Ints
from app.scoring.learner.selection import chosen_by


class TeachQueue(Queue):
    """The responses that teach one prompt's model most."""

    kind = Kind.TEACH
    prompt: Prompt

    def __init__(self, db: Session, caller: Caller, prompt_id: int) -> None:
        exam, self.prompt = prompt_for(db, caller, prompt_id, Can.GRADE)
        super().__init__(db, caller, exam)
        if self.prompt.id in self._closed:
            require_assigned(db, caller, exam, [self.prompt])

    def _out_of_bounds(self) -> Ints:
        """None, since this queue serves one question, and that is open to the caller."""
        return np.zeros(0, np.int64)

    def grades(self) -> Select[Grade]:
        return super().grades().where(Grade.prompt_id == self.prompt.id)

    def next_id(self, avoid: Ints) -> int | None:
        return next_to_teach(self.db, self.prompt, avoid)


def next_to_teach(db: Session, prompt: Prompt, avoid: Ints) -> int | None:
    hand = hand_marks(db, prompt)
    roster = hand.roster
    waiting = hand.left_open & ~roster.twins_of(avoid)
    if (begun := np.flatnonzero(waiting & hand.half_judged)).size:
        return int(roster.response[_likeliest(db, prompt, hand, begun)])
    if (available := roster.rows_with(waiting & ~hand.apart)).any():
        model = ticker_of(db, prompt, hand, even_unready=True) or model_of(db, prompt, hand)
        rng = np.random.default_rng([prompt.seed, len(hand.taught_rows)])
        (row,) = chosen_by(prompt.strategy, model, available, 1, rng)
        waiting &= (roster.row == row) & ~hand.apart
    return int(roster.response[waiting][0]) if waiting.any() else None


def _likeliest(db: Session, prompt: Prompt, hand: HandMarks, places: Ints) -> int:
    """The quick pass: of these, the one that most likely meets an item not yet judged."""
    ticker = ticker_of(db, prompt, hand, even_unready=True)
    rows = hand.roster.row[places]
    if ticker is None or (rows == NO_ROW).any():
        return int(places[rows.argmin()])
    is_open = hand.ticks[places] == NO_LEVEL
    chances = [
        ticker.items[item].predict(rows).probabilities[:, 1] * is_open[:, item]
        for item in np.flatnonzero(is_open.any(axis=0))
    ]
    return int(places[np.max(chances, axis=0).argmax()])
