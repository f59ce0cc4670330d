"""The machine's mark for one response, for a grader who asks to see it."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, Response
from app.exams.scales import Level
from app.grading.blindness import reveal
from app.grading.changes import require_outside_check
from app.grading.marking import sheet_of
from app.scoring.arrays import MACHINE, Source


@dataclass(frozen=True)
class Guess:
    level: Level
    source: Source
    confidence: float | None


def machine_mark(db: Session, response: Response) -> Guess | None:
    """Not for showing as it is: `guess_for` decides who may see it."""
    sheet = sheet_of(db, response.prompt)
    for place in np.flatnonzero((sheet.response == response.id) & np.isin(sheet.source, MACHINE)):
        confidence = float(sheet.confidence[place])
        return Guess(
            sheet.scale[sheet.level[place]],
            Source(sheet.source[place]),
            None if math.isnan(confidence) else confidence,
        )
    return None


def guess_for(db: Session, caller: Caller, exam: Exam, response: Response) -> Guess | None:
    require_outside_check(db, exam, response)
    reveal(db, caller, exam)
    return machine_mark(db, response)
