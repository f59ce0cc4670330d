import numpy as np

from app.scoring.learner.regression import Exact, Landmarks, choose_basis, inverse_cholesky, regress
from tests.scoring.answers import plant_answers

ANSWERS = plant_answers(100)
KERNEL = ANSWERS.pool().kernel(np.arange(100)) + 1
TARGETS = ANSWERS.levels[None] / 3
FEATURES = np.random.default_rng(0).normal(0, 0.5, size=(4, 100))
ROWS = np.arange(30)


def regressed(kernel, rows, features=FEATURES[:0]):
    solver = Exact(inverse_cholesky(kernel[np.ix_(rows, rows)], 0.1))
    return regress(solver, TARGETS[:, rows], features[:, rows])


def test_held_out_estimates_are_those_of_refitting_without_each():
    held_out = regressed(KERNEL, ROWS).held_out
    for row in ROWS:
        rest = np.delete(ROWS, row)
        estimates, _ = regressed(KERNEL, rest).estimates(KERNEL[rest], FEATURES[:0])
        assert np.allclose(estimates[:, row], held_out[:, row], atol=1e-4)


def test_features_act_as_a_linear_kernel_on_them():
    centred = FEATURES - FEATURES[:, ROWS].mean(axis=1, keepdims=True)
    extended = (KERNEL + centred.T @ centred).astype(np.float32)
    apart, together = regressed(KERNEL, ROWS, FEATURES), regressed(extended, ROWS)
    expected, _ = together.estimates(extended[ROWS], FEATURES[:0])
    assert np.allclose(apart.estimates(KERNEL[ROWS], FEATURES)[1], expected, atol=1e-3)
    assert np.allclose(apart.held_out, together.held_out, atol=1e-3)


def test_a_text_without_its_features_is_estimated_as_if_none_had_any():
    _, estimates = regressed(KERNEL, ROWS, FEATURES).estimates(KERNEL[ROWS], FEATURES * np.nan)
    expected, _ = regressed(KERNEL, ROWS).estimates(KERNEL[ROWS], FEATURES[:0])
    assert np.allclose(estimates, expected, atol=1e-5)


def test_with_every_grade_a_landmark_the_regression_is_the_exact_one():
    among = KERNEL[:30, :30]
    found = []
    for solver in (
        Exact(inverse_cholesky(among, 0.1)),
        Landmarks(among, among, np.diag(among), 0.1),
    ):
        regression = regress(solver, TARGETS[:, ROWS], FEATURES[:, ROWS])
        explained = ((solver.whitener @ KERNEL[ROWS]) ** 2).sum(axis=0)
        found.append(
            (regression.estimates(KERNEL[ROWS], FEATURES)[1], regression.held_out, explained)
        )
    for exact, projected in zip(*found, strict=True):
        assert np.allclose(exact, projected, atol=0.03)


def test_a_new_grade_changes_few_landmarks():
    rows = np.random.default_rng(0).permutation(5_000)
    before, after = choose_basis(rows[:-1], 100), choose_basis(rows, 100)
    assert len(after) == 100
    assert np.setdiff1d(after, before).tolist() == [rows[-1]]
