"""The marks that new texts would get if they were uploaded now. Nothing is stored."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember
from app.db import stop_reading
from app.errors import Unavailable
from app.exams.keys import marker_of
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Outcome, Ticks, as_array, as_ticks
from app.exams.scales import Level
from app.marks.embeddings import new_embeddings
from app.marks.external_marks import evidence_of
from app.marks.fitted import Fitted
from app.marks.models import Grade, Scope
from app.marks.reading import PromptMarks, prompt_marks_for
from app.marks.resolution import Given
from app.marks.roster import NO_ROW
from app.marks.sheets import Sheet
from app.scoring.arrays import MACHINE, NO_LEVEL, Source
from app.scoring.learner.flags import Flag
from app.scoring.learner.model import Prediction
from app.scoring.learner.ticks import Ticked
from app.scoring.text.encoder import EncoderUnavailable
from app.turns import CALLS

SURE = 0.8


class Predicted(NamedTuple):
    level: Level | None
    source: Source
    confidence: float | None = None
    outcome: Outcome | None = None
    flags: int = 0
    model: str | None = None

    @property
    def doubts(self) -> list[str]:
        """The reasons for a person to look."""
        if self.level is None:
            return ["unmarked"]
        unsure = ["unsure"] if self.confidence is not None and self.confidence < SURE else []
        return unsure + [str(flag.name).lower() for flag in Flag(self.flags)]


class EncoderLost(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "This prompt’s model needs an encoder that can’t be loaded. The server’s admin can "
            "restore it, or an owner can go on without it from the question’s page."
        )


def predict(
    db: Session, caller: Caller, exam: Exam, prompt: Prompt, texts: Sequence[str]
) -> list[Predicted]:
    """In order. The model sees only what nothing else marks, all at once and twins once."""
    with CALLS.turn(db):
        (marks,) = prompt_marks_for(db, caller, exam, [prompt])
        predictor, keys = _Predictor(db, marks), [*map(marks.hand.roster.key_of, texts)]
        first = dict(zip(reversed(keys), reversed(texts), strict=True))
        found = {key: one for key, text in first.items() if (one := predictor.settled(text))}
        if unknown := {key: text for key, text in first.items() if key not in found}:
            found.update(zip(unknown, predictor.by_model([*unknown.values()]), strict=True))
        return [found[key] for key in keys]


class _LostGrades(dict[str, Given]):
    """By twin key: the grades for texts whose every response has been replaced."""

    @property
    def nbytes(self) -> int:
        return sum(len(key) + 100 for key in self)


class _Predictor:
    """It follows `marks.machine`, which gives these marks once the texts are stored."""

    def __init__(self, db: Session, marks: PromptMarks) -> None:
        self.db, self.marks, self.prompt, self.hand = db, marks, marks.prompt, marks.hand
        self.scale, self.rubric = self.prompt.scale, self.prompt.rubric
        self.key = marker_of(self.prompt)
        self.lost = remember(("lost grades", self.prompt.ref), self.hand.version, self._lost_grades)

    def settled(self, text: str) -> Predicted | None:
        """Unless it is left to the model."""
        roster = self.hand.roster
        if not (key := roster.key_of(text)):
            no_ticks = self.rubric.ticks_of([]) if self.rubric else None
            return self._mark(self.prompt.blank_level, Source.RULE, no_ticks)
        row = roster.row_of(text)
        if row != NO_ROW and (twin := self._like_its_twins(row)):
            return twin
        grade = self.lost.get(key) or self.hand.of_text.get(row)
        if grade and grade.level != NO_LEVEL:
            return self._mark(grade.level, Source.TWIN, grade.ticks)
        if self.key and not grade and (level := self.key.mark(text)[0]) != NO_LEVEL:
            return self._mark(level, Source.KEY)._replace(confidence=1.0)
        return None if row == NO_ROW else self._by_other_system(row)

    def by_model(self, texts: list[str]) -> list[Predicted]:
        prompt, fitted = self.prompt, self.marks.marking_model(self.db)
        if not fitted.marker.ready:
            return [Predicted(None, Source.NONE)] * len(texts)
        if prompt.encoder and "embeddings" not in fitted.model.evidence:
            raise EncoderLost
        stop_reading(self.db)
        try:
            return list(self._each(fitted, fitted.marks(texts, partial(new_embeddings, prompt))))
        except EncoderUnavailable as error:
            raise EncoderLost from error

    def _like_its_twins(self, row: int) -> Predicted | None:
        hand, writers = self.hand, self.hand.roster.row == row
        for place in np.flatnonzero(writers & ~hand.apart)[:1]:
            return self._as_on(self.marks.sheet, place)
        # Only an earlier exam has it, or all who wrote it are set apart.
        ticks = hand.taught_ticks.get(row)
        for level in hand.taught_levels[hand.taught_rows == row]:
            return self._mark(level, Source.TWIN, ticks)
        for sheet in self.marks.frozen_sheets(self.db):
            theirs = np.isin(sheet.response, hand.roster.response[writers])
            for place in np.flatnonzero(theirs & np.isin(sheet.source, MACHINE))[:1]:
                return self._as_on(sheet, place)
        return self._completed(hand.roster.texts[row], ticks) if ticks else None

    def _completed(self, text: str, ticks: Ticks) -> Predicted:
        """Of a text that was graded before the rubric gained an item."""
        fitted = self.marks.marking_model(self.db)
        if fitted.ticker is None or (row := fitted.hand.roster.row_of(text)) == NO_ROW:
            return Predicted(None, Source.NONE)
        known = as_array([ticks], len(ticks)), np.zeros(1, np.int64)
        return next(self._each(fitted, fitted.ticker.complete(np.array([row]), *known)))

    def _by_other_system(self, row: int) -> Predicted | None:
        given = self.hand.roster.predicted[self.hand.roster.row == row]
        for level in given[given != NO_LEVEL][:1]:
            chances = evidence_of(self.db, self.prompt, self.hand).rows(len(self.scale))
            return Predicted(self.scale[level], Source.EXTERNAL, float(chances[level, level]))
        return None

    def _lost_grades(self) -> _LostGrades:
        grades, found = self.hand.grades, _LostGrades()
        ids = [one.id for one in grades.values() if one.row == NO_ROW and one.scope is Scope.TEXT]
        texts = select(Grade.id, Response.text).join(Response).where(Grade.id.in_(ids))
        for grade_id, text in self.db.execute(texts.order_by(Grade.id)) if ids else ():
            found[self.hand.roster.key_of(text or "")] = grades[grade_id]
        return found

    def _mark(self, level: int, source: Source, ticks: Ticks | None = None) -> Predicted:
        points = self.scale[level].points
        outcome = self.rubric.outcome(ticks, points) if self.rubric and ticks else None
        return Predicted(self.scale[level], source, outcome=outcome)

    def _each(self, fitted: Fitted, found: Prediction) -> Iterator[Predicted]:
        name = fitted.made_by(self.prompt.scale_version).name
        columns = (found.levels.tolist(), found.confidence.tolist(), found.flags.tolist())
        for at, (level, confidence, flags) in enumerate(zip(*columns, strict=True)):
            ticks = as_ticks(found.ticks[at]) if isinstance(found, Ticked) else None
            mark = self._mark(level, Source.MODEL, ticks)
            yield mark._replace(confidence=confidence, flags=flags, model=name)

    @staticmethod
    def _as_on(sheet: Sheet, place: int) -> Predicted:
        source, level = Source(sheet.source[place]), sheet.level[place]
        made_by = sheet.made_by.name if sheet.made_by else "markbound-1"
        return Predicted(
            level=None if level == NO_LEVEL else sheet.scale[level],
            source=Source.TWIN if source is Source.HUMAN else source,
            confidence=float(sheet.confidence[place]) if source in MACHINE else None,
            outcome=sheet.outcome(sheet.response[place]),
            flags=int(sheet.flags[place]),
            model=made_by if source is Source.MODEL else None,
        )
