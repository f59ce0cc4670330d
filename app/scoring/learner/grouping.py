"""Groups of similar answers: a screenful to confirm, and the commonest among some."""

import math
from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Floats, Ints
from app.scoring.learner.pool import Pool

ALIKE = 0.4
"""The similarity to a group's first answer that its others have."""
MOST_ANSWERS = 24
MOST_LINES = 32
LINE_CHARACTERS = 48
_LEADERS_TRIED = 40
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Group:
    level: int
    rows: tuple[int, ...]
    """The answer that the others resemble, then those, the most alike first."""


def screenful(pool: Pool, rows: Ints, levels: Ints, strength: Floats) -> list[Group]:
    """As many of `rows` as can be read at once, in groups that share a proposed level.

    Common answers are taken first, then a spread from the strongest to the weakest, so that
    one screenful teaches the model about the next. The best come first in the result.
    """
    waiting = np.ones(len(rows), bool)
    spread = np.argsort(np.argsort(-strength, kind="stable")) * _GOLDEN_RATIO % 1
    found: list[tuple[int, float, Group]] = []
    answers = lines = 0
    for leader in np.lexsort((spread, -pool.counts[rows])):
        if not waiting[leader]:
            continue
        similarity = pool.similarity(rows, rows[[leader]])[:, 0]
        similarity[leader] = 2
        alike = np.flatnonzero(waiting & (levels == levels[leader]) & (similarity >= ALIKE))
        alike = alike[np.argsort(-similarity[alike], kind="stable")][: MOST_ANSWERS - answers]
        # The extra line is for the heading that several answers share.
        heights = np.cumsum([_lines(pool.texts[row]) for row in rows[alike]])
        heights[2:] += 1
        fitting = max(int(np.count_nonzero(lines + heights <= MOST_LINES)), 0 if found else 1)
        if fitting == 0:
            break
        waiting[alike[:fitting]] = False
        answers, lines = answers + fitting, lines + heights[fitting - 1]
        group = Group(int(levels[leader]), tuple(rows[alike[:fitting]].tolist()))
        found.append((group.level, float(strength[leader]), group))
    return [group for *_, group in sorted(found, key=lambda one: (-one[0], -one[1]))]


def _lines(text: str) -> int:
    return sum(math.ceil(len(line) / LINE_CHARACTERS) or 1 for line in text.strip().splitlines())


def commonest(pool: Pool, students: Ints, most: int) -> list[Ints]:
    """Up to `most` groups of rows, the largest first, given each row's number of `students`.

    A group has at least two students. Its commonest answers come first.
    """
    rows = np.flatnonzero(students)
    rows = rows[np.argsort(-students[rows], kind="stable")]
    alike = pool.similarity(rows, rows[:_LEADERS_TRIED]) >= ALIKE
    np.fill_diagonal(alike, True)
    groups: list[Ints] = []
    while len(groups) < most and (sizes := students[rows] @ alike).max(initial=0) >= 2:
        members = alike[:, sizes.argmax()].copy()
        groups.append(rows[members])
        alike[members] = False
        alike[:, members[:_LEADERS_TRIED]] = False
    return groups
