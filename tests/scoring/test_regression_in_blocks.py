import numpy as np
import pytest

from app.scoring.learner.regression import inverse_cholesky, whiten


@pytest.mark.parametrize("size", [0, 1, 129, 601])
def test_whitening_in_blocks_inverts_the_kernel(size):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(size, 20))
    kernel, others = features @ features.T / 20, rng.normal(size=(size, 7)).astype(np.float32)
    whitened = whiten(inverse_cholesky(kernel, 0.1).astype(np.float32), others)
    expected = others.T @ np.linalg.solve(kernel + 0.1 * np.eye(size), others)
    assert whitened.T @ whitened == pytest.approx(expected, rel=1e-3, abs=1e-2)
