"""What a teacher is asked before a rubric changes."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt
from app.exams.rubrics import Rubric
from app.exams.scales import Level
from app.grading.rubrics import Change
from app.grading.scales import Carry, points_in_use
from app.marks.hand_marks import hand_marks
from app.marks.holds import frozen_prompt_ids

Bare = Literal["keep", "scale", "again"]
"""What becomes of the marks that are points alone."""


@dataclass(frozen=True)
class Consequences:
    ends_freeze: bool
    removed: list[str]
    """The texts of the items whose ticks go."""
    merged: list[str]
    bare_out_of: Decimal | None
    """Set where marks that are points alone were given on another range."""
    bare_fit: bool
    drops_level_words: bool

    def __bool__(self) -> bool:
        losses = (self.ends_freeze, self.removed, self.merged, self.drops_level_words)
        return any(losses) or self.bare_out_of is not None


def consequences(db: Session, exam: Exam, prompt: Prompt, change: Change) -> Consequences:
    old, new, top = prompt.rubric, change.rubric, prompt.scale[-1].points
    is_judged = any(one.ticks for one in hand_marks(db, prompt).grades.values())
    kept = {at for sources in change.sources for at in sources}
    gone = {
        at: item.text
        for at, item in enumerate(old.items if old and is_judged else ())
        if item.id not in new.ids
    }
    in_use = points_in_use(db, prompt)
    fit = all(new.floor <= points <= new.cap for points in in_use)
    return Consequences(
        ends_freeze=change.moves_marks and prompt.id in frozen_prompt_ids(db, exam),
        removed=[text for at, text in gone.items() if at not in kept],
        merged=[text for at, text in gone.items() if at in kept],
        bare_out_of=top if in_use and (top != new.cap or not fit) else None,
        bare_fit=fit,
        drops_level_words=any(level != Level(level.points) for level in prompt.scale),
    )


def carry_for(db: Session, prompt: Prompt, rubric: Rubric, bare: Bare) -> Carry:
    top = prompt.scale[-1].points

    def scaled(points: Decimal) -> Decimal:
        share = round(points * rubric.cap / top, 2) if top else points
        return min(max(share, rubric.floor), rubric.cap)

    if bare == "keep":
        return {}
    return {one: scaled(one) if bare == "scale" else None for one in points_in_use(db, prompt)}
