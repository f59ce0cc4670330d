"""How right the overall grades are after each review budget, for each strategy."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from app.scoring.arrays import MarkTable
from app.scoring.overall import Rule
from app.scoring.review.rehearsal import grades_left, rehearse
from app.scoring.review.reward import STRATEGIES, Strategy
from app.simulation.review.starts import Start, rows_only

PUBLISHED_REWARD = "reward as published"
METHODS = (*STRATEGIES, PUBLISHED_REWARD)
RANKINGS = 500
"""The service ranks after every grade. The study does so at most this often in a whole review."""


def stages(
    start: Start,
    rule: Rule,
    method: str,
    shares: Sequence[float],
    seed: int,
    rankings: int = RANKINGS,
) -> Iterator[MarkTable]:
    """The marks after each share of the grades that would settle everything."""
    left = grades_left(start.table)
    if method == PUBLISHED_REWARD:
        strategy, learns = _published_reward(start, rule), False
    else:
        strategy, learns = STRATEGIES[method], method != "random"
    return rehearse(
        start.table,
        rule,
        strategy,
        seed,
        start.truth,
        [round(share * left) for share in shares],
        batch=math.ceil(left / rankings) if learns else left,
        other=start.other if learns else None,
    )


def _published_reward(start: Start, rule: Rule) -> Strategy:
    """Singla et al. weigh every response once, before the first review."""
    table = rows_only(start).table
    weights = STRATEGIES["reward"].value(table, rule, np.arange(len(table.response)))
    return Strategy(lambda table, rule, rows: weights[rows], drawn=True)
