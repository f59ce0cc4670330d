"""Grades that come in a file. They wait while a check is open. All of it needs `writing`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.db import upsert
from app.exams.models import Exam, Prompt
from app.exams.scales import level_of
from app.grading import ledger
from app.grading.models import HeldGrade
from app.grading.verdicts import Giver, Verdict
from app.marks.hand_marks import HandMarks, grades_in, hand_marks
from app.marks.models import Grade, Kind
from app.marks.resolution import UNGRADED
from app.marks.roster import NO_PLACE
from app.marks.samples import open_sample
from app.scoring.arrays import NO_LEVEL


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
        taken = delete(HeldGrade).filter_by(prompt_id=prompt.id).returning(*HeldGrade.__table__.c)
        by_file = defaultdict(list)
        for held in sorted(db.connection().execute(taken), key=lambda one: one.response_id):
            by_file[held.action, held.user_id, held.drawn_at_random].append(held)
        before = hand_marks(db, prompt)
        for (action, user_id, at_random), some in by_file.items():
            verdicts = list(_verdicts(prompt, before, hand_marks(db, prompt), some))
            details = {one.response_id: {"drawn_at_random": at_random} for one in some}
            # Only owners upload.
            giver = Giver(user_id, is_owner=True)
            ledger.write(db, exam, giver, verdicts, action=action, details=details)


def _verdicts(
    prompt: Prompt, before: HandMarks, hand: HandMarks, some: Sequence[Any]
) -> Iterator[Verdict]:
    scale = prompt.scale
    for held in some:
        row, place = hand.roster.whereabouts[held.response_id]
        level = prompt.level_now(held.level, held.scale_version)
        if place == NO_PLACE or level is None or before.grade_id[place] > held.newest_grade_id:
            continue
        if hand.level[place] == level and (given := hand.grade_at(place)) and given.ticks:
            continue  # It would only take the ticks away.
        # A file's grade for one student moves no mark that their twins were given by hand.
        of_text = hand.of_text.get(row)
        differs = of_text is not None and of_text.level not in (NO_LEVEL, level)
        response_id = int(hand.roster.response[place])
        yield Verdict(prompt, response_id, scale[level].points, Kind.IMPORT, differs or None)
