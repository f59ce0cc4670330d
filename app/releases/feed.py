"""The feed of an exam's changed marks. docs/api.md says how a client follows it.

No writer reports a change, so none can forget to. A reader compares the live marks with a digest
of each as it was last seen, and those that differ move to the end of the feed, in a new *turn*.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.arrays import pack, unpack
from app.caching import remember
from app.db import upsert, writing
from app.errors import Gone, Invalid, NotFound
from app.exams.models import Exam, Prompt, Student
from app.exams.service import exam_for, lock_exam
from app.marks.sheets import Sheet
from app.releases.editions import LIVE, Edition, edition_for, note_taken
from app.releases.lines import AnswerLine, lines_of
from app.releases.models import FeedLedger, FeedTurn
from app.scoring.arrays import Flags, Ints
from app.scoring.text.features import positions_in
from app.tables import random_stamp

_CURSOR = re.compile(r"([0-9a-f]{1,15}-){3}[0-9a-f]{1,16}")
REMOVED, UNKNOWN = 0, 1
"""Digests that no mark has. The second is of one that was erased, until a turn removes it."""


class Cursor(NamedTuple):
    turn: int
    response: int
    """The feed is in the order of these two, and was read this far."""
    newest: int
    stamp: int
    """The newest turn at that time. A restored backup may lack it, or reuse its number."""

    @classmethod
    def of(cls, text: str) -> "Cursor":
        if not _CURSOR.fullmatch(text):
            raise Invalid("after: Send a `cursor` as the feed gave it, or leave this out to start.")
        return cls(*(int(part, 16) for part in text.split("-")))

    def __str__(self) -> str:
        return "-".join(f"{part:x}" for part in self)


class Changes(NamedTuple):
    lines: list[AnswerLine]
    removed: list[int]
    cursor: Cursor
    has_more: bool


@dataclass(frozen=True)
class _Digests:
    """Of a prompt's marks, in rising order of response id."""

    response: Ints
    digest: Ints
    state: str
    """Equal for equal arrays."""

    @property
    def nbytes(self) -> int:
        return 2 * self.digest.nbytes


@dataclass(frozen=True)
class _Ledger:
    """Every response that a prompt's feed has told of, with the turn of its last change."""

    response: Ints
    digest: Ints
    turn: Ints

    @property
    def nbytes(self) -> int:
        return 3 * self.digest.nbytes

    def packed(self) -> bytes:
        return pack(**vars(self))

    def updated(self, now: _Digests, turn: int) -> "_Ledger":
        ids = np.union1d(self.response, now.response)
        new = _Ledger(ids, np.full(len(ids), REMOVED), np.full(len(ids), turn))
        new.digest[np.searchsorted(ids, now.response)] = now.digest
        known = np.searchsorted(ids, self.response)
        new.turn[known] = np.where(new.digest[known] == self.digest, self.turn, turn)
        return new


_NOTHING = np.zeros(0, np.int64)
_NO_MARKS, _NO_LEDGER = _Digests(_NOTHING, _NOTHING, "none"), _Ledger(_NOTHING, _NOTHING, _NOTHING)


class _Head(NamedTuple):
    state: str
    turn: int
    version: int


def changes_after(
    db: Session, caller: Caller, exam_id: int, after: Cursor | None, limit: int
) -> Changes:
    exam = exam_for(db, caller, exam_id)
    if after is not None:
        known = db.get(FeedTurn, (exam.id, after.newest))
        if known is None or known.stamp != after.stamp or after.turn > after.newest + 1:
            raise Gone(
                "This cursor is another exam’s, or is newer than a backup that was restored. "
                "Discard your copy of the marks, and start again without `after`."
            )
    cohort_version = exam.cohort_version
    edition = edition_for(db, caller, exam, LIVE, "exported")
    live, start = _digests_of(edition), after[:2] if after else (0, 0)
    # What is served must be what the ledgers hold. Or a mark that changed, was served and changed
    # back would never be told again.
    while not (view := _View(db, exam, live, start[0])).store(cohort_version):
        if exam.cohort_version != cohort_version:
            cohort_version, live = exam.cohort_version, _without_erased(db, edition)
    found, cursor, has_more = view.page(start, limit)
    is_removed = found.digest == REMOVED
    if len(is_removed):
        note_taken(db, caller, edition, "the feed of changes over REST", polled=True)
    lines = list(lines_of(db, edition, found.response[~is_removed]))
    return Changes(lines, np.sort(found.response[is_removed]).tolist(), cursor, has_more)


