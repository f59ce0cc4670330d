"""The machine's mark for one response, for a grader who asks to see it."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, Response
from app.exams.scales import Level
from app.marks.reading import prompt_marks_for
from app.marks.samples import require_not_drawn
from app.queues.tick_reasons import Tick, ticks_at
from app.scoring.arrays import MACHINE, Source


@dataclass(frozen=True)
class Guess:
    level: Level
    source: Source
    confidence: float | None
    ticks: list[Tick]


def guess_for(db: Session, caller: Caller, exam: Exam, response: Response) -> Guess | None:
    require_not_drawn(db, exam, response)
    (marks,) = prompt_marks_for(db, caller, exam, [response.prompt])
    sheet = marks.sheet
    for place in np.flatnonzero((sheet.response == response.id) & np.isin(sheet.source, MACHINE)):
        confidence = float(sheet.confidence[place])
        return Guess(
            sheet.scale[sheet.level[place]],
            Source(sheet.source[place]),
            None if math.isnan(confidence) else confidence,
            [one for one in ticks_at(db, marks, int(place)) if one.is_ticked],
        )
    return None
