"""The one rule for whose grade is the mark. It is pure, and needs no model.

A response has the latest grade that set its student apart; else the latest grade for its text;
else the text's mark in an earlier exam; else, if it is blank, the level for blanks. A grade that
leaves a rubric item unjudged gives no mark, though its ticks stand.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.exams.rubrics import Ticks, as_array, keeps
from app.lazy import cached_property
from app.marks.models import Kind, Scope
from app.marks.roster import NO_PLACE, NO_ROW, Roster
from app.points import to_units
from app.scoring.arrays import NO_LEVEL, Flags, Ints, Source

UNGRADED = 0


class Given(NamedTuple):
    """A grade that has not been undone."""

    id: int
    row: int
    place: int
    """With `row`, its response's whereabouts in the roster."""
    level: int
    ticks: Ticks | None
    adjustment: Decimal
    """These three are `Carried` to today's scale."""
    kind: Kind
    scope: Scope
    machine_visible: bool
    by_owner: bool
    user_id: int
    action: int

    @property
    def whom(self) -> tuple[Scope, int]:
        return self.scope, self.place if self.scope is Scope.STUDENT else self.row

    @property
    def is_confirmed(self) -> bool:
        """Whether it may be no more than the machine's opinion, so that checks must draw it."""
        return self.machine_visible and self.kind in (Kind.TEACH, Kind.REVIEW, Kind.CONFIRM)

    @property
    def is_blind(self) -> bool:
        """Whether it can settle an answer that a check has drawn."""
        return self.kind in (Kind.TEACH, Kind.REVIEW, Kind.AUDIT) and not self.is_confirmed


@dataclass(frozen=True)
class Resolution:
    """Unless it says otherwise, an array has a place for each of the roster's responses."""

    roster: Roster
    level: Ints
    source: Ints
    apart: Flags
    """The student was set apart from their twins, and stays so if the grade is to be redone."""
    confirmed: Flags
    inherited: Flags
    """It follows an earlier exam's example."""
    verdict: Ints
    """The level that was given to it blind, which need not be its mark; or NO_LEVEL."""
    grade_id: Ints
    """Of the grade that gives the mark, or UNGRADED."""
    ticked_by: Ints
    """Like `grade_id`, but also where the grade leaves an item unjudged."""
    ticks: Ints
    """Responses by rubric items: 1, 0, or NO_LEVEL where no person has said."""
    adjustment: Ints
    """In units of points."""
    grades: dict[int, Given]
    """By id."""
    of_text: dict[int, Given]
    """By row: the grade that a text's writers follow."""
    taught_rows: Ints
    """What the model learns from: the graded texts, in the order graded. An earlier exam's
    examples come first, and no response need share their rows.
    """
    taught_levels: Ints
    taught_ticks: dict[int, Ticks]
    """By row, in the same order. It has the texts with an item not yet judged too."""

    @property
    def unsettled(self) -> Flags:
        return np.asarray(self.source == Source.NONE)

    @property
    def keyed(self) -> Flags:
        """Those whom the key marks. What a person is to mark again doesn't go back to it."""
        again = [row for row, grade in self.of_text.items() if grade.level == NO_LEVEL]
        is_read = (self.roster.key_level != NO_LEVEL) & ~np.isin(self.roster.row, again)
        return np.asarray(is_read & self.unsettled & ~self.apart)

    @property
    def left_open(self) -> Flags:
        """Those on which a teacher's time is well spent."""
        return self.unsettled & ~self.keyed

    @cached_property
    def half_judged(self) -> Flags:
        """It was graded, but the rubric has gained an item since."""
        by_example = np.isin(self.roster.row, list(self.taught_ticks)) & ~self.apart
        ticked = [one.id for one in self.grades.values() if one.ticks]
        return np.asarray(self.unsettled & (by_example | np.isin(self.ticked_by, ticked)))

    def grade_at(self, place: int) -> Given | None:
        return self.grades.get(int(self.grade_id[place]))

    def grade_behind(self, place: int) -> Given | None:
        """Like `grade_at`, but also where the grade leaves an item unjudged."""
        return self.grades.get(int(self.ticked_by[place]))

    def owners_say(self, grade: Given) -> Given | None:
        """It, if it is an owner's; else an owner's that it only completes with a new item."""
        if grade.by_owner:
            return grade
        last = self._owners_last
        earlier = last.get(grade.whom) or last.get((Scope.TEXT, grade.row))
        if grade.kind is Kind.AUDIT or earlier is None or earlier.id > grade.id:
            return None
        return earlier if earlier.ticks and keeps(earlier.ticks, grade.ticks) else None

    @cached_property
    def _owners_last(self) -> dict[tuple[Scope, int], Given]:
        return {one.whom: one for one in self.grades.values() if one.by_owner}

    def has_proposed_ticks(self, response_id: int) -> bool:
        """Whether it is half judged, by a grade that may be no more than the machine's opinion."""
        place = self.roster.place_of(response_id)
        if place is None or not self.half_judged[place]:
            return False
        grade = self.grade_behind(place)
        return (
            grade.is_confirmed
            if grade
            else bool(self.roster.example_confirmed[self.roster.row[place]])
        )

    def followers(self, place: int) -> Flags:
        """Those whom a grade for this response's text would mark."""
        return np.asarray((self.roster.group == self.roster.group[place]) & ~self.apart)


