"""Class probabilities from the outputs of one SVM for each pair of classes.

Pairs are in the order of `np.triu_indices`, and a positive output favours a pair's first class.
"""

import numpy as np
from scipy.special import expit

from app.scoring.arrays import Floats

RIDGE = 1e-8
MOST_NEWTON_STEPS = 50
LONGEST_STEP = 4
LEAST_CHANCE = 1e-7


def fit_sigmoids(outputs: Floats, sides: Floats) -> tuple[Floats, Floats]:
    """A slope and an offset for each pair: P(first class) = expit(slope * output + offset).

    Both arrays are pairs by graded answers. `sides` is 1 for an answer in the pair's first
    class, -1 in its second and 0 in neither. As in Weka's SMO, which the paper used, this is
    logistic regression with next to no penalty, so it is steep where the SVM separates the pair.
    Platt's softened targets are better calibrated, but make entropy choose far worse answers.
    """
    inputs = np.stack([outputs, np.ones_like(outputs)], axis=1) * sides[:, None]
    fitted = np.zeros((len(outputs), 1, 2))
    # From zero, Newton's method would take a step for each unit of a separated pair's slope.
    fitted[((inputs[:, 0] > 0.99) | (sides == 0)).all(axis=1), 0, 0] = -np.log(RIDGE) - 3
    for _ in range(MOST_NEWTON_STEPS):
        miss = expit(-fitted @ inputs)
        gradient = RIDGE * fitted - miss @ inputs.swapaxes(1, 2)
        curvature = RIDGE * np.eye(2) + (inputs * miss * (1 - miss)) @ inputs.swapaxes(1, 2)
        step = np.linalg.solve(curvature, gradient.swapaxes(1, 2)).swapaxes(1, 2)
        length = np.abs(step).max(axis=2, keepdims=True)
        fitted -= step / np.maximum(length / LONGEST_STEP, 1)
        if length.max() < 1e-2:
            break
    return fitted[:, 0, 0], fitted[:, 0, 1]


def couple(first_wins: Floats, classes: int) -> Floats:
    """Answers by classes: the probabilities that fit the pairs' chances best.

    With r_ij the chance of i against j, p minimises the sum of (r_ji p_i - r_ij p_j)^2 and sums
    to 1: the second method of Wu, Lin and Weng (JMLR 5, 2004), which LIBSVM uses.
    """
    wins = np.clip(first_wins, LEAST_CHANCE, 1 - LEAST_CHANCE)
    # Adding 1 throughout makes the system regular and only rescales its solution.
    system = np.ones((classes, classes, wins.shape[1]))
    for i, j, win in zip(*np.triu_indices(classes, 1), wins, strict=True):
        system[i, i] += (1 - win) ** 2
        system[j, j] += win**2
        system[i, j] = system[j, i] = 1 - win * (1 - win)
    solved = np.linalg.solve(system.transpose(2, 0, 1), np.ones(classes)).clip(min=0)
    return np.asarray(solved / solved.sum(axis=1, keepdims=True))
