"""What the language model has read of an exam, and what is left."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt, Response, Student
from app.exams.service import prompts_of
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.models import Reader, ReaderKind, Reading
from app.marks.readings import rows_of
from app.readers.briefs import Brief
from app.readers.consent import server_for
from app.readers.models import Consent
from app.readers.readings import reader_of, worth_reading
from app.readers.server import Server, named_server
from app.settings import Settings

TRIES = 3
MOST_EXAMPLES, LONGEST_EXAMPLE = 12, 1_500
SHORTEST_ID = 6
"""A shorter one may well be part of an answer."""


@dataclass
class Workload:
    """One prompt's. Its dictionaries go by the roster's rows."""

    prompt: Prompt
    hand: HandMarks
    reader: Reader | None
    """None where it has yet to start, or to start again."""
    is_outdated: bool
    responses: dict[int, int]
    """The id of the first response of each text that is worth reading."""
    examples: dict[int, int] = field(default_factory=dict)
    """The teacher's levels."""
    read: int = 0
    problems: Counter[str] = field(default_factory=Counter)
    waiting: dict[int, int] = field(default_factory=dict)
    """The tries that are left, in the order of reading."""

    @property
    def tokens(self) -> int:
        texts = self.hand.roster.texts
        examples = [(texts[row], level) for row, level in self.examples.items()]
        brief = replace(Brief.of(self.prompt), examples=examples)
        return brief.tokens_for([texts[row] for row in self.waiting])


def workload_of(db: Session, prompt: Prompt, model: str) -> Workload:
    hand, reader = hand_marks(db, prompt), reader_of(db, prompt, ReaderKind.LANGUAGE_MODEL)
    is_outdated = False
    if reader and (reader.name, reader.brief) != (model, Brief.of(prompt).digest):
        is_outdated, reader = bool(reader.in_use_to), None
    responses = worth_reading(hand.roster)
    taught = zip(hand.taught_rows.tolist(), hand.taught_levels.tolist(), strict=True)
    graded = {row: level for row, level in taught if row in responses}
    # Graded answers come first, since they tell how far to trust the rest.
    waiting = dict.fromkeys([*graded, *responses], TRIES)
    load = Workload(prompt, hand, reader, is_outdated, responses, waiting=waiting)
    if reader:
        _take_off_done(db, load, reader, graded)
    else:
        load.examples = _examples(graded, hand.roster.texts)
        load.waiting = {row: TRIES for row in waiting if row not in load.examples}
    return load


def _take_off_done(db: Session, load: Workload, reader: Reader, graded: dict[int, int]) -> None:
    stored = db.execute(
        select(Reading.id, Reading.response_id, Reading.is_example)
        .add_columns(Reading.problem, Reading.tries_left)
        .filter_by(reader_id=reader.id)
        .order_by(Reading.problem != "", Reading.id.desc())
    ).all()
    again = {}
    rows = rows_of(load.hand.roster, [one.response_id for one in stored])
    for row, one in zip(rows.tolist(), stored, strict=True):
        if load.waiting.pop(row, None) is None:
            continue
        if one.tries_left:
            again[row] = one.tries_left
        elif one.problem:
            load.problems[one.problem] += 1
        else:
            load.read += one.is_example or one.id <= reader.in_use_to
        if one.is_example and row in graded:
            load.examples[row] = graded[row]
    load.waiting |= sorted(again.items(), key=lambda one: -one[1])


def _examples(graded: dict[int, int], texts: list[str]) -> dict[int, int]:
    """From each level in turn. At least half of the grades are kept back, to test the reader."""
    by_level = defaultdict(list)
    for row, level in graded.items():
        if len(texts[row]) <= LONGEST_EXAMPLE:
            by_level[level].append(row)
    in_turn = [row for rows in zip_longest(*by_level.values()) for row in rows if row is not None]
    return {row: graded[row] for row in in_turn[: min(MOST_EXAMPLES, len(graded) // 2)]}


def unsigned_text(db: Session, response_id: int) -> str:
    """The answer, less its writer's full name and id if they typed those into it."""
    written = select(Response.text, Student.name, Student.key).join(Student)
    text, name, key = db.execute(written.where(Response.id == response_id)).one()
    family, _, given = name.partition(",")
    signs = [one for one in (name, f"{given} {family}") if len(one.split()) > 1]
    for sign in signs + [key] * (len(key) >= SHORTEST_ID):
        words = r"\s+".join(map(re.escape, sign.split()))
        text = re.sub(rf"(?<!\w){words}(?!\w)", "[student]", text or "", flags=re.I)
    return text or ""


@dataclass(frozen=True)
class Status:
    server: Server | None
    enabled: bool
    has_lapsed: bool
    """The owner agreed to another server than today's."""
    problem: str
    paused_until: datetime | None
    loads: list[Workload]

    @property
    def total(self) -> int:
        return sum(len(load.responses) for load in self.loads)

    @property
    def read(self) -> int:
        return sum(load.read for load in self.loads)

    @property
    def problems(self) -> Counter[str]:
        return sum((load.problems for load in self.loads), Counter())

    @property
    def outdated(self) -> list[Prompt]:
        return [load.prompt for load in self.loads if load.is_outdated]

    @property
    def is_reading(self) -> bool:
        current = (load for load in self.loads if not load.is_outdated)
        return self.enabled and any(
            load.read + load.problems.total() < len(load.responses) for load in current
        )

    @property
    def tokens(self) -> int:
        """To read what is left, to two figures."""
        return int(float(f"{sum(load.tokens for load in self.loads):.2g}"))


def status_of(db: Session, settings: Settings, exam: Exam) -> Status:
    """It tells no mark, so an auditor may see it."""
    server, consent = named_server(settings), db.get(Consent, exam.id, populate_existing=True)
    enabled = server_for(db, settings, exam) is not None
    loads = [workload_of(db, one, server.model) for one in prompts_of(db, exam)] if server else []
    problem, until = (consent.problem, consent.paused_until) if consent and enabled else ("", None)
    return Status(server, enabled, bool(consent) and not enabled, problem, until, loads)
