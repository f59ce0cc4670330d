"""Invented exams in which the truth is known, to count how often the bound claims too much."""

from dataclasses import dataclass, replace

import numpy as np

from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, Flags, Ints, MarkTable, Source
from app.scoring.audit import bounds
from app.scoring.audit.bounds import Unit
from app.scoring.overall import Rule, plain_sum
from app.scoring.review.rehearsal import graded
from app.simulation.review.audits import right_now

LEVELS = 3
PER_ROW = ("response", "student", "prompt", "group", "level", "source", "probabilities")


@dataclass(frozen=True)
class Case:
    students: int
    prompts: int
    size: int
    """Of an audit, and of each further one."""
    twins: bool = False
    """Whether a few common answers, each right or wrong throughout, make up much of the exam."""
    most_audits: int = 1
    """The teacher audits again, sometimes on a new freeze, until the bound flatters the marks."""
    aftermath: bool = False
    """Whether reviews, regrades, undos and late answers follow each audit."""


@dataclass(frozen=True)
class Outcome:
    claimed_too_much: bool
    """By any bound that could be shown, at any moment."""
    unlucky: bool
    """Whether an audit's U was below the true count at its freeze: the risk that alpha allows."""
    slack: float
    """The true share less the bound, at the end."""


@dataclass
class _Exam:
    table: MarkTable
    truth: Ints
    rule: Rule
    late: MarkTable
    """Every row that the exam will have, with the machine's marks."""


def simulate_exam(case: Case, unit: Unit, rng: np.random.Generator) -> Outcome:
    exam = _invent(case, rng)
    too_much = unlucky = False
    for number in range(1, case.most_audits + 1):
        if number == 1 or rng.random() < 0.3:
            frozen, order = exam.table, bounds.audit_order(exam.table, unit, rng)
            right = right_now(frozen, unit, exam.rule, exam.truth[frozen.response])
            wrong_at_freeze = np.count_nonzero(~right[_positions(frozen, unit, order)])
            audits: list[tuple[MarkTable, Ints, int]] = []
            missed: set[int] = set()
        sampled = order[: (len(audits) + 1) * case.size]
        _grade(exam, frozen.response[bounds.sample_rows(frozen, unit, sampled)])
        missed.update(sampled[bounds.missed(frozen, exam.table, unit, sampled, exam.rule)].tolist())
        most = bounds.most_wrong(len(order), len(sampled), len(missed), bounds.alpha(number))
        audits.append((exam.table, sampled, most))
        unlucky |= bool(most < wrong_at_freeze)

        for event in (None, *(EVENTS if case.aftermath else ())):
            if event:
                event(exam, rng)
            best = min(
                (
                    bounds.carry_over(
                        frozen, completed, exam.table, unit, its_sample, u, exam.rule
                    ).standing
                    for completed, its_sample, u in audits
                ),
                key=lambda standing: standing.wrong,
            )
            right = right_now(exam.table, unit, exam.rule, exam.truth[exam.table.response])
            covered = frozen.response if unit == "response" else np.arange(frozen.students)
            wrong = np.count_nonzero(~right[_positions(exam.table, unit, covered)])
            too_much |= bool(
                wrong > best.wrong or np.count_nonzero(~right) > best.wrong + best.late_unchecked
            )
        if too_much:
            break
    return Outcome(too_much, unlucky, float(right.mean()) - best.share_with_late)


def _invent(case: Case, rng: np.random.Generator) -> _Exam:
    """From 1% to 30% of the marks are wrong, and some are hand-given or missing."""
    students = case.students + (1 + case.students // 20) * case.aftermath
    count = students * case.prompts
    response = np.arange(count)
    student, prompt = np.divmod(response, case.prompts)
    group = response
    if case.twins:
        answer = (rng.zipf(1.5, count) - 1) % students
        group = answer * case.prompts + prompt
    truth = rng.integers(LEVELS, size=count)[group]
    mistaken = rng.random(count) < rng.uniform(0.01, 0.3)
    level = (truth + (mistaken * rng.integers(1, LEVELS, size=count))[group]) % LEVELS
    unmarked = (rng.random(count) < 0.01 * case.aftermath)[group]
    everything = MarkTable(
        response=response,
        student=student,
        prompt=prompt,
        group=group,
        level=np.where(unmarked, NO_LEVEL, level),
        source=np.where(unmarked, Source.NONE, Source.MODEL),
        probabilities=np.full((count, LEVELS), 1 / LEVELS),
        scales=(np.arange(LEVELS) * UNITS_PER_POINT,) * case.prompts,
        students=students,
    )
    cuts = np.unique(np.ceil(np.array([0.6, 1, 1.4]) * case.prompts).astype(np.int64))
    rule = replace(plain_sum(case.prompts), cuts=cuts * UNITS_PER_POINT)
    # Late are the last students, and a few answers of the others.
    straggler = (prompt > 0) & (rng.random(count) < 0.01 * case.aftermath)
    on_time = (student < case.students) & ~straggler
    exam = _Exam(_rows_of(everything, on_time, case.students), truth, rule, everything)
    _grade(exam, rng.choice(exam.table.response, max(1, case.students // 50), replace=False))
    return exam


def _review(exam: _Exam, rng: np.random.Generator) -> None:
    """A good queue: it finds about half of the wrong marks."""
    table = exam.table
    chance = np.where(table.level != exam.truth[table.response], 0.5, 0.03)
    _grade(exam, table.response[~table.settled & (rng.random(len(chance)) < chance)])


def _regrade(exam: _Exam, rng: np.random.Generator) -> None:
    """The teacher thinks again about some grades, which changes what those answers deserve."""
    rows = _some_grades(exam.table, rng)
    rethought = np.isin(exam.late.group, exam.table.group[rows])
    exam.truth[rethought] = (exam.truth[rethought] + 1) % LEVELS
    level = np.where(rows & exam.table.settled, exam.truth[exam.table.response], exam.table.level)
    exam.table = replace(exam.table, level=level)


def _undo(exam: _Exam, rng: np.random.Generator) -> None:
    """Undone responses get a machine mark again, which need not be the frozen one."""
    table = exam.table
    rows = _some_grades(table, rng)
    guess = rng.integers(LEVELS, size=len(exam.truth))[table.group]
    exam.table = replace(
        table,
        level=np.where(rows, guess, table.level),
        source=np.where(rows, Source.MODEL, table.source),
    )


def _add_late(exam: _Exam, rng: np.random.Generator) -> None:
    level, source = exam.late.level.copy(), exam.late.source.copy()
    level[exam.table.response], source[exam.table.response] = exam.table.level, exam.table.source
    exam.table = replace(exam.late, level=level, source=source)


EVENTS = (_review, _regrade, _undo, _add_late, _review)


def _some_grades(table: MarkTable, rng: np.random.Generator) -> Flags:
    """One in twenty, with their twins."""
    chosen = (table.source == Source.HUMAN) & (rng.random(len(table.source)) < 0.05)
    return np.isin(table.group, table.group[chosen])


def _grade(exam: _Exam, responses: Ints) -> None:
    rows = np.searchsorted(exam.table.response, responses)
    exam.table = graded(exam.table, rows, exam.truth[exam.table.response])


def _positions(table: MarkTable, unit: Unit, members: Ints) -> Ints:
    if unit == "student":
        return members
    return np.flatnonzero(np.isin(table.response, members))


def _rows_of(table: MarkTable, rows: Flags, students: int) -> MarkTable:
    return replace(
        table, students=students, **{name: getattr(table, name)[rows] for name in PER_ROW}
    )
