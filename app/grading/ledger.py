"""The one writer of grades. All of it needs `writing`, and an exam looked up within it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sqlalchemy import exists, insert, select, update
from sqlalchemy.orm import Session

from app.errors import NotFound, Refusal
from app.exams.models import Exam, Prompt, Response
from app.exams.rubrics import Ticks
from app.exams.scales import level_of
from app.grading.verdicts import (
    Giver,
    OutOfDate,
    OwnersMark,
    Verdict,
    kind_in_check,
    require_current,
    require_may_replace,
    scope_of,
    with_odd_twins_apart,
)
from app.marks.capitals import former_twins
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Grade, Kind, Scope
from app.marks.samples import InOpenCheck, drawn_in, open_sample
from app.scoring.arrays import Flags
from app.scoring.text.twins import twin_key
from app.tables import random_stamp

Row = dict[str, Any]


@dataclass(frozen=True)
class Written:
    action: int
    prompt_ids: list[int]
    refused: Sequence[tuple[Verdict, Refusal]]
    is_audit: bool
    """Whether any of it was for the open check."""

    def grades(self, db: Session) -> list[Grade]:
        mine = select(Grade).where(
            Grade.prompt_id.in_(self.prompt_ids), Grade.action == self.action
        )
        return list(db.scalars(mine.order_by(Grade.id)))


def draft(
    db: Session,
    exam: Exam,
    giver: Giver,
    verdicts: Sequence[Verdict],
    *,
    partly: bool = False,
    action: int | None = None,
    details: Mapping[int, Row] | None = None,
) -> tuple[list[Row], Written]:
    """The rows to `append` for one action, which is undone as one. A refusal gives none.

    With `partly`, the verdicts that are refused are left out and reported instead.
    `details` has further columns by response id. It needs no lock, but the rows hold only while
    their prompts' versions do.
    """
    action, sample = action or random_stamp(), open_sample(db, exam)
    by_prompt = defaultdict(list)
    for verdict in verdicts:
        by_prompt[verdict.prompt].append(verdict)
    rows, refused = [], []
    for prompt, some in by_prompt.items():
        if prompt.exam_id != exam.id:
            raise NotFound("answer")
        hand, scale, rubric = hand_marks(db, prompt), prompt.scale, prompt.rubric
        drawn, level_for = drawn_in(sample, hand), cache(partial(level_of, scale))
        for verdict in with_odd_twins_apart(some, hand):
            level = None if verdict.points is None else level_for(verdict.points)
            ticks = rubric.ticks_of(verdict.items) if rubric and verdict.items is not None else None
            try:
                entries = _entries(giver, verdict, ticks, hand, drawn)
            except (OutOfDate, OwnersMark, InOpenCheck) as refusal:
                if not partly:
                    raise
                refused.append((verdict, refusal))
                continue
            for kind, scope in entries:
                given = None if kind is Kind.REJOIN else level
                row = {
                    "prompt_id": prompt.id,
                    "response_id": verdict.response_id,
                    "user_id": giver.user_id,
                    "by_owner": giver.is_owner,
                    "action": action,
                    "kind": kind,
                    "scope": scope,
                    "scale_version": prompt.scale_version,
                    "level": given,
                    "points": None if given is None else scale[given].points,
                    "machine_visible": verdict.machine_visible,
                    "reason": verdict.reason,
                    "ticks": None if given is None else ticks,
                    "adjustment": None if given is None else verdict.adjustment or None,
                    "seconds": None,
                    "first_id": None,
                    "drawn_at_random": False,
                }
                rows.append(row | (details or {}).get(verdict.response_id, {}))
    is_audit = sample is not None and any(row["kind"] is Kind.AUDIT for row in rows)
    return rows, Written(action, [prompt.id for prompt in by_prompt], refused, is_audit)


def _entries(
    giver: Giver, verdict: Verdict, ticks: Ticks | None, hand: HandMarks, drawn: Flags
) -> list[tuple[Kind, Scope]]:
    """What to store for one verdict."""
    place = require_current(verdict, hand)
    kind = kind_in_check(verdict) if drawn[place] else verdict.kind
    standing, rejoin = hand.grade_behind(place), (Kind.REJOIN, Scope.STUDENT)
    if kind is Kind.REJOIN:
        if not hand.apart[place]:
            raise OutOfDate("This student is not set apart, so nothing was changed.")
        require_may_replace(giver, kind, hand, standing, ticks)
        return [rejoin]
    scope = scope_of(hand, place, kind, verdict.apart)
    rejoins = scope is Scope.TEXT and hand.apart[place] and verdict.apart is False
    if scope is Scope.TEXT:
        require_may_replace(giver, kind, hand, hand.of_text.get(int(hand.roster.row[place])), ticks)
    if scope is Scope.STUDENT or rejoins:
        require_may_replace(giver, kind, hand, standing, ticks)
    return [(kind, scope), rejoin] if rejoins else [(kind, scope)]


def take_back(db: Session, user_id: int, grades: Sequence[Grade]) -> None:
    shared = {"user_id": user_id, "action": random_stamp()}
    copied = ("prompt_id", "response_id", "kind", "scope", "scale_version")
    rows = [{name: getattr(grade, name) for name in copied} for grade in grades]
    append(db, [{**shared, **row, "undoes_id": g.id} for row, g in zip(rows, grades, strict=True)])


def append(db: Session, rows: Sequence[Row]) -> None:
    if not rows:
        return
    db.flush()
    db.connection().execute(insert(Grade), rows)
    for prompt_id in {row["prompt_id"] for row in rows if row["kind"] is not Kind.SECOND}:
        db.get_one(Prompt, prompt_id).touch()
    db.flush()


def hand_over(db: Session, prompt: Prompt, student_id: int) -> None:
    """Before a student is erased: the grades for a text that another wrote too stay theirs."""
    theirs = select(Response.id).filter_by(prompt_id=prompt.id, student_id=student_id)
    if not db.scalar(select(exists().where(Grade.response_id.in_(theirs)))):
        return
    written = select(Response.id, Response.student_id, Response.text).filter_by(prompt_id=prompt.id)
    heirs, leaving = {}, {}
    # The last of each text stands: the first of those that have not been replaced.
    order = (Response.replaced_at.is_(None), Response.id.desc())
    for response_id, writer_id, text in db.execute(written.order_by(*order)):
        key = twin_key(text or "", case_sensitive=prompt.case_sensitive)
        if writer_id == student_id:
            leaving[response_id] = key
        elif key:
            heirs[key] = response_id
    is_opinion = (Grade.scope == Scope.NOBODY) & Grade.kind.in_((Kind.SECOND, Kind.AUDIT))
    for response_id, key in leaving.items():
        shared = update(Grade).where(
            Grade.response_id == response_id, (Grade.scope == Scope.TEXT) | is_opinion
        )
        if key in heirs:
            db.execute(shared.values(response_id=heirs[key]))
        elif since := prompt.capitals_since:
            earlier = shared.where(Grade.id <= since["grade"])
            if twins := set(former_twins(db, prompt).get(response_id, ())) - leaving.keys():
                db.execute(earlier.values(response_id=min(twins)))
