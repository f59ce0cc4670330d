"""Twelve short answers to "What conducts electricity?", eight of them graded."""

import numpy as np

from tests.scoring.answers import pool_of

RIGHT = ["copper", "it is copper", "the copper", "coper", "copper wire", "copper i think"]
WRONG = ["plastic", "it is plastic", "wood", "Glass.", "the rubber", "plastik"]
GRADED, LEVELS = np.array([0, 1, 2, 3, 6, 7, 8, 9]), np.repeat([1, 0], 4)


def pool_with(*texts):
    return pool_of(*RIGHT, *WRONG, *texts)