def resolve(
    roster: Roster, grades: Sequence[Given], blank_level: int, items: int = 0
) -> Resolution:
    """`grades` come in the order given. `items` counts the rubric's."""
    of_text: dict[int, Given] = {}
    of_student: dict[int, Given] = {}
    given_through: dict[int, Given] = {}
    text_verdicts: dict[int, int] = {}
    own_verdicts: dict[int, int] = {}
    is_known = np.append((roster.counts > 0) | (roster.example_level != NO_LEVEL), False)
    is_known |= np.isin(np.arange(len(is_known)), list(roster.example_ticks))
    known = is_known.tolist()
    for grade in grades:
        if grade.scope is not Scope.STUDENT and known[grade.row]:
            verdicts, key = text_verdicts, grade.row
            if grade.scope is Scope.TEXT:
                of_text[grade.row] = given_through[grade.place] = grade
        elif grade.place != NO_PLACE:
            verdicts, key = own_verdicts, grade.place
            if grade.kind is Kind.REJOIN:
                of_student.pop(grade.place, None)
            elif grade.scope is not Scope.NOBODY:
                of_student[grade.place] = grade
        else:
            continue
        if grade.is_blind:
            verdicts[key] = grade.level
        elif grade.is_confirmed or grade.kind is Kind.REJOIN:
            verdicts.pop(key, None)
    given_through.pop(NO_PLACE, None)

    def by_text(values: Mapping[int, int], others: ArrayLike) -> Ints:
        # The extra last place is where NO_ROW points.
        of_row = np.append(np.broadcast_to(others, len(roster.texts)), NO_LEVEL)
        of_row[list(values)] = list(values.values())
        return np.asarray(of_row[roster.row])

    level = by_text({row: one.level for row, one in of_text.items()}, roster.example_level)
    grade_id = by_text({row: one.id for row, one in of_text.items()}, UNGRADED).clip(UNGRADED)
    verdict = by_text(text_verdicts, NO_LEVEL)
    confirmed_texts = {row: one.is_confirmed for row, one in of_text.items()}
    confirmed = by_text(confirmed_texts, roster.example_confirmed) > 0
    source = np.full(len(level), Source.TWIN.value)
    for place, grade in given_through.items():
        if (grade.level, grade.ticks) == (of_text[grade.row].level, of_text[grade.row].ticks):
            source[place] = Source.HUMAN
            if grade.action == of_text[grade.row].action:
                grade_id[place] = grade.id
    by_rule = roster.blank & (roster.predicted == NO_LEVEL)
    level[by_rule], source[by_rule] = blank_level, Source.RULE

    taught_ticks = {row: one for row, one in roster.example_ticks.items() if row not in of_text}
    taught_ticks |= {row: one.ticks for row, one in of_text.items() if one.ticks}
    positions = by_text({row: at for at, row in enumerate(taught_ticks)}, NO_LEVEL)
    ticks = as_array([*taught_ticks.values(), None], items)[positions]
    ticks[by_rule], adjustment = 0, np.zeros(len(level), np.int64)
    apart = np.zeros(len(level), bool)
    for place, grade in of_student.items():
        level[place], source[place], grade_id[place] = grade.level, Source.HUMAN, grade.id
        confirmed[place], apart[place] = grade.is_confirmed, roster.row[place] != NO_ROW
        if items:
            ticks[place], adjustment[place] = (
                as_array([grade.ticks], items),
                to_units(grade.adjustment),
            )
        if grade.is_confirmed or grade.level == NO_LEVEL:
            verdict[place] = NO_LEVEL
    verdict[list(own_verdicts)] = list(own_verdicts.values())
    waiting, ticked_by = level == NO_LEVEL, grade_id.copy()
    source[waiting], grade_id[waiting], confirmed[waiting] = Source.NONE, UNGRADED, False

    examples = np.flatnonzero(roster.example_level != NO_LEVEL).tolist()
    taught = {row: int(roster.example_level[row]) for row in examples if row not in of_text}
    taught |= {row: one.level for row, one in of_text.items() if one.level != NO_LEVEL}
    return Resolution(
        roster=roster,
        level=level,
        source=source,
        apart=apart,
        confirmed=confirmed,
        inherited=(source == Source.TWIN) & (grade_id == UNGRADED),
        verdict=verdict,
        grade_id=grade_id,
        ticked_by=ticked_by,
        ticks=ticks,
        adjustment=adjustment,
        grades={grade.id: grade for grade in grades},
        of_text=of_text,
        taught_rows=np.array(list(taught), np.int64),
        taught_levels=np.array(list(taught.values()), np.int64),
        taught_ticks=taught_ticks,
    )
