"""Late answers are marked by the model as it was before they came, until it next learns.

So a text's mark is known beforehand, whatever is uploaded with it, and can be predicted.
"""

from dataclasses import asdict, dataclass, replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.caching import remember_slow
from app.exams.models import Prompt
from app.marks.hand_marks import HandMarks, hand_marks, hand_marks_as_of
from app.marks.models import Grade
from app.marks.roster import roster_as_of


@dataclass(frozen=True)
class EarlierPool:
    pool_version: int
    last_response: int
    replaced: int
    """How many responses had been replaced."""
    last_grade: int
    stands_for: str
    """The `model_key` with the late answers. Whatever changes that ends this."""


def note_pool(db: Session, prompt: Prompt, hand: HandMarks) -> None:
    """Call before its responses change, and `carry_pool` afterwards."""
    if _standing(prompt, hand.model_key) is None:
        known = hand.roster.whereabouts
        pool = EarlierPool(
            pool_version=hand.pool_version,
            last_response=max(known, default=0),
            replaced=len(known) - len(hand.roster.response),
            last_grade=db.scalar(select(func.max(Grade.id))) or 0,
            stands_for=hand.model_key,
        )
        prompt.earlier_pool = asdict(pool)


def carry_pool(db: Session, prompt: Prompt, model_key: str) -> None:
    """`model_key` is from before the responses changed."""
    if pool := _standing(prompt, model_key):
        prompt.earlier_pool = asdict(replace(pool, stands_for=hand_marks(db, prompt).model_key))


def before_late_answers(db: Session, prompt: Prompt, hand: HandMarks) -> HandMarks:
    """What the model that gives marks is fitted on: `hand` itself, unless some have come."""
    pool = _standing(prompt, hand.model_key)
    if pool is None or pool.pool_version == hand.pool_version:
        return hand

    def load() -> HandMarks:
        roster = roster_as_of(db, prompt, pool.last_response, pool.replaced)
        return HandMarks(
            **vars(hand_marks_as_of(db, prompt, pool.last_grade, roster)),
            version=hand.version,
            pool_version=pool.pool_version,
            readings_version=hand.readings_version,
            is_earlier=True,
        )

    version = (pool.pool_version, pool.last_grade, hand.readings_version)
    return remember_slow(db, ("earlier hand", prompt.ref), version, load)


def _standing(prompt: Prompt, model_key: str) -> EarlierPool | None:
    pool = EarlierPool(**prompt.earlier_pool) if prompt.earlier_pool else None
    return pool if pool and pool.stands_for == model_key else None
