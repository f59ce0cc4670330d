"""How twins differ in their capitals."""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Prompt, Response
from app.marks.roster import Roster
from app.scoring.arrays import Ints
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class _Written:
    texts: list[str]
    """For each of the roster's responses."""

    @property
    def nbytes(self) -> int:
        return sum(map(sys.getsizeof, self.texts))


def spellings_of(
    db: Session, prompt: Prompt, roster: Roster, twins: Ints
) -> list[tuple[str, Ints]]:
    """Each way in which those at these places wrote their text, the commonest first."""
    if len(twins) == 1 and roster.counts[roster.row[twins[0]]] == 1:
        return [(roster.texts[roster.row[twins[0]]].strip(), twins)]

    def load() -> _Written:
        texts = dict(
            db.execute(select(Response.id, Response.text).filter_by(prompt_id=prompt.id)).all()
        )
        return _Written([texts.get(one) or "" for one in roster.response.tolist()])

    texts = remember(("written", prompt.ref), roster.response.tobytes(), load).texts
    by_key = defaultdict(list)
    for place in twins.tolist():
        by_key[twin_key(texts[place], case_sensitive=True)].append(place)
    commonest = sorted(by_key.values(), key=len, reverse=True)
    return [(texts[places[0]].strip(), np.array(places)) for places in commonest]
