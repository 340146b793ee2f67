import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from seqkit.transforms.constrained import RowStatistics, maximise, objective, weighted_scatter


def statistics(seed, dim, offset):
    """Of frames that each have a Gaussian of their own, and their mean log-likelihood under a transform."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(300, dim + offset))
    mean, precision = rng.normal(size=(300, dim)) * offset + vectors[:, :dim] * offset, rng.uniform(0.1, 5, (300, dim))

    def loglike(matrix):
        distances = (precision * (vectors @ matrix.T - mean) ** 2).sum(axis=1)
        return np.linalg.slogdet(matrix[:, :dim])[1] - distances.mean() / 2

    quadratic = np.einsum("ti,tj,tk->ijk", precision, vectors, vectors)
    return RowStatistics(300.0, (precision * mean).T @ vectors, quadratic), loglike


@given(frames=st.integers(0, 600), columns=st.integers(1, 9))
def test_weighted_scatter_equals_its_definition(frames, columns):
    rng = np.random.default_rng(frames)
    vectors, weights = rng.normal(size=(frames, columns)), rng.random((frames, 3))
    expected = np.einsum("ti,tj,tk->ijk", weights, vectors, vectors)
    np.testing.assert_allclose(weighted_scatter(vectors, weights), expected, atol=1e-3)


@given(seed=st.integers(0, 1000), dim=st.integers(1, 6), offset=st.integers(0, 1))
def test_no_sweep_lowers_the_likelihood(seed, dim, offset):
    stats, loglike = statistics(seed, dim, offset)
    matrices = [maximise(stats, sweeps=sweeps) for sweeps in range(8)]
    gains = np.diff([loglike(matrix) for matrix in matrices])
    assert gains.min() > -1e-9 and gains[0] > 0
    assert np.diff([objective(stats, matrix) for matrix in matrices]) == pytest.approx(gains, abs=1e-9)


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_vanishes_at_the_result(seed, offset):
    stats, loglike = statistics(seed, 4, offset)
    best = maximise(stats, sweeps=5000)
    steps = 1e-5 * np.eye(best.size).reshape(-1, *best.shape)
    assert max(abs(loglike(best + step) - loglike(best - step)) / 2e-5 for step in steps) < 1e-5


def test_it_is_the_same_whatever_threads_blas_has(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    rng = np.random.default_rng(0)
    vectors, weights = rng.normal(size=(700, 40)), rng.random((700, 39))
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads, user_api="blas"):
            found.append(weighted_scatter(vectors, weights))

    np.testing.assert_array_equal(*found)
    np.testing.assert_allclose(found[0], np.einsum("ti,tj,tk->ijk", weights, vectors, vectors), atol=1e-3)
