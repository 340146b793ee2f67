import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.synthesis import mge, trajectories
from seqkit.synthesis.streams import Gaussians

WINDOWS = ([0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1])


def window_matrix(frames):
    """W, (3 frames, frames): the rows of one frame are neighbours."""
    rows = [np.convolve(np.eye(frames)[t], window)[1:-1] for t in range(frames) for window in WINDOWS]
    return np.array(rows)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 3))
def test_mlpg_and_its_covariance_equal_a_dense_solve(seed, frames, dim):
    rng, w = np.random.default_rng(seed), window_matrix(frames)
    mean, precision = np.float32([rng.normal(size=(frames, 3 * dim)), rng.lognormal(0, 2, (frames, 3 * dim))])

    found = trajectories.trajectory(mean, precision)

    units = np.eye(frames)[:, :, None]
    for d in range(dim):
        weighted = w.T * precision[:, d::dim].ravel()
        covariance = np.linalg.inv(weighted @ w)
        np.testing.assert_allclose(found.mean[:, d], covariance @ weighted @ mean[:, d::dim].ravel(), atol=1e-9)
        np.testing.assert_allclose([found.solve(unit)[:, d] for unit in units], covariance, atol=1e-9)
        root = np.array([found.deviation(unit)[:, d] for unit in units])  # so samples have that covariance
        np.testing.assert_allclose(root.T @ root, covariance, atol=1e-9)


def test_a_trajectory_comes_back_from_its_own_dynamics_whatever_lies_in_the_gaps():
    rng = np.random.default_rng(0)
    values, present = rng.normal(5, 1, (30, 2)), rng.random(30) < 0.8
    mean = trajectories.with_dynamics(np.where(present[:, None], values, 99))
    mean[~present] = -7

    found = trajectories.trajectory(mean, trajectories.masked(rng.uniform(1, 9, mean.shape), present))

    np.testing.assert_allclose(found.mean, np.where(present[:, None], values, -7), atol=1e-5)


def test_the_gradient_of_the_generation_error_equals_finite_differences():
    rng = np.random.default_rng(0)
    table, frames = rng.normal(size=(4, 2, 6)), np.array([3, 1, 4, 4])
    target = mge.Target(None, frames, rng.normal(size=(12, 2)), np.arange(12) != 6)

    def error(table):
        return mge.error_and_gradient(Gaussians(table[:, 0], table[:, 1]), target)

    steps = 0.01 * np.eye(table.size).reshape(-1, *table.shape)
    slopes = [(error(table + step)[0] - error(table - step)[0]) / 0.02 for step in steps]
    assert error(table)[1].ravel() == pytest.approx(slopes, abs=2e-4)
