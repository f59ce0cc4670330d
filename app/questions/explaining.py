"""Why an answer has its mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.errors import NotFound
from app.exams.keys import marker_of
from app.exams.models import Exam, Response
from app.exams.rubrics import NO_POINTS
from app.exams.scales import Level
from app.marks.reading import prompt_marks_for
from app.marks.roster import NO_ROW
from app.points import from_units
from app.queues.tick_reasons import Tick, ticks_at
from app.readers.readings import Said, said_of
from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.learner.explain import Phrase, explain

LEAST_LIKENESS = 0.25
LEAST_TELLING_SHARE = 0.05


@dataclass(frozen=True)
class Similar:
    text: str
    level: Level
    similarity: float


@dataclass(frozen=True)
class Reasons:
    level: Level | None
    source: Source
    chances: list[tuple[Level, float]]
    """Empty, like what follows, where our model had no say in the mark."""
    confidence: float | None = None
    similar: tuple[Similar, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    first_guess: float = 0.0
    """How far being like the class and the model answer moved it, as a share of the scale."""
    flags: frozenset[str] = frozenset()
    """The names of the learner's reasons for a person to look."""
    readings: Sequence[Said] = ()
    by_readers: float = 0.0
    """How far those moved the expected mark, as a share of the scale."""
    confirmed: bool = False
    key: str | None = None
    """Why the key gave the mark, or left the answer open."""
    ticks: Sequence[Tick] = ()
    adjustment: Decimal = NO_POINTS
    outdated: bool = False
    """The mark is frozen or kept from earlier, and the model explained would now give another."""

    @property
    def is_unlike_the_graded(self) -> bool:
        return all(one.similarity < LEAST_LIKENESS for one in self.similar)

    @property
    def readers_tell(self) -> bool:
        return abs(self.by_readers) >= LEAST_TELLING_SHARE

    @property
    def first_guess_tells(self) -> bool:
        return abs(self.first_guess) >= LEAST_TELLING_SHARE


def reasons_for(db: Session, caller: Caller, exam: Exam, response: Response) -> Reasons:
    (marks,) = prompt_marks_for(db, caller, exam, [response.prompt])
    sheet, hand = marks.sheet, marks.hand
    place = hand.roster.place_of(response.id)
    if place is None:
        raise NotFound("current answer")
    level, source, row = (
        int(sheet.level[place]),
        Source(sheet.source[place]),
        hand.roster.row[place],
    )
    mark = None if level == NO_LEVEL else sheet.scale[level]
    ticks, adjustment = ticks_at(db, marks, place), from_units(hand.adjustment[place])
    why = None
    if source is Source.KEY or (hand.unsettled[place] and hand.roster.key_level[place] == NO_LEVEL):
        marker = marker_of(marks.prompt)
        why = marker.mark(response.text)[1].why if marker and response.text else None
    readings = said_of(db, marks.prompt, hand, response)
    if source is not Source.MODEL or row == NO_ROW:
        return Reasons(
            mark,
            source,
            [],
            readings=readings,
            confirmed=bool(hand.confirmed[place]),
            key=why,
            ticks=ticks,
            adjustment=adjustment,
        )
    model = marks.model(db)
    found = explain(model, int(row))
    return Reasons(
        mark,
        source,
        chances=list(zip(sheet.scale, sheet.probabilities[place].tolist(), strict=True)),
        confidence=float(sheet.confidence[place]),
        similar=tuple(
            Similar(hand.roster.texts[one.row], sheet.scale[one.level], one.similarity)
            for one in found.neighbours
        ),
        phrases=found.phrases,
        key=why,
        readings=readings,
        by_readers=found.by_readers / float(sheet.scale[-1].points - sheet.scale[0].points),
        first_guess=found.first_guess,
        flags=frozenset(str(flag.name) for flag in found.flags),
        ticks=ticks,
        adjustment=adjustment,
        outdated=not hand.half_judged[place]
        and bool((marks.ticker(db) or model).predict().levels[row] != level),
    )
