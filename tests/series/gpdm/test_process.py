import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from seqkit.series.gpdm.process import Process, loss, predictor

INPUTS, TARGETS = np.array([[0.0], [1], [2]]), np.array([[1, 0], [0, 1], [-1, 0.5]])
DENSE = Process(np.ones(1), 1.0, 0.1, np.empty((0, 1)))


def test_the_worked_loss_and_gradients():
    found = loss(DENSE, INPUTS, TARGETS)

    assert found.value == pytest.approx(6.72094638, abs=1e-8)
    assert_allclose(found.inputs[:, 0], [-0.03328006, -0.47025152, 0.50353158], atol=1e-8)
    assert_allclose(np.hstack(found.process[:3]), [0.26840582, 1.05958893, 0.22408888], atol=1e-8)


@pytest.mark.parametrize(("inducing", "tolerance"), [(INPUTS[:0], 1e-8), (INPUTS, 1e-5)])
def test_the_worked_prediction(inducing, tolerance):
    mean, variance = predictor(DENSE._replace(inducing=inducing), INPUTS, TARGETS)(np.array([[0.5]]))

    assert_allclose([*mean[0], *variance[0]], [0.57827805, 0.53322713, 0.18239524], atol=tolerance)


@pytest.mark.parametrize(("rows", "expected"), [([0, 1, 2], 6.72097414), ([0, 2], 10.34662956)])
def test_the_worked_sparse_bounds(rows, expected):
    assert loss(DENSE._replace(inducing=INPUTS[rows]), INPUTS, TARGETS).value == pytest.approx(expected, abs=1e-8)


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_both_forms_follow_the_textbook(seed, points):
    rng = np.random.default_rng(seed)
    inputs, targets, inducing, new = (rng.normal(size=(rows, 2)) for rows in (7, 7, points, 3))
    gamma, amplitude, noise = rng.uniform(0.3, 2, 2), rng.uniform(0.3, 2), rng.uniform(0.05, 1)

    def k(a, b):
        return amplitude * np.exp(-((a[:, None] - b) ** 2) @ gamma / 2)

    exact = -multivariate_normal(cov=k(inputs, inputs) + noise * np.eye(7)).logpdf(targets.T).sum()
    own, cross, near = k(inducing, inducing) + 1e-6 * amplitude * np.eye(points), k(inducing, inputs), k(new, inducing)
    inverse = np.linalg.inv(noise * own + cross @ cross.T)
    sparse = Process(gamma, amplitude, noise, inducing)

    mean, variance = predictor(sparse, inputs, targets)(new)

    assert loss(sparse._replace(inducing=inducing[:0]), inputs, targets).value == pytest.approx(exact)
    assert loss(sparse, inputs, targets).value > exact
    assert_allclose(mean, near @ inverse @ cross @ targets, atol=1e-6)
    explained = np.diag(near @ (np.linalg.inv(own) - noise * inverse) @ near.T)
    assert_allclose(variance[:, 0], amplitude - explained + noise, atol=1e-6)
