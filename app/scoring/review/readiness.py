"""Whether an exam's marks meet its standard, by the machine's forecast, and what it will take."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.scoring.attempts import is_first
from app.scoring.grid import NO_GRADE
from app.scoring.overall import in_lowest_band, overall, students_with
from app.scoring.review.lookahead import Stakes
from app.scoring.review.rehearsal import ROUGHLY, grades_left, rehearse
from app.scoring.review.reward import DEFAULT_STRATEGY, strategy_named
from app.scoring.review.scenarios import Case, Doubt

SURE = 0.85
MOST_ROWS = 15_000
MOST_SCENARIOS = 400
CELLS = 1_200_000
ONLY_FAILS_LEFT = 30.0
"""The weight of a wrong fail once nothing else stands in the way."""
REHEARSED_ROWS = 4_000
REHEARSED_STEPS = 16


@dataclass(frozen=True)
class Standard:
    right: float = 0.9
    """The least share of students with the right overall grade; without bands, of marks right."""
    wrongly_failed: float = 0.01
    """The largest share of students in the lowest band who deserve a higher one."""
    read_fails: bool = False
    """Whether nobody may be in the lowest band with an answer that no person has read."""

    def most_wrong(self, count: int) -> int:
        return math.floor((1 - self.right) * count + 1e-9)

    def most_failed(self, count: int) -> int:
        return math.floor(self.wrongly_failed * count + 1e-9)


@dataclass(frozen=True)
class Risk:
    """Expected numbers of students, or without bands of marks."""

    of: int
    wrong: float
    too_low: float
    failed: float
    unread_fails: int
    """In the lowest band with an unread answer, if the standard forbids that."""
    chance: float
    """That few enough are wrong, and few enough wrongly failed."""
    chance_few_wrong: float
    chance_few_failed: float

    def is_likely(self, *, proved: bool = False) -> bool:
        """A check may have `proved` that few enough are wrong. The rest stays a forecast."""
        return (self.chance_few_failed if proved else self.chance) >= SURE

    def is_met(self, *, proved: bool = False) -> bool:
        return self.is_likely(proved=proved) and not self.unread_fails


def risk_of(case: Case, standard: Standard, doubt: Doubt | None = None) -> Risk:
    """Every response must have a mark. A large exam is judged by a sample of its students."""
    part, _ = case.sample(MOST_ROWS, seed=0)
    table, rule = part.table, part.rule
    scenarios = min(MOST_SCENARIOS, CELLS // max(1, min(len(table.response), MOST_ROWS)))
    truths = part.imagine(scenarios, doubt or case.doubt)
    if rule.grid is None:
        whole, given, deserved = len(case.table.response), table.level[:, None], truths
        failed = np.zeros(scenarios)
        wrong, too_low = (given != deserved).sum(axis=0), (given < deserved).sum(axis=0)
    else:
        whole, given = int(is_first(case.table).sum()), part.best(overall(table, rule))[:, None]
        earned = part.best(part.grades(truths))
        low = (given < earned) & (given != NO_GRADE)
        failing = in_lowest_band(table, rule, given[:, 0])
        failed = (low[failing] & ~in_lowest_band(table, rule, earned[failing])).sum(axis=0)
        wrong, too_low = (given != earned).sum(axis=0), low.sum(axis=0)
    scale = whole / max(1, len(given))
    few_wrong = wrong * scale <= standard.most_wrong(whole)
    few_failed = failed * scale <= standard.most_failed(whole)
    return Risk(
        whole,
        wrong=float(wrong.mean() * scale),
        too_low=float(too_low.mean() * scale),
        failed=float(failed.mean() * scale),
        unread_fails=_unread_fails(case) if standard.read_fails else 0,
        chance=float(np.mean(few_wrong & few_failed)),
        chance_few_wrong=float(few_wrong.mean()),
        chance_few_failed=float(few_failed.mean()),
    )


def _unread_fails(case: Case) -> int:
    table, rule = case.table, case.rule
    unread = case.best(students_with(table, ~table.settled).astype(np.int64)) > 0
    return int(np.sum(unread & in_lowest_band(table, rule, case.best(overall(table, rule)))))


def stakes_for(risk: Risk | None, standard: Standard) -> Stakes:
    """Once one part of the standard is met, review turns to the other."""
    usual = Stakes(read_fails=standard.read_fails)
    if risk is None or not risk.chance < SURE <= max(risk.chance_few_wrong, risk.chance_few_failed):
        return usual
    only_fails = risk.chance_few_wrong > risk.chance_few_failed
    return replace(usual, failed=ONLY_FAILS_LEFT if only_fails else 0.0)


@dataclass(frozen=True)
class Path:
    """A review rehearsed up to the standard. Grades rise from 0, and the last are enough."""

    grades: list[int]
    risks: list[Risk]
    nbytes = 10_000

    def after(self, grades: int) -> Risk:
        """The counts after so many grades. All else is as at the step before."""
        before = self.risks[int(np.searchsorted(self.grades, grades, side="right")) - 1]
        wrong, too_low, failed = (
            float(np.interp(grades, self.grades, counts))
            for counts in zip(*((r.wrong, r.too_low, r.failed) for r in self.risks), strict=True)
        )
        return replace(before, wrong=wrong, too_low=too_low, failed=failed)


def path_to(case: Case, standard: Standard, now: Risk, *, proved: bool = False) -> Path:
    """Review against one imagined truth. It leaves out what the machine will learn on the way."""
    part, _ = case.sample(REHEARSED_ROWS, seed=0)
    table, truth = part.table, part.imagine(1, None)[:, 0].astype(np.int64)
    left, in_part = grades_left(case.table), grades_left(table)
    scale, grades, risks = len(case.table.response) / max(1, len(truth)), [0], [now]
    while not risks[-1].is_met(proved=proved) and (to_go := grades_left(table)):
        # The steps start small, so that the count runs down evenly near the end.
        size = math.ceil(in_part / REHEARSED_STEPS * min(1, 2.0 ** (len(grades) - 5)))
        strategy = strategy_named(DEFAULT_STRATEGY, stakes_for(risks[-1], standard), ROUGHLY)
        (table,) = rehearse(
            table, part.rule, strategy, 0, truth, [min(size, to_go)], batch=size, other=part.other
        )
        risk = _scaled(risk_of(replace(part, table=table), standard, case.doubt), scale)
        grades.append(math.ceil(left * (1 - grades_left(table) / in_part)))
        risks.append(risk)
    if not risks[-1].is_met(proved=proved):
        return Path([*grades, left], [*risks, Risk(now.of, 0, 0, 0, 0, 1, 1, 1)])
    return Path(grades, risks)


def _scaled(risk: Risk, by: float) -> Risk:
    return replace(risk, wrong=risk.wrong * by, too_low=risk.too_low * by, failed=risk.failed * by)
