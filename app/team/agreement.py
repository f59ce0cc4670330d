"""How well two graders agree, beside how well the machine agrees with the first of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.models import User
from app.caching import remember_slow
from app.exams.models import Exam, Prompt
from app.marks.blindness import refuse_auditor, seal_second_marks
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.learner import pool_of
from app.marks.readings import readings_of
from app.marks.roster import NO_ROW
from app.marks.second_marks import Pair, Tally, pairs_of, tally
from app.scoring.arrays import NO_LEVEL, Ints
from app.scoring.learner.model import fit

FOLDS = 5


@dataclass(frozen=True)
class Comparison:
    name: str
    graders: Tally
    machine: Tally
    """Against the first grade, on those of the same answers that it can mark."""


@dataclass(frozen=True)
class Agreement:
    overall: Comparison
    prompts: list[Comparison]
    people: list[Comparison]
    """For each two people, whichever of them marked first."""


def agreement_for(db: Session, caller: Caller, exam: Exam) -> Agreement:
    refuse_auditor(db, caller, exam)
    seal_second_marks(db, caller, exam)
    pairs = pairs_of(db, exam)
    user_ids = {user_id for one in pairs for user_id in (one.first_user_id, one.second_user_id)}
    emails = dict(db.execute(select(User.id, User.email).where(User.id.in_(user_ids))).all())
    by_prompt, by_people = defaultdict(list), defaultdict(list)
    for pair in sorted(pairs, key=lambda pair: pair.prompt.id):
        by_prompt[pair.prompt].append(pair)
        two = sorted([emails[pair.first_user_id], emails[pair.second_user_id]])
        by_people[" and ".join(two)].append(pair)
    machine: dict[int, int] = {}
    for prompt, some in by_prompt.items():
        machine |= _machine_levels(db, prompt, [pair.response_id for pair in some])
    return Agreement(
        overall=_compare("All questions", pairs, machine),
        prompts=[_compare(prompt.name, some, machine) for prompt, some in by_prompt.items()],
        people=[_compare(name, by_people[name], machine) for name in sorted(by_people)],
    )


def _compare(name: str, pairs: Sequence[Pair], machine: Mapping[int, int]) -> Comparison:
    marked = [pair for pair in pairs if pair.response_id in machine]
    return Comparison(
        name,
        graders=tally(pairs, [pair.second for pair in pairs]),
        machine=tally(marked, [machine[pair.response_id] for pair in marked]),
    )


def _machine_levels(db: Session, prompt: Prompt, response_ids: list[int]) -> dict[int, int]:
    """Another system's marks where there are any, and else our model's."""
    hand = hand_marks(db, prompt)
    roster = hand.roster
    places = np.flatnonzero(np.isin(roster.response, response_ids))
    levels, rows = roster.predicted[places], roster.row[places]
    ours = (levels == NO_LEVEL) & (rows != NO_ROW)
    if ours.any():
        levels[ours] = remember_slow(
            db,
            ("unseen levels", prompt.ref),
            (hand.model_key, rows[ours].tobytes()),
            lambda: _unseen_levels(db, prompt, hand, rows[ours]),
            is_long=roster.is_large,
        )
    known = levels != NO_LEVEL
    return dict(zip(roster.response[places][known].tolist(), levels[known].tolist(), strict=True))


def _unseen_levels(db: Session, prompt: Prompt, hand: HandMarks, rows: Ints) -> Ints:
    """Each row's mark from a model that was fitted without its grade, by cross-validation."""
    pool, points = pool_of(db, prompt, hand), [float(level.points) for level in prompt.scale]
    folds = np.unique(rows, return_inverse=True)[1] % FOLDS
    levels, readings = np.full(len(rows), NO_LEVEL), readings_of(db, prompt, hand)
    for fold in np.unique(folds):
        hidden = rows[folds == fold]
        kept = ~np.isin(hand.taught_rows, hidden)
        model = fit(pool, hand.taught_rows[kept], hand.taught_levels[kept], points, readings)
        if model.ready:
            levels[folds == fold] = model.predict(hidden).levels
    return levels
