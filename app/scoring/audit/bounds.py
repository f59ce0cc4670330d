"""What a blind random audit proves about frozen marks, and what is left of that proof later."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import hypergeom

from app.scoring.arrays import NO_LEVEL, Flags, Ints, MarkTable, Source
from app.scoring.attempts import best_grades, is_first, pooled
from app.scoring.overall import Rule, complete, same_grade, students_with

Unit = Literal["response", "student"]

CONFIDENCE = 0.95
RISK = 0.05


def alpha(k: int) -> float:
    """The risk that an exam's k-th audit may spend, from k = 1. All together stay under 5%.

    >>> alpha(1), alpha(2)
    (0.025, 0.0125)
    """
    if k < 1:
        raise ValueError(f"audits are counted from 1, not {k}")
    return RISK * 0.5**k


@lru_cache(maxsize=4096)
def most_wrong(population: int, checked: int, wrong: int, alpha: float) -> int:
    """U: the largest K with hypergeometric P(at most `wrong` | population, K, checked) > alpha.

    >>> most_wrong(1000, 100, 0, 0.025)
    34
    """
    if not 0 <= wrong <= checked <= population:
        raise ValueError(f"need 0 <= wrong <= checked <= population: {wrong, checked, population}")
    if checked == 0:
        return population
    possible = range(wrong, population - (checked - wrong) + 1)

    def ruled_out(count: int) -> bool:
        # At an exact tie, rounding must not decide: the tie goes to the weaker claim.
        return bool(hypergeom.cdf(wrong, population, count, checked) < alpha * (1 - 1e-9))

    return wrong + bisect_left(possible, True, lo=1, key=ruled_out) - 1


def population(frozen: MarkTable, unit: Unit, prompt: int | None = None) -> Ints:
    """The M response ids, or student positions, that an audit draws from."""
    if unit == "response":
        return frozen.response[frozen.by_machine & _in_scope(frozen, prompt)]
    if prompt is not None:
        raise ValueError("An audit of students covers the whole exam, not one question.")
    return np.flatnonzero(students_with(pooled(frozen), frozen.by_machine))


def audit_order(
    frozen: MarkTable, unit: Unit, rng: np.random.Generator, prompt: int | None = None
) -> Ints:
    """The population in random order. Store it: every audit of this freeze takes a prefix."""
    return rng.permutation(population(frozen, unit, prompt))


def sample_rows(frozen: MarkTable, unit: Unit, sampled: Ints) -> Ints:
    """The rows of `frozen` that a human must grade, in the order of the sample."""
    if unit == "response":
        return np.searchsorted(frozen.response, sampled)
    turn = np.full(frozen.students, -1)
    turn[sampled] = np.arange(len(sampled))
    turn = turn[pooled(frozen).student]
    rows = np.flatnonzero((turn >= 0) & ~frozen.settled)
    return rows[np.argsort(turn[rows], kind="stable")]


def missed(frozen: MarkTable, graded: MarkTable, unit: Unit, sampled: Ints, rule: Rule) -> Flags:
    """For each of `sampled`, whether the frozen mark or overall grade failed the check.

    Any hand-given mark in `graded` counts, whenever it was given: skipping responses that were
    reviewed in between would take the doubtful ones out of the sample. So does lacking one.
    """
    now = _aligned(frozen, graded)
    if unit == "response":
        rows = sample_rows(frozen, unit, sampled)
        return np.asarray(~now.settled[rows] | (now.level[rows] != frozen.level[rows]))
    unchecked = students_with(pooled(frozen), ~frozen.settled & ~now.settled)
    # A hand-given mark that was undone meanwhile keeps its frozen level, not a model's guess.
    deserved = replace(frozen, level=np.where(now.settled, now.level, frozen.level))
    right = same_grade(best_grades(frozen, rule), best_grades(deserved, rule), rule)
    return np.asarray(~(right & complete(pooled(frozen)) & ~unchecked)[sampled])


def misses(
    frozen: MarkTable,
    graded: MarkTable,
    unit: Unit,
    sampled: Ints,
    rule: Rule,
    missed_before: Collection[int] = (),
) -> int:
    """e, at completion. `sampled` is the whole prefix, earlier audits of this freeze included.

    `missed_before` names their misses, which stay misses even if the grade was changed since.
    """
    failed = missed(frozen, graded, unit, sampled, rule) | np.isin(sampled, list(missed_before))
    return int(failed.sum())


@dataclass(frozen=True)
class Standing:
    """What an audit says about the marks as they are now. Counts are in the audit's unit."""

    total: int
    """Covered by the audit: there at the freeze, and still there."""
    machine: int
    """M: marked by a machine at the freeze."""
    wrong: int
    """At most this many of `total` are wrong now; `unmarked`, `undone` and `changed` included."""
    machine_wrong: int
    """At most this many of `machine` are."""
    corrected: int
    """c: frozen marks put right since. Of students, only those that the audit put right."""
    unmarked: int
    """Without a mark at the freeze or now, and not graded since."""
    undone: int
    """Counted right on the strength of a grade that has been taken back."""
    changed: int
    """Students whose grade, hand-given marks or set of answers has changed, or marks that were
    changed with a proposal in view."""
    late: int
    """Added after the freeze, and outside `total`."""
    late_unchecked: int
    """Those of `late` that are not marked by hand."""
    contradicted: bool
    """More errors turned up than the audit allowed for, so it vouches for no unchecked mark."""

    @property
    def share_of_machine(self) -> float:
        """At least this share of what the machine marked is now right."""
        return _share_right(self.machine_wrong, self.machine)

    @property
    def share_of_all(self) -> float:
        """At least this share of `total` is right, counting hand-given marks as right."""
        return _share_right(self.wrong, self.total)

    @property
    def share_with_late(self) -> float:
        """The same for the whole exam, where a late machine mark has to count as wrong."""
        return _share_right(self.wrong + self.late_unchecked, self.total + self.late)


