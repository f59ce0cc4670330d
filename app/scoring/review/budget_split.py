"""A proposal for sharing a number of grades between teaching, review and an audit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import MarkTable, Source
from app.scoring.overall import Rule
from app.scoring.review.planner import Plan
from app.scoring.review.reward import DEFAULT_STRATEGY, expected_error

Gain = Callable[[int], float]
"""For a prompt: more grades -> the expected rise in the share of its model's marks right."""

AUDIT_SHARE = 0.25
SMALLEST_AUDIT = 20
LARGEST_AUDIT = 300
TEACHING_STEPS = 60


@dataclass(frozen=True)
class Split:
    teaching: list[int]
    """More grades for each prompt. All 0 means that teaching has stopped paying."""
    review: int
    audit: int
    expected: float
    """The forecast share of students with the right grade afterwards."""


def propose_split(
    table: MarkTable,
    rule: Rule,
    plan: Plan,
    budget: int,
    gains: Mapping[int, Gain],
    strategy: str = DEFAULT_STRATEGY,
) -> Split:
    """`gains` holds the prompts, by position, that our model marks or will.

    An audit buys proof, not right grades, so it simply gets a quarter. Teaching then goes, a
    step at a time, to the prompt whose expected error in weighted points falls most. Halving
    that error is taken to turn a share r of right grades into the square root of r, as if errors
    struck independently. Teaching stops where review does better.
    """
    prompts = len(table.scales)
    if budget >= plan.budgets[-1]:
        return Split([0] * prompts, plan.budgets[-1], 0, plan.curves[strategy][-1])
    audit = min(int(budget * AUDIT_SHARE), LARGEST_AUDIT)
    audit = audit if audit >= SMALLEST_AUDIT else 0
    budget -= audit

    rows = np.flatnonzero(~table.settled)
    prompt = table.prompt[rows]
    unmarked = table.source[rows] == Source.NONE
    error = np.bincount(prompt, expected_error(table, rule, rows), prompts)
    right = np.where(unmarked, 0, table.probabilities[rows, table.level[rows]])
    share_wrong = np.bincount(prompt, 1 - right, prompts) / np.bincount(
        prompt, minlength=prompts
    ).clip(min=1)
    first = np.unique(table.group[rows], return_index=True)[1]
    teachable = np.bincount(prompt[first], minlength=prompts)

    def error_after(at: int, more: int) -> float:
        learned = min(1.0, gains[at](more) / max(float(share_wrong[at]), 1e-9)) if more else 0.0
        return float(error[at] * (1 - learned) * (1 - more / teachable[at]))

    teaching = np.zeros(prompts, dtype=np.int64)
    errors = error.copy()
    best = Split(teaching.tolist(), budget, audit, plan.share_after(budget, strategy))
    step = max(1, budget // TEACHING_STEPS)
    while teaching.sum() + step <= budget and error.sum() > 0:
        offers = {
            at: error_after(at, int(teaching[at]) + step)
            for at in gains
            if teaching[at] + step <= teachable[at]
        }
        if not offers:
            break
        at = min(offers, key=lambda at: offers[at] - errors[at])
        teaching[at] += step
        errors[at] = offers[at]
        review = budget - int(teaching.sum())
        right = plan.share_after(review, strategy) ** float(errors.sum() / error.sum())
        if right > best.expected:
            best = Split(teaching.tolist(), review, audit, right)
    return best
