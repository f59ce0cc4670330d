"""Which response a human should review next."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, Flags, Floats, Ints, MarkTable
from app.scoring.attempts import best_grades, rival_grades
from app.scoring.grid import NO_GRADE
from app.scoring.overall import Rule, fine_totals, grade_of, in_lowest_band, level_worth, mark_worth
from app.scoring.review import lookahead
from app.scoring.review.lookahead import USUAL_STAKES, Stakes

LEAST_REWARD = 0.001
LEAST_CHANCE = 1e-9
TIE_BREAK = 1e-6
MUST_READ = 1e3
UNMARKED = 1e100
"""The priority of a row without a mark: above that of any other."""


def expected_error(table: MarkTable, rule: Rule, rows: Ints, too_low: float = 1.0) -> Floats:
    """Sum over c of p(c) x |weighted points of c - the mark's|, x `too_low` where c is above."""
    worth = level_worth(table, rule) / UNITS_PER_POINT**2
    given = mark_worth(table, rule)[rows] / UNITS_PER_POINT**2
    short = worth.take(table.prompt[rows], axis=0) - given[:, None]
    distance = np.maximum(too_low * short, -short)
    return np.asarray(np.einsum("rl,rl->r", table.probabilities.take(rows, axis=0), distance))


def _evenly(table: MarkTable, rule: Rule, rows: Ints) -> Floats:
    return np.ones(len(rows))


def _cross_entropy(table: MarkTable, rule: Rule, rows: Ints) -> Floats:
    """-log p(m)."""
    chance = table.probabilities[rows, table.level[rows]]
    return np.asarray(-np.log(chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)))


def _reward(table: MarkTable, rule: Rule, rows: Ints) -> Floats:
    """A constant + sum over c of p(c) x |change in the overall grade if the mark became c|."""
    if rule.grid is None:
        return LEAST_REWARD + expected_error(table, rule, rows)
    given, if_level = _grades_if(table, rule, rows)
    steps = np.abs(if_level - given)
    steps[(steps > 0) & ((if_level == NO_GRADE) | (given == NO_GRADE))] = 1
    chances = table.probabilities.take(rows, axis=0)
    return np.asarray(LEAST_REWARD + np.einsum("rl,lr->r", chances, steps))


def look_ahead(
    table: MarkTable,
    rule: Rule,
    rows: Ints,
    samples: int = lookahead.SAMPLES,
    stakes: Stakes = USUAL_STAKES,
) -> Floats:
    """Without bands every point counts alike, so the expected error is the whole gain."""
    error = expected_error(table, rule, rows, stakes.too_low)
    if rule.grid is None:
        return error
    gain = lookahead.gains(table, rule, rule.grid, rows, samples, stakes)
    if stakes.read_fails:
        failing = in_lowest_band(table, rule, best_grades(table, rule))
        gain += MUST_READ * failing[table.student[rows]]
    return gain + TIE_BREAK * error / (1 + error)


@dataclass(frozen=True)
class Strategy:
    value: Callable[[MarkTable, Rule, Ints], Floats]
    """What reviewing each of some unsettled rows is worth. It takes whole students."""
    drawn: bool
    """Whether rows are drawn in proportion to their value, or the best is taken."""


STRATEGIES = {
    "random": Strategy(_evenly, drawn=True),
    "uncertainty": Strategy(_cross_entropy, drawn=True),
    "reward": Strategy(_reward, drawn=True),
    "look-ahead": Strategy(look_ahead, drawn=False),
}
DEFAULT_STRATEGY = "look-ahead"


def strategy_named(name: str, stakes: Stakes, samples: int = lookahead.SAMPLES) -> Strategy:
    """Only look-ahead weighs what is at stake."""
    if name != DEFAULT_STRATEGY:
        return STRATEGIES[name]
    return Strategy(partial(look_ahead, samples=samples, stakes=stakes), drawn=False)


def next_review(
    table: MarkTable,
    rule: Rule,
    strategy: str,
    seed: int,
    available: Flags | None = None,
    stakes: Stakes = USUAL_STAKES,
) -> int | None:
    """The row to review next, among the available unsettled ones; None when none is left.

    Rows without any mark come first. With one seed an exam, the same table gives the same row,
    and successive calls are draws without replacement.
    """
    chosen = strategy_named(strategy, stakes)
    unsettled = ~table.settled
    candidates = unsettled if available is None else unsettled & available
    if not candidates.any():
        return None
    rows = np.flatnonzero(unsettled)
    value = np.zeros(len(unsettled))
    value[rows] = chosen.value(table, rule, rows)
    luck = waiting_times(table.response, seed)
    priority = np.where(candidates, priorities(table, chosen, value, luck), -np.inf)
    # Ties go by luck, so that no student is favoured by their place in the file.
    tied = np.flatnonzero(priority == priority.max())
    return int(tied[luck[tied].argmin()])