class Carried(NamedTuple):
    standing: Standing
    vouched: Ints
    """The unchecked response ids, or student positions, that the audit still speaks for."""


def carry_over(
    frozen: MarkTable,
    completed: MarkTable,
    current: MarkTable,
    unit: Unit,
    sampled: Ints,
    most_wrong: int,
    rule: Rule,
    prompt: int | None = None,
    blind: MarkTable | None = None,
) -> Carried:
    """Carry a completed audit's U over to the current marks.

    The sample's e misses are known, so what the audit proves is that at most U - e of the
    others were wrong. Where several audits share a freeze, the least `wrong` stands.
    `blind` is `current` with only the blind grades, if some were not: only those find a miss.
    """
    failed = sampled[missed(frozen, completed, unit, sampled, rule)]
    then = _aligned(frozen, completed)
    if unit == "student":
        return _student_standing(frozen, then, current, sampled, failed, most_wrong, rule)
    judged = _aligned(frozen, blind or current)
    return _response_standing(frozen, then, judged, current, sampled, failed, most_wrong, prompt)


def late_unchecked(
    frozen: MarkTable, current: MarkTable, unit: Unit, prompt: int | None = None
) -> int:
    """Those added after the freeze and not marked by hand, whom no audit of it can draw."""
    if unit == "response":
        return _count(_late(frozen, current, prompt) & ~current.settled)
    current = pooled(current)
    return _count(students_with(current, ~current.settled)[pooled(frozen).students :])


def _late(frozen: MarkTable, current: MarkTable, prompt: int | None) -> Flags:
    return np.asarray(_in_scope(current, prompt) & ~np.isin(current.response, frozen.response))