def forget_marks(db: Session, exam: Exam, response_ids: Ints) -> None:
    """Keep nothing of these responses but their ids, by which followers are told to remove them."""
    ledgers = select(FeedLedger).join(Prompt).where(Prompt.exam_id == exam.id)
    for stored in db.scalars(ledgers.execution_options(populate_existing=True)).all():
        ledger = _Ledger(**unpack(stored.arrays))
        ledger.digest[np.isin(ledger.response, response_ids) & (ledger.digest != REMOVED)] = UNKNOWN
        stored.arrays, stored.state, stored.version = ledger.packed(), "", random_stamp()


def _digests_of(edition: Edition) -> dict[int, _Digests]:
    """By prompt id."""
    commented, audited = np.array(list(edition.comments), np.int64), edition.audited
    of_checks = hash(audited.tobytes())

    def digests(prompt: Prompt, sheet: Sheet) -> _Digests:
        places, is_here = positions_in(sheet.response, commented)
        said = [edition.comments[one] for one in commented[is_here].tolist()]
        comments = dict(zip(places[is_here].tolist(), said, strict=True))
        return remember(
            ("feed digests", prompt.ref),
            (sheet.version, prompt.name, of_checks, _digest(comments)),
            lambda: _digested(prompt, sheet, np.isin(sheet.response, audited), comments),
        )

    pairs = zip(edition.prompts, edition.marks.sheets, strict=True)
    return {prompt.id: digests(prompt, sheet) for prompt, sheet in pairs}


def _digested(prompt: Prompt, sheet: Sheet, audited: Flags, comments: dict[int, str]) -> _Digests:
    """Of all in a line that can change, but the confidence. Most marks are the same as others."""
    standing = np.column_stack([sheet.source, sheet.confirmed, sheet.apart, audited])
    of_rubric: list[NDArray[Any]] = [sheet.ticks, sheet.adjustment] if sheet.rubric else []
    table = np.column_stack([standing, sheet.level, *of_rubric])
    rows = list(map(bytes, table))

    def told(place: int) -> int:
        response_id, level = sheet.response[place], sheet.level[place]
        mark = (sheet.points(level), sheet.feedback(response_id, level))
        ticked = (one.ids, one.adjustment) if (one := sheet.outcome(response_id)) else None
        return _digest((prompt.name, standing[place].tolist(), mark, ticked))

    of_row = {row: told(place) for row, place in {row: at for at, row in enumerate(rows)}.items()}
    digest = np.fromiter(map(of_row.__getitem__, rows), np.int64, len(rows))
    for place, comment in comments.items():
        digest[place] = _digest((int(digest[place]), comment))
    state = hashlib.sha256(np.stack([sheet.response, digest]).astype("<i8").data).hexdigest()
    return _Digests(sheet.response, digest, state)


def _digest(thing: object) -> int:
    hashed = hashlib.blake2b(repr(thing).encode(), digest_size=8).digest()
    return int.from_bytes(hashed, signed=True)


def _without_erased(db: Session, edition: Edition) -> dict[int, _Digests]:
    """A student may have been erased since the marks were read."""
    students = np.array(db.scalars(select(Student.id).filter_by(exam_id=edition.exam.id)).all())
    live, left = _digests_of(edition), {}
    for sheet in edition.marks.sheets:
        stays, own = np.isin(sheet.student, students), live[sheet.prompt_id]
        fewer = _Digests(own.response[stays], own.digest[stays], str(random_stamp()))
        left[sheet.prompt_id] = own if stays.all() else fewer
    return left


