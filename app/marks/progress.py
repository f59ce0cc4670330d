"""How far each question has come, and whether more teaching would pay."""

from dataclasses import dataclass

import numpy as np

from app.exams.models import Prompt
from app.marks.sheets import Sheet
from app.scoring.arrays import SETTLED, Source
from app.scoring.learner.curve import CurvePoint, expected_gain
from app.scoring.learner.forecast import Forecast, combine

GOOD_ENOUGH = 0.95
FEWEST_GRADES = 15
"""Before that, the forecast is too rough to stop on."""
NEXT_GRADES = 10
LEAST_GAIN = 1.5
"""Other marks put right by a grade. Below it, review does more, and teaches as it goes."""


@dataclass(frozen=True)
class PromptProgress:
    prompt: Prompt
    answers: int
    graded: int
    by_hand: int
    """Graded, twins of those, and blank."""
    by_model: int
    by_other_system: int
    by_key: int
    unmarked: int
    forecast: Forecast | None
    """Of all its marks, counting a person's and a key's as right and missing ones as wrong."""
    model_forecast: Forecast | None
    encoder_lost: bool = False

    @property
    def by_machine(self) -> int:
        return self.by_model + self.by_other_system + self.by_key

    @property
    def is_teachable(self) -> bool:
        """Our model never replaces another system's marks, so those need no teaching."""
        return bool(self.by_model or self.unmarked)

    def gain(self, more: int) -> float:
        """The expected rise in the share of the model's marks right, after `more` grades."""
        known = self.model_forecast
        return expected_gain([CurvePoint(max(self.graded, 1), known)] if known else [], more)

    @property
    def marks_per_grade(self) -> float:
        """How many other marks each of the next few grades is expected to put right."""
        return self.gain(NEXT_GRADES) * (self.by_model + self.unmarked) / NEXT_GRADES

    @property
    def is_taught(self) -> bool:
        """Whether more teaching has stopped paying."""
        if self.unmarked:
            return False
        if not self.by_model or self.model_forecast is None:
            return True
        if self.model_forecast.low >= GOOD_ENOUGH:
            return True
        return self.graded >= FEWEST_GRADES and self.marks_per_grade < LEAST_GAIN


def progress_of(prompt: Prompt, sheet: Sheet) -> PromptProgress:
    counts = np.bincount(sheet.source, minlength=len(Source)).tolist()
    by_hand = sum(counts[source] for source in SETTLED)
    by_model, by_other, unmarked = (counts[s] for s in (Source.MODEL, Source.EXTERNAL, Source.NONE))
    parts = [
        (Forecast(1.0, 1.0, 1.0), by_hand + counts[Source.KEY]),
        (sheet.forecast, by_model),
        (sheet.external_forecast, by_other),
        (Forecast(0.0, 0.0, 0.0), unmarked),
    ]
    known = [(forecast, count) for forecast, count in parts if forecast]
    too_early = unmarked and not (by_model or by_other)
    return PromptProgress(
        prompt=prompt,
        answers=len(sheet.source),
        graded=counts[Source.HUMAN],
        by_hand=by_hand,
        by_model=by_model,
        by_other_system=by_other,
        by_key=counts[Source.KEY],
        unmarked=unmarked,
        forecast=None if too_early else combine(*zip(*known, strict=True)),
        model_forecast=sheet.forecast if by_model else None,
        encoder_lost=bool(by_model and sheet.made_by and sheet.made_by.encoder_lost),
    )


def to_teach(progress: list[PromptProgress]) -> list[PromptProgress]:
    """Where teaching pays, most urgent first: those without marks, then a few grades at a time."""
    wanted = [one for one in progress if not one.is_taught]
    return sorted(wanted, key=lambda one: (not one.unmarked, one.graded // NEXT_GRADES))
