"""Marking every answer to a question, a screenful of groups at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.answers.models import Screenful
from app.answers.picks import Outcome, Pick, Seen, mark_picks
from app.answers.spellings import spellings_of
from app.caching import remember
from app.exams.models import Exam, Prompt
from app.exams.rubrics import Ticks, as_ticks
from app.exams.scales import level_of
from app.exams.service import prompts_of
from app.grading.assignments import closed_prompt_ids
from app.marks.hand_marks import HandMarks, hand_marks, kept_grades
from app.marks.learner import hints_of, pool_of
from app.marks.models import BlindSample, Grade, Kind
from app.marks.reading import PromptMarks, prompt_marks_for
from app.marks.readings import readings_of
from app.marks.roster import NO_ROW
from app.marks.samples import drawn_in, open_sample
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints, Source
from app.scoring.learner.grouping import screenful
from app.scoring.learner.promise import promise
from app.scoring.learner.readings import Readings
from app.scoring.text.highlights import Piece, differences

LATER = -1
"""In place of a level: the answer is left for later."""
SURE = 0.95
FEWEST_GRADES = 10
"""A line starts ticked only if the machine is that sure, after this many grades of its question."""

Basis = Literal["machine", "reader", "reference", "class", "nothing"]


class Chosen(NamedTuple):
    level: int
    ticks: Ticks | None = None


@dataclass(frozen=True)
class Spelling:
    """Twins of a line that have other capitals. They can be given a mark of their own."""

    seen: Seen
    pieces: list[Piece]
    students: int
    chosen: Chosen | None
    """None to go with the line."""


@dataclass(frozen=True)
class Line:
    seen: Seen
    pieces: list[Piece]
    students: int
    proposed: Chosen | None
    """None unless the machine has earned the right to tick it."""
    chosen: Chosen | None
    """The same, or the ticks that a person gave before the rubric gained an item; unless an undone
    screenful had chosen otherwise."""
    apart: bool
    spellings: list[Spelling]


@dataclass(frozen=True)
class LineGroup:
    level: int
    """Where it is not `earned`, a guess that only sorts the lines."""
    earned: bool
    lines: list[Line]


@dataclass(frozen=True)
class Screen:
    groups: list[LineGroup]
    basis: Basis
    """What the groups' levels rest on."""
    answers: int
    settled: int
    inherited: int
    new_items: list[int]
    """The places of the rubric items that graded answers are yet to be judged on."""

    @property
    def sections(self) -> list[list[LineGroup]]:
        return [list(some) for _, some in groupby(self.groups, lambda one: (one.level, one.earned))]

    @property
    def ticked(self) -> int:
        return sum(line.students for group in self.groups if group.earned for line in group.lines)

    @property
    def students(self) -> int:
        return sum(line.students for group in self.groups for line in group.lines)


def _waiting(hand: HandMarks, sample: BlindSample | None) -> Flags:
    """An open check's answers must be graded blind, so they can't be among these."""
    return np.asarray(hand.left_open & (hand.roster.row != NO_ROW) & ~drawn_in(sample, hand))


def waiting_places(db: Session, exam: Exam, hand: HandMarks, later: Sequence[int]) -> Ints:
    """What is left to show, without the responses put off till `later`."""
    put_off = hand.roster.twins_of(later)
    return np.flatnonzero(_waiting(hand, open_sample(db, exam)) & ~put_off)


def screen_of(
    db: Session,
    caller: Caller,
    exam: Exam,
    prompt: Prompt,
    later: Sequence[int],
    chosen: Mapping[int, Chosen],
) -> Screen | None:
    """The next screenful, with what is `chosen` by response id; None if none is left."""
    (marks,) = prompt_marks_for(db, caller, exam, [prompt])
    hand, roster = marks.hand, marks.hand.roster
    waiting = waiting_places(db, exam, hand, later)
    if len(waiting) == 0:
        return None
    rows, first = np.unique(roster.row[waiting], return_index=True)
    readings = readings_of(db, prompt, hand)
    guessed_from: Basis = "reference" if prompt.reference.strip() else "class"
    if any(one.counted[rows].any() for one in readings):
        guessed_from = "reader"
    levels, strength, by_machine = _proposals(marks, readings, waiting[first])

    if rubric := prompt.rubric:
        # Nothing is guessed: what neither a person nor the machine has ticked starts empty.
        ticks, scale, guessed_from = marks.sheet.ticks.clip(0), prompt.scale, "nothing"
        by_machine = bool((marks.sheet.ticks[waiting] != NO_LEVEL).all())
        ways, way_of = np.unique(ticks[waiting[first]], axis=0, return_inverse=True)
        levels = np.array([level_of(scale, rubric.total(as_ticks(way))) for way in ways])[way_of]

    earned, size = _earned(marks, waiting[first]), len(prompt.scale)

    def lines(row: int, leader: int, level: int, is_earned: bool) -> Iterator[Line]:
        writers = waiting[roster.row[waiting] == row]
        # Someone who is set apart waits for a grade of their own.
        sets = [writers[~hand.apart[writers]], *writers[hand.apart[writers], None]]
        for places in filter(len, sets):
            (text, usual), *others = spellings_of(db, prompt, roster, places)
            seen = Seen.of(prompt, hand, usual[0], proposed=True)
            other = roster.texts[leader].strip()
            proposed = None
            if is_earned:
                proposed = Chosen(level, as_ticks(ticks[usual[0]]) if rubric else None)
            start = proposed
            if rubric and hand.half_judged[usual[0]] and not is_earned:
                start = Chosen(level, as_ticks(hand.ticks[usual[0]].clip(0)))
            yield Line(
                seen,
                differences(text, other, case_sensitive=prompt.case_sensitive),
                students=len(places),
                proposed=proposed,
                chosen=chosen.get(seen.response_id, start),
                apart=bool(hand.apart[places[0]]),
                spellings=[
                    Spelling(
                        Seen.of(prompt, hand, some[0], proposed=True),
                        differences(spelt, text, case_sensitive=True),
                        students=len(some),
                        chosen=chosen.get(int(roster.response[some[0]])),
                    )
                    for spelt, some in others
                ],
            )

    groups = []
    # What is left to the teacher is grouped apart from what is ticked, and comes first.
    for one in screenful(pool_of(db, prompt, hand), rows, levels + size * ~earned, strength):
        level, is_earned = one.level % size, one.level < size
        its = [line for row in one.rows for line in lines(row, one.rows[0], level, is_earned)]
        groups.append(LineGroup(level, is_earned, its))
    unjudged = hand.ticks[waiting[hand.half_judged[waiting]]] == NO_LEVEL
    return Screen(
        groups=groups,
        basis="machine" if by_machine else guessed_from,
        answers=len(roster.response),
        settled=int(np.count_nonzero(~hand.left_open)),
        inherited=int(np.count_nonzero(hand.inherited)),
        new_items=np.flatnonzero(unjudged.any(axis=0)).tolist(),
    )


