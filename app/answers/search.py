"""Finding an exam's answers by text, mark, source, confidence and flag."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.accounts.access import Caller
from app.answers.picks import Seen
from app.answers.standing import Standing, standing_of
from app.caching import remember
from app.errors import NotFound
from app.exams.models import Exam, Prompt, Response
from app.exams.service import prompts_of
from app.grading.blindness import reveal
from app.scoring.arrays import Flags, Ints, Source
from app.scoring.text.highlights import Piece, matches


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
    confidence: float | None
    twins: int
    """How many others wrote the same."""


@dataclass(frozen=True)
class Found:
    """The matching responses, prompt by prompt."""

    terms: list[str]
    parts: list[tuple[Standing, Ints]]

    def __len__(self) -> int:
        return sum(len(places) for _, places in self.parts)

    def hits(self, db: Session, positions: range) -> list[Hit]:
        wanted, before = [], 0
        for standing, places in self.parts:
            on_page = places[max(positions.start - before, 0) : max(positions.stop - before, 0)]
            wanted += [(standing, place, int(standing.sheet.response[place])) for place in on_page]
            before += len(places)
        query = select(Response).where(Response.id.in_([response_id for *_, response_id in wanted]))
        loaded = {one.id: one for one in db.scalars(query.options(joinedload(Response.student)))}
        return [
            self._hit(standing, place, loaded[response_id])
            for standing, place, response_id in wanted
            if response_id in loaded
        ]

    def _hit(self, standing: Standing, place: int, response: Response) -> Hit:
        sheet = standing.sheet
        confidence = float(sheet.confidence[place])
        return Hit(
            response=response,
            seen=Seen.of(standing.prompt, standing.hand, place),
            pieces=matches((response.text or "").strip(), self.terms),
            points=sheet.points(sheet.level[place]),
            source=Source(sheet.source[place]),
            confidence=None if np.isnan(confidence) else confidence,
            twins=int(np.count_nonzero(sheet.group == sheet.group[place])) - 1,
        )


def search(db: Session, caller: Caller, exam: Exam, filters: Filters) -> Found:
    reveal(db, caller, exam)
    prompts = [one for one in prompts_of(db, exam) if filters.prompt_id in (None, one.id)]
    if filters.prompt_id and not prompts:
        raise NotFound("question")
    flagged = _flagged_ids(db, prompts) if filters.flagged else None
    standings = [standing_of(db, prompt) for prompt in prompts]
    return Found(filters.terms, [(one, _matching(one, filters, flagged)) for one in standings])


def _flagged_ids(db: Session, prompts: Sequence[Prompt]) -> Sequence[int]:
    here = Response.prompt_id.in_([prompt.id for prompt in prompts])
    return db.scalars(select(Response.id).where(here, Response.flag.is_not(None))).all()


def _matching(standing: Standing, filters: Filters, flagged: Sequence[int] | None) -> Ints:
    sheet = standing.sheet
    keep = np.ones(len(sheet.response), bool)
    if terms := filters.terms:
        keep &= _holding(standing, terms)
    if filters.points is not None:
        levels = [at for at, level in enumerate(sheet.scale) if level.points == filters.points]
        keep &= np.isin(sheet.level, levels)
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
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _holding(standing: Standing, terms: Sequence[str]) -> Flags:
    roster = standing.hand.roster
    texts = remember(
        ("folded", standing.prompt.id),
        standing.hand.pool_version,
        lambda: _Folded([_fold(text) for text in roster.texts]),
    ).texts
    rows = list(range(len(texts)))
    for term in map(_fold, terms):
        rows = [row for row in rows if term in texts[row]]
    return np.isin(roster.row, rows)