def _response_standing(
    frozen: MarkTable,
    then: MarkTable,
    judged: MarkTable,
    current: MarkTable,
    sampled: Ints,
    failed: Ints,
    most_wrong: int,
    prompt: int | None,
) -> Carried:
    now = _aligned(frozen, current)
    in_scope = _in_scope(frozen, prompt)
    covered = in_scope & np.isin(frozen.response, current.response)
    machine = in_scope & frozen.by_machine
    unsampled = machine & ~np.isin(frozen.response, sampled)

    # The grade that stood at completion decides: changing one's mind later is no new find.
    later = np.where(judged.settled, judged.level, frozen.level)
    verdict = np.where(then.settled, then.level, later)
    found = unsampled & (verdict != frozen.level)
    unfound = most_wrong - len(failed) - _count(found)
    overruled = (
        unsampled & ~then.settled & ~judged.settled & now.settled & (now.level != frozen.level)
    )
    contradicted = _count(overruled) > unfound
    unsettled = covered & ~now.settled
    vouched = unsettled & unsampled & ~then.settled & (now.level == frozen.level)
    among_vouched = _count(vouched) if contradicted else min(unfound, _count(vouched))
    unvouched = unsettled & ~vouched
    unmarked = unvouched & ((frozen.level == NO_LEVEL) | (now.level == NO_LEVEL))
    changed = unvouched & ~unmarked & unsampled & ~then.settled
    standing = Standing(
        total=_count(covered),
        machine=_count(machine),
        wrong=among_vouched + _count(unvouched),
        machine_wrong=among_vouched + _count(unvouched & machine),
        corrected=_count((found | np.isin(frozen.response, failed)) & now.settled),
        unmarked=_count(unmarked),
        undone=_count(unvouched & ~unmarked & ~changed),
        changed=_count(changed),
        late=_count(_late(frozen, current, prompt)),
        late_unchecked=late_unchecked(frozen, current, "response", prompt),
        contradicted=contradicted,
    )
    return Carried(standing, frozen.response[vouched & (not contradicted)])


def _student_standing(
    frozen: MarkTable,
    then: MarkTable,
    current: MarkTable,
    sampled: Ints,
    failed: Ints,
    most_wrong: int,
    rule: Rule,
) -> Carried:
    now = _aligned(frozen, current)
    moved = best_grades(frozen, rule) != best_grades(now, rule)
    open_late = late_unchecked(frozen, current, "student")
    frozen, current, early = pooled(frozen), pooled(current), slice(frozen.students)
    machine = students_with(frozen, frozen.by_machine)
    unsampled = machine & ~np.isin(np.arange(frozen.students), sampled)
    unsettled = students_with(current, ~current.settled)[early]

    unmarked = unsettled & ~(complete(frozen) & complete(current)[early])
    # These move the grade that a student deserves, even where the given grade stays put.
    regraded = _revised(frozen, then) | _revised(then, now)
    removed = ~np.isin(frozen.response, current.response)
    added = ~np.isin(current.response, frozen.response)
    rewritten = students_with(frozen, removed) | students_with(current, added)[early]
    shifted = students_with(frozen, regraded) | rewritten

    changed = unsampled & ~unmarked & (moved | (shifted & unsettled))
    # Those that were known to be right, as sampled or marked by hand, and are no longer.
    lapsed = unsettled & ~unsampled & ~unmarked

    among_unsampled = min(
        most_wrong - len(failed) + _count(changed), _count(unsampled & unsettled & ~unmarked)
    )
    standing = Standing(
        total=_count(is_first(frozen)),
        machine=_count(machine),
        wrong=among_unsampled + _count(unmarked | lapsed),
        machine_wrong=among_unsampled + _count((unmarked | lapsed) & machine),
        corrected=_count(~unsettled[failed]),
        unmarked=_count(unmarked),
        undone=_count(lapsed & ~rewritten),
        changed=_count(changed | (lapsed & rewritten)),
        late=_count(is_first(current)[frozen.students :]),
        late_unchecked=open_late,
        contradicted=False,
    )
    return Carried(standing, np.flatnonzero(unsampled & unsettled & ~unmarked & ~changed))


def _aligned(frozen: MarkTable, later: MarkTable) -> MarkTable:
    """The frozen rows with their later levels and sources; NONE for a row that has gone."""
    _, here, there = np.intersect1d(
        frozen.response, later.response, assume_unique=True, return_indices=True
    )
    level = np.full(len(frozen.level), NO_LEVEL)
    source = np.full(len(frozen.level), Source.NONE.value)
    level[here], source[here] = later.level[there], later.source[there]
    return replace(frozen, level=level, source=source)


def _revised(before: MarkTable, after: MarkTable) -> Flags:
    """The rows whose hand-given mark was changed or taken back."""
    return np.asarray(before.settled & (~after.settled | (after.level != before.level)))


def _in_scope(table: MarkTable, prompt: int | None) -> Flags:
    return np.ones(len(table.prompt), dtype=bool) if prompt is None else table.prompt == prompt


def _count(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def _share_right(wrong: int, total: int) -> float:
    return (total - wrong) / total if total else 1.0
