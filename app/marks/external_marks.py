"""How far to trust another system's marks: learned from uploaded history and random grades.

A sheet's confidence comes from its own prompt's confusion rows, so that it is fixed by the
prompt's version. Review and planning add what a student's other marks say.
"""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select, union
from sqlalchemy.orm import Session

from app.arrays import unpack
from app.caching import remember
from app.calibration.models import PastMarks, Pick
from app.exams.models import Prompt
from app.marks.hand_marks import HandMarks, is_kept
from app.marks.models import Grade
from app.scoring.arrays import NO_LEVEL, NORMAL_95TH_PERCENTILE, Flags, Floats, Ints
from app.scoring.learner.forecast import Forecast
from app.scoring.review.external import History, confusion_rows, pair_counts


@dataclass(frozen=True)
class Evidence:
    """One prompt's pairs of levels. The first two arrays go with the roster's responses."""

    predicted: Ints
    human: Ints
    """NO_LEVEL unless the response was drawn at random, and is graded."""
    past_student: Ints
    past_predicted: Ints
    past_human: Ints

    @property
    def sampled(self) -> Flags:
        return np.asarray(self.human != NO_LEVEL)

    @property
    def past_pairs(self) -> int:
        return int(np.count_nonzero(self.past_human != NO_LEVEL))

    @property
    def pairs(self) -> int:
        return self.past_pairs + int(np.count_nonzero(self.sampled))

    def counts(self, levels: int) -> Floats:
        """The system's level by the human's."""
        predicted = np.concatenate([self.past_predicted, self.predicted[self.sampled]])
        human = np.concatenate([self.past_human, self.human[self.sampled]])
        same = np.zeros(len(human), np.int64)
        return np.asarray(pair_counts(History(same, same, predicted, human), [levels])[0])

    def rows(self, levels: int) -> Floats:
        """The chance that each level is deserved, for each level that the system gives."""
        return np.asarray(confusion_rows(self.counts(levels)[None], [levels])[0])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


def evidence_of(db: Session, prompt: Prompt, hand: HandMarks) -> Evidence:
    def load() -> Evidence:
        roster = hand.roster
        imported = select(Grade.response_id).where(
            Grade.prompt_id == prompt.id, Grade.drawn_at_random, is_kept()
        )
        served = select(Pick.response_id).where(Pick.prompt_id == prompt.id, Pick.in_random_batch)
        drawn = np.isin(roster.response, db.scalars(union(imported, served)).all())
        human = np.where(drawn & (roster.predicted != NO_LEVEL), hand.level, NO_LEVEL)
        return Evidence(roster.predicted, human, *_past(db, prompt))

    return remember(("evidence", prompt.ref), hand.version, load)


def _past(db: Session, prompt: Prompt) -> tuple[Ints, Ints, Ints]:
    """The uploaded history on today's scale, less what a change of scale has left behind."""
    stored = db.get(PastMarks, prompt.id, populate_existing=True)
    if stored is None:
        nothing = np.zeros(0, np.int64)
        return nothing, nothing, nothing
    arrays, version = unpack(stored.arrays), stored.scale_version
    scales = [*(earlier["levels"] for earlier in prompt.earlier_scales), prompt.levels]
    now = [prompt.level_now(level, version) for level in range(len(scales[version]))]
    # The extra last place is where NO_LEVEL points.
    carried = np.array([NO_LEVEL if level is None else level for level in [*now, None]])
    predicted, human = carried[arrays["predicted"]], carried[arrays["human"]]
    kept = predicted != NO_LEVEL
    return arrays["student"][kept], predicted[kept], human[kept]


def external_forecast(confidence: Floats, pairs: int) -> Forecast:
    """The range allows for luck among these marks, and among the pairs that they rest on."""
    expected = float(confidence.mean())
    variance = expected * (1 - expected) * (1 / len(confidence) + 1 / (pairs + 2))
    margin = NORMAL_95TH_PERCENTILE * float(np.sqrt(variance))
    return Forecast(expected, max(expected - margin, 0.0), min(expected + margin, 1.0))
