"""The marks that new texts would get. Nothing is stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember
from app.db import stop_reading
from app.exams.keys import marker_of
from app.exams.models import Exam, Prompt
from app.exams.rubrics import Outcome, Rubric, Ticks, as_ticks
from app.exams.scales import Level
from app.marks.embeddings import encoder_named
from app.marks.reading import PromptMarks, prompt_marks_for
from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.learner.ticks import Ticked
from app.scoring.text.encoder import Embeddings, EncoderUnavailable
from app.scoring.text.keys.key import Marker
from app.scoring.text.twins import twin_key


class Predicted(NamedTuple):
    level: Level | None
    source: Source
    confidence: float | None = None
    outcome: Outcome | None = None

    def with_ticks(self, rubric: Rubric | None, ticks: Ticks | None) -> "Predicted":
        if rubric is None or ticks is None or self.level is None:
            return self
        return self._replace(outcome=rubric.outcome(ticks, self.level.points))


def predict(
    db: Session, caller: Caller, exam: Exam, prompt: Prompt, texts: Sequence[str]
) -> list[Predicted]:
    """In order. The model sees only what nothing else marks, all at once and twins once."""
    (marks,) = prompt_marks_for(db, caller, exam, [prompt])
    keys = [twin_key(text, case_sensitive=prompt.case_sensitive) for text in texts]
    marker, found, unknown = marker_of(prompt), {"": _blank(prompt)}, {}
    for key, text in dict(zip(keys, texts, strict=True)).items():
        if known := found.get(key) or _like_its_twins(marks, key) or _by_key(prompt, marker, text):
            found[key] = known
        else:
            unknown[key] = text
    if unknown:
        found.update(zip(unknown, _by_model(db, marks, list(unknown.values())), strict=True))
    return [found[key] for key in keys]


def _blank(prompt: Prompt) -> Predicted:
    blank, rubric = Predicted(prompt.scale[prompt.blank_level], Source.RULE), prompt.rubric
    return blank.with_ticks(rubric, rubric.ticks_of([]) if rubric else None)


def _by_key(prompt: Prompt, marker: Marker | None, text: str) -> Predicted | None:
    level = marker.mark(text)[0] if marker else NO_LEVEL
    return None if level == NO_LEVEL else Predicted(prompt.scale[level], Source.KEY, 1.0)


class _Rows(dict[str, int]):
    """The roster's rows by twin key."""

    @property
    def nbytes(self) -> int:
        return sum(len(key) + 100 for key in self)


def _like_its_twins(marks: PromptMarks, key: str) -> Predicted | None:
    prompt, hand = marks.prompt, marks.hand
    keys = (twin_key(text, case_sensitive=prompt.case_sensitive) for text in hand.roster.texts)
    rows = remember(
        ("rows by key", prompt.ref),
        hand.pool_version,
        lambda: _Rows({key: row for row, key in enumerate(keys)}),
    )
    if key not in rows:
        return None
    if len(graded := hand.taught_levels[hand.taught_rows == rows[key]]):
        twin = Predicted(prompt.scale[graded[0]], Source.TWIN)
        return twin.with_ticks(prompt.rubric, hand.taught_ticks.get(rows[key]))
    sheet, twins = marks.sheet, hand.roster.response[(hand.roster.row == rows[key]) & ~hand.apart]
    for at in np.flatnonzero(np.isin(sheet.response, twins) & (sheet.source == Source.MODEL)):
        level, outcome = sheet.scale[sheet.level[at]], sheet.outcome(sheet.response[at])
        return Predicted(level, Source.MODEL, float(sheet.confidence[at]), outcome)
    return None


def _by_model(db: Session, marks: PromptMarks, texts: Sequence[str]) -> list[Predicted]:
    prompt, model = marks.prompt, marks.ticker(db) or marks.model(db)
    if not model.ready:
        return [Predicted(None, Source.NONE)] * len(texts)
    stop_reading(db)
    found = model.mark(texts, _embedded(prompt, texts))
    ticks = map(as_ticks, found.ticks) if isinstance(found, Ticked) else [None] * len(texts)
    return [
        Predicted(prompt.scale[level], Source.MODEL, float(sure)).with_ticks(prompt.rubric, ticked)
        for level, sure, ticked in zip(found.levels, found.confidence, ticks, strict=True)
    ]


def _embedded(prompt: Prompt, texts: Sequence[str]) -> Embeddings | None:
    if not prompt.encoder:
        return None
    try:
        return encoder_named(prompt.encoder).encode([twin_key(text) for text in texts])
    except EncoderUnavailable:
        return None
