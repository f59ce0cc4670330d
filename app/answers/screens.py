"""Marking every answer to a question, a screenful of groups at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.answers.picks import Seen
from app.answers.standing import Standing, standing_of
from app.caching import remember
from app.exams.models import Exam, Prompt
from app.exams.service import prompts_of
from app.grading.assignments import closed_prompt_ids
from app.grading.blindness import reveal
from app.grading.grades import live_grades, sampled_groups
from app.grading.hand_marks import HandMarks, hand_marks
from app.grading.learner import hints_of, pool_of
from app.grading.models import BlindSample, Grade, Purpose
from app.grading.queues import twins_of
from app.grading.roster import NO_ROW
from app.grading.samples import open_sample
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints
from app.scoring.learner.grouping import screenful
from app.scoring.learner.promise import promise
from app.scoring.text.highlights import Piece, differences


@dataclass(frozen=True)
class Line:
    seen: Seen
    pieces: list[Piece]
    students: int
    level: int
    """What is ticked: the group's level, unless an undone grade had chosen another."""


@dataclass(frozen=True)
class LineGroup:
    level: int
    lines: list[Line]


@dataclass(frozen=True)
class Screen:
    groups: list[LineGroup]
    basis: Literal["machine", "reference", "class"]
    """What the proposed levels rest on."""
    answers: int
    settled: int
    inherited: int

    @property
    def students(self) -> int:
        return sum(line.students for group in self.groups for line in group.lines)


def _waiting(hand: HandMarks, sample: BlindSample | None) -> Flags:
    """An open check's answers must be graded blind, so they can't be among these."""
    sampled = np.isin(hand.roster.group, list(sampled_groups(hand, sample)))
    return np.asarray(hand.unsettled & (hand.roster.row != NO_ROW) & ~sampled)


def waiting_places(db: Session, exam: Exam, hand: HandMarks, later: Sequence[int]) -> Ints:
    """What is left to show, without the responses put off till `later`."""
    put_off = twins_of(hand.roster.response, hand.roster.group, np.array(later, np.int64))
    return np.flatnonzero(_waiting(hand, open_sample(db, exam)) & ~put_off)


def screen_of(
    db: Session,
    caller: Caller,
    exam: Exam,
    prompt: Prompt,
    later: Sequence[int],
    chosen: Mapping[int, int],
) -> Screen | None:
    """The next screenful, with the `chosen` levels ticked by response id; None if none is left."""
    reveal(db, caller, exam)
    standing = standing_of(db, prompt)
    hand, roster = standing.hand, standing.hand.roster
    places = waiting_places(db, exam, hand, later)
    if len(places) == 0:
        return None
    rows, first, students = np.unique(roster.row[places], return_index=True, return_counts=True)
    places = places[first]
    levels, strength, by_machine = _proposals(standing, places)

    def line(row: int, leader: int, level: int) -> Line:
        position = np.searchsorted(rows, row)
        seen = Seen.of(prompt, hand, places[position])
        text, other = roster.texts[row].strip(), roster.texts[leader].strip()
        pieces = differences(text, other, case_sensitive=prompt.case_sensitive)
        return Line(seen, pieces, int(students[position]), chosen.get(seen.response_id, level))

    return Screen(
        groups=[
            LineGroup(group.level, [line(row, group.rows[0], group.level) for row in group.rows])
            for group in screenful(pool_of(db, prompt, hand), rows, levels, strength)
        ],
        basis="machine" if by_machine else "reference" if prompt.reference.strip() else "class",
        answers=len(roster.response),
        settled=int(np.count_nonzero(~hand.unsettled)),
        inherited=int(np.count_nonzero(hand.inherited)),
    )


def _proposals(standing: Standing, places: Ints) -> tuple[Ints, Floats, bool]:
    """Each place's level and strength, and whether these are all the machine's own marks."""
    prompt, hand, sheet = standing.prompt, standing.hand, standing.sheet
    roster = hand.roster
    points = np.array([float(level.points) for level in prompt.scale])
    shares = (points - points[0]) / (points[-1] - points[0])
    if (sheet.level[places] != NO_LEVEL).all():
        return sheet.level[places], sheet.probabilities[places] @ shares, True
    guesses = remember(
        ("first guess", prompt.id),
        hand.pool_version,
        lambda: promise(roster.texts, roster.counts, hints_of(prompt).references),
    )[roster.row[places]]
    return np.abs(guesses[:, None] - shares).argmin(axis=1), guesses, False


def unfinished(db: Session, caller: Caller, exam: Exam) -> list[tuple[Prompt, int]]:
    """The prompts with responses that the caller could mark here, and how many."""
    sample, closed = open_sample(db, exam), closed_prompt_ids(db, caller, exam)
    counts = [
        (prompt, int(np.count_nonzero(_waiting(hand_marks(db, prompt), sample))))
        for prompt in prompts_of(db, exam)
        if prompt.id not in closed
    ]
    return [(prompt, count) for prompt, count in counts if count]


def last_grade(db: Session, caller: Caller, exam: Exam) -> Grade | None:
    """The caller's latest that was given from a list. A student's regrade has a reason."""
    mine = live_grades(exam, Purpose.TEACH).where(
        Grade.user_id == caller.id, Grade.machine_visible, Grade.reason == ""
    )
    return db.scalar(mine.order_by(Grade.id.desc()).limit(1))


def levels_given(db: Session, prompt: Prompt, grade_id: int) -> dict[int, int]:
    """By response id, what the action of an undone grade gave: its exceptions needn't be redone."""
    action = select(Grade.action).where(Grade.id == grade_id).scalar_subquery()
    given = select(Grade.response_id, Grade.level).where(
        Grade.prompt_id == prompt.id,
        Grade.action == action,
        Grade.scale_version == prompt.scale_version,
    )
    return {response_id: level for response_id, level in db.execute(given) if level is not None}
