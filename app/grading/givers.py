"""Which grade lies behind each hand-given mark."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.models import User
from app.exams.models import Prompt
from app.grading.hand_marks import hand_marks, is_live
from app.grading.models import Grade, Purpose
from app.scoring.arrays import Ints, Source

MOST_IDS_IN_QUERY = 1000


class Giver(NamedTuple):
    grade_id: int
    response_id: int
    level: int
    scale_version: int
    apart: bool
    by_owner: bool
    purpose: Purpose
    at: datetime
    user_id: int
    email: str


def givers_of(db: Session, prompt: Prompt, response_ids: Ints) -> dict[int, Giver]:
    """By response id: its own grade, or the one of a twin that it follows. Others are left out."""
    hand = hand_marks(db, prompt)
    roster = hand.roster
    graded = np.isin(hand.source, (Source.HUMAN, Source.TWIN)) & ~hand.inherited
    places = np.flatnonzero(graded & np.isin(roster.response, response_ids))
    if len(places) == 0:
        return {}
    twins = np.isin(roster.group, roster.group[places])
    group_of = dict(zip(roster.response[twins].tolist(), roster.group[twins].tolist(), strict=True))
    query = (
        select(Grade.id, Grade.response_id, Grade.level, Grade.scale_version, Grade.apart)
        .add_columns(Grade.by_owner, Grade.purpose, Grade.created_at, User.id, User.email)
        .join(Grade.user)
        .where(Grade.prompt_id == prompt.id, is_live())
        .order_by(Grade.by_owner, Grade.id)
    )
    if len(group_of) <= MOST_IDS_IN_QUERY:
        query = query.where(Grade.response_id.in_(group_of))
    # In this order the grade that outranks the others comes last.
    own: dict[tuple[int, int | None, int], Giver] = {}
    leading: dict[int, dict[int | None, Giver]] = defaultdict(dict)
    for giver in map(Giver._make, db.execute(query)):
        level = prompt.level_now(giver.level, giver.scale_version)
        own[giver.response_id, level, giver.user_id] = giver
        if giver.response_id in group_of and not giver.apart:
            leading[group_of[giver.response_id]][level] = giver
    found = {}
    columns = (column[places].tolist() for column in (roster.response, hand.level, hand.grader))
    for response_id, level, user_id in zip(*columns, strict=True):
        led = leading[group_of[response_id]].get(level)
        if deciding := own.get((response_id, level, user_id), led):
            found[response_id] = deciding
    return found
