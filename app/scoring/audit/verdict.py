"""What an audit says of a standard, which way the machine errs, and what size can prove it."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import binom, hypergeom

from app.scoring.arrays import Ints
from app.scoring.audit.bounds import RISK, most_wrong

Outcome = Literal["proved", "contradicted", "open"]
LIKELY = 0.75
"""A proposed size is enough in this share of the audits that go as forecast."""


def least_wrong(population: int, checked: int, wrong: int) -> int:
    """With 95% confidence, at least this many of the population were wrong.

    >>> least_wrong(1000, 100, 30)
    229
    """
    return population - most_wrong(population, checked, checked - wrong, RISK)


class Lean(NamedTuple):
    prompt: int | None
    """None for the whole sample."""
    lower: int
    """How many of the machine's marks were below the human's."""
    higher: int

    @property
    def word(self) -> Literal["harsh", "kind"]:
        return "harsh" if self.lower > self.higher else "kind"


def leans(prompt: Ints, mark: Ints, human: Ints) -> list[Lean]:
    """By a sign test at 5%: of the whole sample, or else of each prompt with its share of that."""

    def lean(at: int | None) -> Lean:
        gaps = (mark - human)[slice(None) if at is None else prompt == at]
        return Lean(at, int(np.sum(gaps < 0)), int(np.sum(gaps > 0)))

    def is_clear(one: Lean, risk: float) -> bool:
        return bool(2 * binom.cdf(min(one.lower, one.higher), one.lower + one.higher, 0.5) < risk)

    each = [lean(at) for at in np.unique(prompt).tolist()]
    clear = [one for one in each if is_clear(one, RISK / len(each))]
    is_general = len(each) > 1 and len(clear) != 1 and is_clear(lean(None), RISK)
    return [lean(None)] if is_general else clear


def size_to_prove(
    population: int, allowed: int, rate: float, alpha: float, checked: int = 0, known: int = 0
) -> int:
    """How many more to check, so that at most `allowed` are likely to be left in doubt.

    `checked` have been, with `known` misses. 0 if even all the rest could be wrong.

    >>> size_to_prove(1000, 100, 0.0, 0.025), size_to_prove(50, 60, 0.5, 0.025)
    (35, 0)
    """
    rest = population - checked
    if rest <= allowed:
        return 0
    more = np.unique(np.geomspace(1, rest, 200).round().astype(np.int64))
    misses = known + binom.ppf(LIKELY, more, min(max(rate, 1e-9), 1 - 1e-9))
    too_many = np.minimum(allowed + misses + 1, population)
    proves = hypergeom.cdf(misses, population, too_many, checked + more) < alpha
    return int(min([*more[proves][:1], rest - allowed]))