def priorities(table: MarkTable, strategy: Strategy, value: Floats, luck: Floats) -> Floats:
    """Values as a ranking in which a group of twins counts for all its members.

    The largest value / exponential wait is a draw in proportion to value. Each twin runs in
    that race, so a group's chance is already in proportion to its sum.
    """
    priority = value / luck if strategy.drawn else _with_twins(table.group, value)
    unmarked = table.level == NO_LEVEL
    if unmarked.any():
        priority[unmarked] = UNMARKED * _with_twins(table.group, unmarked * 1.0)[unmarked]
    return priority


def _with_twins(group: Ints, value: Floats) -> Floats:
    """Each row's value plus its twins'."""
    if group.min() < 0 or group.max() > 8 * len(group):
        group = np.unique(group, return_inverse=True)[1]
    return np.asarray(np.bincount(group, value)[group], dtype=np.float64)


def waiting_times(response: Ints, seed: int) -> Floats:
    """An exponential random number for each response id, fixed by the seed.

    NumPy's generators cannot jump to many keys at once, so this is SplitMix64 at each id.
    """
    start = np.random.SeedSequence(seed % 2**64).generate_state(1, np.uint64)
    bits = start + response.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> 31
    return np.asarray(-np.log(((bits >> 12) + 0.5) / 2**52))


@dataclass(frozen=True)
class Reason:
    """What was at stake in a review. Grades are band positions, or totals without bands."""

    student: int
    grade: int
    """The student's overall grade as it stands."""
    other_grade: int | None
    """The likeliest other one; None if no other is plausible."""
    chance: float
    """Of deserving `other_grade`."""
    alone: bool
    """Whether this response could bring that about without another correction."""
    chance_mark_wrong: float
    twins: int
    """Other unsettled responses that the same grade settles."""


def why(table: MarkTable, rule: Rule, row: int) -> Reason:
    """Why `row` was worth a look. Pass the table as it was before the grade."""
    student = int(table.student[row])
    unsettled = ~table.settled
    given, if_level = (grades.ravel() for grades in _grades_if(table, rule, np.array([row])))
    outcomes, chances = if_level, table.probabilities[row]
    rows = np.flatnonzero(unsettled & (table.student == student))
    if rule.grid is not None and len(rows) > 1:
        open_marks = lookahead.doubts(table, rule, rule.grid, rows)
        outcomes = open_marks.band(open_marks.draw(lookahead.SAMPLES).sum(axis=1)).ravel()
        chances = np.full(len(outcomes), 1 / len(outcomes))
    grades, which = np.unique(outcomes, return_inverse=True)
    by_grade = np.bincount(which, chances * (outcomes != given))
    other = int(grades[by_grade.argmax()]) if by_grade.max() > 0 else None
    level = table.level[row]
    twins = unsettled & (table.group == table.group[row])
    return Reason(
        student=student,
        grade=int(given[0]),
        other_grade=other,
        chance=float(by_grade.max()),
        alone=other in if_level[table.probabilities[row] > 0].tolist(),
        chance_mark_wrong=1.0 if level == NO_LEVEL else float(1 - table.probabilities[row, level]),
        twins=int(twins.sum() - twins[row]),
    )


def _grades_if(table: MarkTable, rule: Rule, rows: Ints) -> tuple[Ints, Ints]:
    """Each row's student's grade, and levels by rows: their grade if only that mark changed."""
    totals = fine_totals(table, rule).take(table.student[rows], axis=1)
    prompt = table.prompt[rows]
    change = level_worth(table, rule).T.take(prompt, axis=1) - mark_worth(table, rule)[rows]
    in_section = rule.sections[prompt] == np.arange(len(totals))[:, None]
    if_level = grade_of(totals[:, None] + in_section[:, None] * change, rule)
    floor = rival_grades(table, rule)[table.student[rows]]
    return np.maximum(grade_of(totals, rule), floor), np.maximum(if_level, floor)
