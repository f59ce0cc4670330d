"""Grades that come in a file. They wait while a check is open. All but `apply_in_steps` needs
`writing`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Result, delete, func, select
from sqlalchemy.orm import Session

from app.db import upsert, writing
from app.exams.models import Exam, Prompt
from app.exams.scales import level_of
from app.exams.service import lock_exam
from app.grading import ledger
from app.grading.models import HeldGrade
from app.grading.verdicts import Giver, Verdict
from app.marks.hand_marks import HandMarks, grades_in, hand_marks
from app.marks.models import Grade, Kind, Scope
from app.marks.resolution import UNGRADED
from app.marks.roster import NO_PLACE
from app.marks.samples import open_sample
from app.scoring.arrays import NO_LEVEL

GRADES_PER_STEP = 1_000


class _Held(NamedTuple):
    """Its fields are read many times faster than a row's."""

    response_id: int
    user_id: int
    action: int
    level: int
    scale_version: int
    drawn_at_random: bool
    newest_grade_id: int


_COLUMNS = [getattr(HeldGrade, name) for name in _Held._fields]


def hold_grades(
    db: Session,
    exam: Exam,
    given: Sequence[tuple[Prompt, int, Decimal]],
    *,
    user_id: int,
    action: int,
    at_random: bool,
) -> None:
    """Each is a prompt, a response's id and its points. Then call `apply_held_grades`."""
    if not given:
        return
    newest = db.scalar(select(func.max(Grade.id)).where(grades_in(exam))) or UNGRADED
    shared = {"user_id": user_id, "action": action, "drawn_at_random": at_random}

    @cache
    def row(prompt: Prompt, points: Decimal) -> dict[str, int]:
        level = {"level": level_of(prompt.scale, points), "scale_version": prompt.scale_version}
        return {**shared, **level, "prompt_id": prompt.id, "newest_grade_id": newest}

    rows = [{**row(prompt, points), "response_id": one} for prompt, one, points in given]
    held = upsert(db, HeldGrade)
    newer = {name: held.excluded[name] for name in rows[0]}
    db.connection().execute(
        held.on_conflict_do_update(index_elements=["response_id"], set_=newer), rows
    )


def apply_held_grades(db: Session, exam: Exam, only: Prompt | None = None) -> None:
    """Unless a check is open. A mark that was given by hand meanwhile stays."""
    db.flush()
    if open_sample(db, exam):
        return
    waiting = select(Prompt).where(
        Prompt.exam_id == exam.id, Prompt.id.in_(select(HeldGrade.prompt_id))
    )
    for prompt in [only] if only else db.scalars(waiting.order_by(Prompt.id)).all():
        taken = delete(HeldGrade).filter_by(prompt_id=prompt.id).returning(*_COLUMNS)
        before = hand_marks(db, prompt)
        for some in _by_file(db.connection().execute(taken)):
            ledger.append(db, _drafted(db, exam, prompt, before, some))


def apply_in_steps(db: Session, exam: Exam, prompt_id: int) -> None:
    """Like `apply_held_grades` for one prompt, but it commits, and many hold no lock for long.

    Only for an exam that nobody can see meanwhile. It can be cut short, and run twice at once.
    """
    while True:
        prompt = db.get_one(Prompt, prompt_id, populate_existing=True)
        hand = hand_marks(db, prompt)
        held = select(*_COLUMNS).filter_by(prompt_id=prompt_id)
        files = _by_file(db.connection().execute(held))
        if len(files) != 1 or len(files[0]) <= GRADES_PER_STEP or open_sample(db, exam):
            with writing(db):
                if lock_exam(db, exam.id):
                    db.refresh(prompt)
                    apply_held_grades(db, exam, prompt)
            return
        # Odd twins first, so that among any that are left the commonest points are the same.
        rows = sorted(
            _drafted(db, exam, prompt, hand, files[0]), key=lambda row: row["scope"] is Scope.TEXT
        )
        if _append_in_steps(db, prompt, hand.version, rows):
            return


def _append_in_steps(db: Session, prompt: Prompt, version: int, rows: list[ledger.Row]) -> bool:
    """False if another process has taken a step meanwhile."""
    held = delete(HeldGrade).filter_by(prompt_id=prompt.id)
    for start in range(0, len(rows) + 1, GRADES_PER_STEP):
        some = rows[start : start + GRADES_PER_STEP]
        done = held.where(HeldGrade.response_id.in_([row["response_id"] for row in some]))
        with writing(db):
            lock_exam(db, prompt.exam_id)
            db.refresh(prompt)
            if prompt.version != version:
                return False
            # The last step also drops those that were passed over.
            db.connection().execute(done if len(some) == GRADES_PER_STEP else held)
            ledger.append(db, some)
            version = prompt.version
    return True


def _by_file(held: Result[*tuple[Any, ...]]) -> list[list[_Held]]:
    by_file = defaultdict(list)
    for one in sorted(map(_Held._make, held.all())):
        by_file[one.action, one.user_id, one.drawn_at_random].append(one)
    return list(by_file.values())


def _drafted(
    db: Session, exam: Exam, prompt: Prompt, before: HandMarks, some: Sequence[_Held]
) -> list[ledger.Row]:
    verdicts, file = list(_verdicts(prompt, before, hand_marks(db, prompt), some)), some[0]
    details = {one.response_id: {"drawn_at_random": file.drawn_at_random} for one in some}
    # Only owners upload.
    giver = Giver(file.user_id, is_owner=True)
    return ledger.draft(db, exam, giver, verdicts, action=file.action, details=details)[0]


def _verdicts(
    prompt: Prompt, before: HandMarks, hand: HandMarks, some: Sequence[_Held]
) -> Iterator[Verdict]:
    scale, level_now = prompt.scale, cache(prompt.level_now)
    for held in some:
        row, place = hand.roster.whereabouts[held.response_id]
        level = level_now(held.level, held.scale_version)
        if place == NO_PLACE or level is None:
            continue
        standing = before.grade_at(place)
        if standing and standing.id > held.newest_grade_id and standing.action != held.action:
            continue
        if hand.level[place] == level and (given := hand.grade_at(place)) and given.ticks:
            continue  # It would only take the ticks away.
        # A file's grade for one student moves no mark that their twins were given by hand.
        of_text = hand.of_text.get(row)
        differs = of_text is not None and of_text.level not in (NO_LEVEL, level)
        response_id = int(hand.roster.response[place])
        yield Verdict(prompt, response_id, scale[level].points, Kind.IMPORT, differs or None)