def confirm(
    db: Session,
    caller: Caller,
    exam: Exam,
    prompt: Prompt,
    picks: Sequence[Pick],
    put_off: Sequence[int],
) -> Outcome:
    """Needs `writing`. A pick that is `apart` stands for all who wrote it with those capitals."""
    hand = hand_marks(db, prompt)
    roster, every = hand.roster, []
    for pick in picks:
        place = roster.place_of(pick.seen.response_id)
        if not pick.apart or place is None:
            every.append(pick)
            continue
        spellings = spellings_of(db, prompt, roster, np.flatnonzero(hand.followers(place)))
        alike = next((some for _, some in spellings if place in some), np.array([place]))
        ids = roster.response[alike].tolist()
        every += [pick._replace(seen=pick.seen._replace(response_id=one)) for one in ids]
    outcome = mark_picks(db, caller, exam, every)
    if outcome.grade_id:
        db.add(Screenful(grade_id=outcome.grade_id, put_off=list(put_off)))
    return outcome


def _earned(marks: PromptMarks, places: Ints) -> Flags:
    """Its confidence is set by how it fares on this question's grades, each left out in turn."""
    sheet, is_taught = marks.sheet, len(marks.hand.taught_rows) >= FEWEST_GRADES
    is_tested = is_taught | (sheet.source[places] == Source.EXTERNAL)
    return np.asarray(is_tested & (sheet.confidence[places] >= SURE))


def _proposals(
    marks: PromptMarks, readings: Sequence[Readings], places: Ints
) -> tuple[Ints, Floats, bool]:
    """Each place's level and strength, and whether these are all the machine's own marks."""
    prompt, hand, sheet = marks.prompt, marks.hand, marks.sheet
    roster = hand.roster
    points = np.array([float(level.points) for level in prompt.scale])
    shares = (points - points[0]) / (points[-1] - points[0])
    if (sheet.level[places] != NO_LEVEL).all():
        return sheet.level[places], sheet.probabilities[places] @ shares, True
    guesses = remember(
        ("first guess", prompt.ref),
        (hand.pool_version, hand.readings_version),
        lambda: promise(
            roster.texts, roster.counts, hints_of(prompt).references, readings, points.tolist()
        ),
    )[roster.row[places]]
    guessed = np.abs(guesses[:, None] - shares).argmin(axis=1)
    if not any(one.counted[roster.row[places]].any() for one in readings):
        # Likeness of wording tells no more than high, middling or low.
        guessed = np.array([0, len(points) // 2, len(points) - 1])[np.rint(2 * guesses).astype(int)]
    return np.where(sheet.level[places] == NO_LEVEL, guessed, sheet.level[places]), guesses, False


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
    """One of the grades of the caller's latest screenful."""
    mine = kept_grades(exam, Kind.CONFIRM).join(Screenful).where(Grade.user_id == caller.id)
    return db.scalar(mine.order_by(Grade.id.desc()).limit(1))


def put_off_with(db: Session, grade_id: int) -> list[int]:
    screen = db.get(Screenful, grade_id)
    return screen.put_off if screen else []


def chosen_in(db: Session, prompt: Prompt, grade_id: int) -> dict[int, Chosen]:
    """By response id, what the action of an undone grade gave: its exceptions needn't be redone."""
    action = select(Grade.action).where(Grade.id == grade_id).scalar_subquery()
    given = select(Grade.response_id, Grade.level, Grade.ticks).where(
        Grade.prompt_id == prompt.id,
        Grade.action == action,
        Grade.scale_version == prompt.scale_version,
    )
    chosen = {
        id: Chosen(level, ticks) for id, level, ticks in db.execute(given) if level is not None
    }
    return chosen | dict.fromkeys(put_off_with(db, grade_id), Chosen(LATER))
