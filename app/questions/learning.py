"""How a question's teaching is going, and what would help it."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
from sqlalchemy.orm import Session

from app.caching import remember_slow
from app.exams.keys import suggestion_for
from app.exams.scales import Level
from app.marks.hand_marks import HandMarks
from app.marks.progress import PromptProgress
from app.marks.reading import PromptMarks
from app.marks.sheets import Sheet
from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.curve import CurvePoint, learning_curve
from app.wording import counted

MOST_UNSEEN_NAMED = 3


@dataclass(frozen=True)
class LevelShare:
    level: Level
    examples: int
    """Different answers at this level that the model learns from."""
    marks: int


@dataclass(frozen=True)
class Advice:
    text: str
    action: str
    url: str


@dataclass(frozen=True)
class _Curve:
    points: list[CurvePoint]
    nbytes: int = 4096


def curve_of(db: Session, marks: PromptMarks) -> list[CurvePoint]:

    def draw() -> _Curve:
        return _Curve(learning_curve(marks.model(db)))

    slot, hand = ("curve", marks.prompt.ref), marks.hand
    return remember_slow(db, slot, hand.model_key, draw, is_long=hand.roster.is_large).points


def level_shares(hand: HandMarks, sheet: Sheet) -> list[LevelShare]:
    size = len(sheet.scale)
    examples = np.bincount(hand.taught_levels, minlength=size).tolist()
    marks = np.bincount(sheet.level[sheet.level != NO_LEVEL], minlength=size).tolist()
    return [LevelShare(*counts) for counts in zip(sheet.scale, examples, marks, strict=False)]


def advice_for(progress: PromptProgress, hand: HandMarks, shares: list[LevelShare]) -> list[Advice]:
    prompt = progress.prompt
    home, teach = f"/exams/{prompt.exam_id}", f"/prompts/{prompt.id}/teach"
    if progress.by_hand == progress.answers:
        return [Advice("Every answer is marked by hand.", "Back to the exam", home)]
    if progress.by_hand + progress.by_key == progress.answers:
        return [
            Advice("The key and your grades have marked every answer.", "Back to the exam", home)
        ]
    if waiting := int(np.count_nonzero(hand.half_judged)):
        text = (
            f"{counted(waiting, 'graded answer waits', 'graded answers wait')} to be judged on "
            "what is new in the rubric. The ticks that you gave are kept."
        )
        return [Advice(text, "Start the quick pass", teach)]
    if progress.unmarked:
        advice = [Advice("The machine needs a few grades before it can mark.", "Teach", teach)]
    elif progress.is_taught:
        text = "The machine has learnt enough here. Your time now does more good elsewhere."
        advice = [Advice(text, "Back to the exam", home)]
    else:
        advice = [Advice("More grades will still improve the marks.", "Teach", teach)]
    if prompt.key:
        return advice
    if suggestion_for(prompt):
        text = "The model answer is a quantity, so a key can mark most answers at once."
        advice.insert(0, Advice(text, "See the key", f"/prompts/{prompt.id}/key"))
    unseen = [share.level for share in shares if share.examples == 0]
    if len(unseen) < len(shares) and not prompt.rubric:
        search = f"{home}/answers?{urlencode({'prompt': prompt.id})}"
        # The bottom and the top of the scale matter most.
        named = unseen[:1] + unseen[1:][1 - MOST_UNSEEN_NAMED :]
        advice += [
            Advice(f"No {level.points}-point answer seen yet.", "Search for one", search)
            for level in named
        ]
    if not (prompt.reference or prompt.rubric) and not progress.is_taught:
        text = "A model answer helps the machine, most of all before your first grades."
        advice.append(Advice(text, "Add one", f"/prompts/{prompt.id}/settings"))
    return advice
