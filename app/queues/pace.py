"""How long a person takes over one answer."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, Prompt
from app.marks.models import Grade

USUAL_SECONDS = 20.0
LEAST_SECONDS = 1.0
FEWEST_TIMED = 5
MOST_TIMED = 200
BREAK_FACTOR = 6
LONGEST_SECONDS = 15 * 60


@dataclass(frozen=True)
class Pace:
    seconds: float
    measured: bool

    def grades_in(self, minutes: float) -> int:
        return int(minutes * 60 / self.seconds)

    def minutes_for(self, grades: int) -> int:
        return max(1, round(grades * self.seconds / 60)) if grades else 0

    def time_for(self, grades: int) -> str:
        hours, minutes = divmod(self.minutes_for(grades), 60)
        if hours:
            hours, minutes = divmod(60 * hours + 5 * round(minutes / 5), 60)
        return " ".join([*[f"{hours} h"] * bool(hours), *[f"{minutes} min"] * bool(minutes)])


def pace_from(seconds: Sequence[float]) -> Pace:
    """The mean, leaving out breaks. A median would forget that some answers are slow."""
    timed = [one for one in seconds if one <= LONGEST_SECONDS]
    if len(timed) < FEWEST_TIMED:
        return Pace(USUAL_SECONDS, measured=False)
    longest = BREAK_FACTOR * statistics.median(timed)
    mean = statistics.fmean(one for one in timed if one <= longest)
    return Pace(max(mean, LEAST_SECONDS), measured=True)


def pace_of(db: Session, caller: Caller, exam: Exam) -> Pace:
    """From the caller's latest grades in this exam."""
    timed = (
        select(Grade.seconds)
        .join(Prompt)
        .where(Prompt.exam_id == exam.id, Grade.user_id == caller.id, Grade.seconds >= 0)
        .order_by(Grade.id.desc())
        .limit(MOST_TIMED)
    )
    return pace_from([one for one in db.scalars(timed) if one is not None])
