"""One run's answers to one prompt: those that can be graded, and those that are measured."""

import zlib
from dataclasses import dataclass

import numpy as np

from app.formats.errors import quoted
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.learner.readings import Readings
from app.scoring.learner.selection import drawn_by_student
from app.simulation.graded_file import BLANK, GradedPrompt
from app.simulation.plan import CannotSimulate, Plan, Seeds

HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Trial:
    """Rows are distinct answers that are not blank, as in the service's pool."""

    prompt: GradedPrompt
    seed: int
    texts: list[str]
    counts: Ints
    teachers_level: Ints
    """What the teacher gives a row: the score of its first response that can be graded."""
    measured_rows: Ints
    """For each measured response, its row or BLANK."""
    measured_levels: Ints
    readings: tuple[Readings, ...] = ()
    teachers_ticks: Ints | None = None
    """Rows by items, where there is a rubric."""
    measured_ticks: Ints | None = None

    @property
    def gradable(self) -> Flags:
        return np.not_equal(self.teachers_level, NO_LEVEL)

    def seed_rows(self, kind: Seeds) -> Ints:
        """The first answers to grade: the same for every learner and strategy."""
        rng = np.random.default_rng(self.seed)
        rows = drawn_by_student(np.flatnonzero(self.gradable), self.counts, rng)
        _, first_of_each_level = np.unique(self.teachers_level[rows], return_index=True)
        if kind is Seeds.ONE_PER_LEVEL:
            return rows[np.sort(first_of_each_level)]
        sizes = {Seeds.NONE: 0, Seeds.RANDOM: len(first_of_each_level), Seeds.RANDOM_20: 20}
        return rows[: sizes[kind]]


def draw_trial(prompt: GradedPrompt, plan: Plan, run: int) -> Trial:
    rng = np.random.default_rng([plan.random_seed, run, zlib.crc32(prompt.name.encode())])
    shuffled = rng.permutation(len(prompt.levels))
    if plan.held_out:
        training = shuffled[~prompt.for_testing[shuffled]]
        set_aside, shuffled = np.split(training, [int(np.ceil(HELD_OUT_SHARE * len(training)))])
        pool = np.sort(shuffled[: plan.pool_size])
        measured = np.union1d(set_aside, np.flatnonzero(prompt.for_testing))
    else:
        pool = measured = np.sort(shuffled[: plan.pool_size])

    answered = pool[prompt.text_of[pool] != BLANK]
    if len(answered) == 0:
        raise CannotSimulate(
            f"No answer to {quoted(prompt.name)} is left to grade. Remove that question, "
            + ("or leave out --held-out." if plan.held_out else "or raise --pool-size.")
        )
    in_use = prompt.text_of[np.union1d(pool, measured)]
    kept, counts = np.unique(in_use[in_use != BLANK], return_counts=True)
    row_of = np.where(prompt.text_of == BLANK, BLANK, np.searchsorted(kept, prompt.text_of))
    gradable, first = np.unique(row_of[answered], return_index=True)
    teachers_level = np.full(len(kept), NO_LEVEL)
    teachers_level[gradable] = prompt.levels[answered[first]]
    teachers_ticks = None
    if prompt.ticks is not None:
        teachers_ticks = np.full((len(kept), prompt.ticks.shape[1]), NO_LEVEL)
        teachers_ticks[gradable] = prompt.ticks[answered[first]]
    return Trial(
        prompt=prompt,
        seed=int(rng.integers(2**63)),
        texts=[prompt.texts[position] for position in kept],
        counts=counts,
        teachers_level=teachers_level,
        measured_rows=row_of[measured],
        measured_levels=prompt.levels[measured],
        readings=prompt.readings_of(kept),
        teachers_ticks=teachers_ticks,
        measured_ticks=None if prompt.ticks is None else prompt.ticks[measured],
    )