class _View:
    """The ledgers that have changed from turn `since` on, with a new turn where `live` differs."""

    def __init__(self, db: Session, exam: Exam, live: dict[int, _Digests], since: int) -> None:
        self.db, self.exam_id = db, exam.id
        self.heads = heads = self._heads()
        turns = select(FeedTurn.number, FeedTurn.stamp).filter_by(exam_id=exam.id)
        newest = db.execute(turns.order_by(FeedTurn.number.desc()).limit(1)).first()
        self.turn, self.stamp = newest or (0, 0)
        self.ledgers: dict[int, _Ledger] = {}
        self.unstored: list[dict[str, Any]] = []
        # `live` lacks a prompt that came after it was read.
        for prompt_id in heads.keys() | live.keys():
            head, now = heads.get(prompt_id), live.get(prompt_id, _NO_MARKS)
            if head is None or head.state != now.state:
                old = self._ledger(prompt_id, head) if head else _NO_LEDGER
                self.ledgers[prompt_id] = new = old.updated(now, self.turn + 1)
                columns = _Head(now.state, self.turn + 1, random_stamp())._asdict()
                self.unstored.append({"prompt_id": prompt_id, "arrays": new.packed(), **columns})
            elif head.turn >= since:
                self.ledgers[prompt_id] = self._ledger(prompt_id, head)

    def store(self, cohort_version: int) -> bool:
        """Stores the new turn, unless another came first or a student may have been erased."""
        if not self.unstored:
            return True
        db, turn, stamp = self.db, self.turn + 1, random_stamp()
        insert = upsert(db, FeedLedger)
        columns = {name: insert.excluded[name] for name in ("arrays", *_Head._fields)}
        insert = insert.on_conflict_do_update(index_elements=["prompt_id"], set_=columns)
        with writing(db):
            if (exam := lock_exam(db, self.exam_id)) is None:
                raise NotFound("exam")
            if exam.cohort_version != cohort_version or self._heads() != self.heads:
                return False
            db.connection().execute(insert, self.unstored)
            db.add(FeedTurn(exam_id=exam.id, number=turn, stamp=stamp))
        self.turn, self.stamp = turn, stamp
        return True

    def page(self, start: tuple[int, int], limit: int) -> tuple[_Ledger, Cursor, bool]:
        """The first entries after `start`, the cursor after those, and whether more follow."""
        (turn, response), parts = start, [np.zeros((3, 0), np.int64)]
        for one in self.ledgers.values():
            later = (one.turn > turn) | ((one.turn == turn) & (one.response > response))
            parts.append(np.stack([one.response[later], one.digest[later], one.turn[later]]))
        entries = np.hstack(parts)
        found = _Ledger(*entries[:, np.lexsort((entries[0], entries[2]))[:limit]])
        has_more = entries.shape[1] > limit
        end = (int(found.turn[-1]), int(found.response[-1])) if has_more else (self.turn + 1, 0)
        return found, Cursor(*end, self.turn, self.stamp), has_more

    def _heads(self) -> dict[int, _Head]:
        heads = select(FeedLedger.prompt_id, FeedLedger.state, FeedLedger.turn, FeedLedger.version)
        rows = self.db.execute(heads.join(Prompt).where(Prompt.exam_id == self.exam_id))
        return {row.prompt_id: _Head(row.state, row.turn, row.version) for row in rows}

    def _ledger(self, prompt_id: int, head: _Head) -> _Ledger:
        def load() -> _Ledger:
            arrays = select(FeedLedger.arrays).filter_by(prompt_id=prompt_id)
            return _Ledger(**unpack(self.db.execute(arrays).scalar_one()))

        return remember(("feed", (Prompt, prompt_id)), head.version, load)
