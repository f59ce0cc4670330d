"""A gradebook's feedback cell, which the teacher's words in the LMS share with ours."""

import re
from typing import NamedTuple

from app.formats.markup import without_entities
from app.formats.names import tidy

OURS = "▸"
"""Starts each line that is sent from here, so that the next file replaces those and no other."""

# A worksheet has three spaces for a line break.
_LINE_BREAK = re.compile(r"\n| {3}")


class Feedback(NamedTuple):
    """Lines of plain text: those written in the LMS, and ours before and after this file."""

    theirs: tuple[str, ...] = ()
    sent: tuple[str, ...] = ()
    ours: tuple[str, ...] = ()

    @classmethod
    def of(cls, cell: str, said: str | None) -> "Feedback":
        old = [line for one in _LINE_BREAK.split(without_entities(cell)) if (line := tidy(one))]
        return cls(
            theirs=tuple(line for line in old if not line.startswith(OURS)),
            sent=tuple(line for line in old if line.startswith(OURS)),
            ours=tuple(f"{OURS} {line}" for line in map(tidy, (said or "").splitlines()) if line),
        )

    @property
    def is_new(self) -> bool:
        return self.ours != self.sent

    @property
    def is_theirs_alone(self) -> bool:
        return bool(self.theirs) and not (self.sent or self.ours)

    @property
    def text(self) -> str:
        return "\n".join((*self.theirs, *self.ours))
