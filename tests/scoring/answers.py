"""A made-up class for the learner's tests: a point for each of three ideas about plants."""

from dataclasses import dataclass

import numpy as np

from app.scoring.arrays import Ints
from app.scoring.learner.model import Model, fit
from app.scoring.learner.pool import Pool

QUESTION = "Describe three things that every green plant has to get in order to produce its food."
POINTS = [0, 1, 2, 3]
IDEAS = [
    ["the leaves catch sunlight", "it needs sunlight from above", "sunlight gives it energy"],
    ["the roots take up water", "it needs water from the soil", "water rises up the stem"],
    ["it takes in carbon dioxide", "carbon dioxide comes from the air"],
]
FILLERS = [
    "it grows in a pot",
    "the flowers look nice",
    "it is green in the summer",
    "bees come to visit it",
    "it has a long stem",
    "the seeds fall to the ground",
    "people keep it in the garden",
    "it grows taller every day",
]


def pool_of(*texts: str, **options) -> Pool:
    return Pool(texts, np.ones(len(texts), dtype=np.int64), **options)


@dataclass(frozen=True)
class Answers:
    texts: list[str]
    levels: Ints

    def pool(self, *extra: str, **options) -> Pool:
        texts = [*self.texts, *extra]
        return pool_of(*texts, **options)

    def fit(self, pool: Pool, grades: int) -> Model:
        return fit(pool, np.arange(grades), self.levels[:grades], POINTS)


def plant_answers(size: int, *, slips: float = 0.0, seed: int = 0) -> Answers:
    """Distinct answers. `slips` is the share whose level is drawn at random instead."""
    rng = np.random.default_rng(seed)
    levels: dict[str, int] = {}
    while len(levels) < size:
        ideas = [rng.choice(wordings) for wordings in IDEAS if rng.random() < 0.5]
        clauses = [*ideas, *rng.choice(FILLERS, 4 - len(ideas), replace=False)]
        text = " and ".join(rng.permutation(clauses)).capitalize() + "."
        levels[text] = rng.integers(4) if rng.random() < slips else len(ideas)
    return Answers(list(levels), np.array(list(levels.values())))
