"""What a key would make of a class's answers, before it is saved."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.db import stop_reading
from app.exams.keys import marker_for
from app.exams.models import Exam, Prompt, Response
from app.exams.scales import Level
from app.marks.blindness import reveal
from app.marks.hand_marks import hand_marks
from app.scoring.arrays import NO_LEVEL
from app.scoring.text.keys.judgement import LONGEST_ANSWER, Addition, Why
from app.scoring.text.keys.key import Key, ListKey, needs_capitals
from app.scoring.text.keys.words import words_of
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class Line:
    """One answer, and all who wrote it."""

    text: str
    students: int
    level: Level | None
    """None where the key leaves it to the teacher."""
    why: Why
    overruled: list[Level]
    """The other marks that people have given it, which stand."""
    additions: tuple[Addition, ...]


def preview(db: Session, caller: Caller, exam: Exam, prompt: Prompt, key: Key) -> list[Line]:
    """Those at odds with a person's grade first, and then the commonest."""
    marker, scale = marker_for(prompt, key), prompt.scale
    reveal(db, caller, exam)
    hand, capitals = hand_marks(db, prompt), prompt.case_sensitive or needs_capitals(key)
    by_hand = dict(zip(hand.roster.response.tolist(), hand.level.tolist(), strict=True))
    current = select(Response.id, Response.text).filter_by(prompt_id=prompt.id, replaced_at=None)
    written = db.execute(current.order_by(Response.id)).all()
    stop_reading(db)
    texts: dict[str, str] = {}
    given = defaultdict[str, Counter[int]](Counter)
    for response_id, text in written:
        if text and (same := twin_key(text, case_sensitive=capitals)):
            first = texts.setdefault(same, " ".join(text.split()))
            given[first][by_hand.get(response_id, NO_LEVEL)] += 1
    lines = []
    for text, levels in given.items():
        level, found = marker.mark(text)
        is_whole = not isinstance(key, ListKey) and len(text) <= LONGEST_ANSWER and words_of(text)
        others = [] if level == NO_LEVEL else sorted(levels.keys() - {level, NO_LEVEL})
        lines.append(
            Line(
                text=text,
                students=levels.total(),
                level=None if level == NO_LEVEL else scale[level],
                why=found.why,
                overruled=[scale[one] for one in others],
                additions=(Addition(text),) if is_whole and found.share != 1 else found.unknown,
            )
        )
    return sorted(lines, key=lambda line: (not line.overruled, -line.students))
