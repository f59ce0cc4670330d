"""Finding an exam's answers by text, mark, source, confidence and flag."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.accounts.access import Caller
from app.answers.picks import Seen
from app.caching import remember
from app.errors import NotFound
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Outcome, as_ticks
from app.exams.service import prompts_of
from app.grading.verdicts import covered_by
from app.marks.models import Kind
from app.marks.reading import PromptMarks, prompt_marks_for
from app.scoring.arrays import MACHINE, Flags, Ints, Source
from app.scoring.text.highlights import Piece, matches
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class Filters:
    prompt_id: int | None = None
    text: str = ""
    points: Decimal | None = None
    source: Source | None = None
    confidence_below: float | None = None
    flagged: bool = False
    distinct: bool = False
    """Of twins with the same mark, only the first."""
    item: int | None = None
    """The id of a rubric item that is ticked, or minus that of one that is not."""

    @property
    def terms(self) -> list[str]:
        """Words, and phrases in quotes. An answer must hold them all."""
        found = re.findall(r'["“„]([^"“”]+)["“”]|(\S+)', self.text)
        return [term for phrase, word in found if (term := phrase.strip() or word)]


@dataclass(frozen=True)
class Hit:
    response: Response
    seen: Seen
    pieces: list[Piece]
    points: Decimal | None
    source: Source
    level: int
    """Its hand-given one, or NO_LEVEL."""
    outcome: Outcome | None
    items: list[int]
    """The ids of those that are ticked, even where others are not yet judged."""
    confirmed: bool
    apart: bool
    covers: int
    confidence: float | None
    twins: int
    """How many others wrote the same."""


@dataclass(frozen=True)
class Found:
    """The matching responses, prompt by prompt."""

    terms: list[str]
    parts: list[tuple[PromptMarks, Ints]]

    def __len__(self) -> int:
        return sum(len(places) for _, places in self.parts)

    def hits(self, db: Session, positions: range) -> list[Hit]:
        wanted, before = [], 0
        for marks, places in self.parts:
            on_page = places[max(positions.start - before, 0) : max(positions.stop - before, 0)]
            wanted += [(marks, place, int(marks.sheet.response[place])) for place in on_page]
            before += len(places)
        query = select(Response).where(Response.id.in_([response_id for *_, response_id in wanted]))
        loaded = {one.id: one for one in db.scalars(query.options(joinedload(Response.student)))}
        return [
            self._hit(marks, place, loaded[response_id])
            for marks, place, response_id in wanted
            if response_id in loaded
        ]

    def _hit(self, marks: PromptMarks, place: int, response: Response) -> Hit:
        sheet = marks.sheet
        confidence = float(sheet.confidence[place])
        return Hit(
            response=response,
            seen=Seen.of(
                marks.prompt,
                marks.hand,
                place,
                proposed=sheet.source[place] in MACHINE
                or marks.hand.has_proposed_ticks(response.id),
            ),
            level=int(marks.hand.level[place]),
            outcome=sheet.outcome(response.id),
            items=sheet.rubric.ids_of(as_ticks(sheet.ticks[place])) if sheet.rubric else [],
            confirmed=bool(sheet.confirmed[place]),
            apart=bool(sheet.apart[place]),
            covers=covered_by(marks.hand, place, Kind.TEACH),
            pieces=matches((response.text or "").strip(), self.terms),
            points=sheet.points(sheet.level[place]),
            source=Source(sheet.source[place]),
            confidence=None if np.isnan(confidence) else confidence,
            twins=int(np.count_nonzero(sheet.group == sheet.group[place])) - 1,
        )


def search(db: Session, caller: Caller, exam: Exam, filters: Filters) -> Found:
    prompts = [one for one in prompts_of(db, exam) if filters.prompt_id in (None, one.id)]
    if filters.prompt_id and not prompts:
        raise NotFound("question")
    flagged = _flagged_ids(db, prompts) if filters.flagged else None
    every = prompt_marks_for(db, caller, exam, prompts)
    return Found(filters.terms, [(one, _matching(one, filters, flagged)) for one in every])


def _flagged_ids(db: Session, prompts: Sequence[Prompt]) -> Sequence[int]:
    here = Response.prompt_id.in_([prompt.id for prompt in prompts])
    return db.scalars(select(Response.id).where(here, Response.flag.is_not(None))).all()


def _matching(marks: PromptMarks, filters: Filters, flagged: Sequence[int] | None) -> Ints:
    sheet = marks.sheet
    keep = np.ones(len(sheet.response), bool)
    if terms := filters.terms:
        keep &= _holding(marks, terms)
    if filters.points is not None:
        levels = [at for at, level in enumerate(sheet.scale) if level.points == filters.points]
        keep &= np.isin(sheet.level, levels)
    if filters.item:
        ids = sheet.rubric.ids if sheet.rubric else []
        columns = [at for at, one in enumerate(ids) if one == abs(filters.item)]
        keep &= (sheet.ticks[:, columns] == (filters.item > 0)).any(axis=1) if columns else False
    if filters.source is not None:
        keep &= sheet.source == filters.source
    if filters.confidence_below is not None:
        keep &= sheet.confidence < filters.confidence_below
    if flagged is not None:
        keep &= np.isin(sheet.response, flagged)
    places = np.flatnonzero(keep)
    if filters.distinct:
        kinds = sheet.group[places] * (len(sheet.scale) + 1) + sheet.level[places]
        places = np.sort(places[np.unique(kinds, return_index=True)[1]])
    if filters.confidence_below is not None:
        places = places[np.argsort(sheet.confidence[places], kind="stable")]
    return places


@dataclass(frozen=True)
class _Folded:
    texts: list[str]

    @property
    def nbytes(self) -> int:
        return sum(map(sys.getsizeof, self.texts))


def _fold(text: str) -> str:
    """Here, and not in the database, since SQLite and Postgres fold case differently."""
    return twin_key(text).casefold()


def _holding(marks: PromptMarks, terms: Sequence[str]) -> Flags:
    roster = marks.hand.roster
    texts = remember(
        ("folded", marks.prompt.ref),
        marks.hand.pool_version,
        lambda: _Folded([_fold(text) for text in roster.texts]),
    ).texts
    rows = list(range(len(texts)))
    for term in map(_fold, terms):
        rows = [row for row in rows if term in texts[row]]
    return np.isin(roster.row, rows)
