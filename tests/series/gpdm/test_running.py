import numpy as np
import pytest
from scipy.stats import multivariate_normal

from seqkit.series.gpdm.process import Predictor, Process, predictor
from seqkit.series.gpdm.running import Machine, follow, trajectory

STEP, NOISE, DRIFT = 0.04, 0.09, 0.1


@pytest.fixture(scope="module")
def walk():
    """A random walk with a drift, from 0 to 1, whose output is its position plus noise."""
    line, none = np.linspace(-4, 6, 30)[:, None], np.zeros((1, 1))
    output = predictor(Process(np.array([0.1]), 10.0, 1e-8, line[:0]), line, line)
    output.variances[1] = NOISE
    dynamics = Predictor(np.ones(1), none, none, none, np.array([STEP / 2, STEP / 2]))
    return Machine(output, dynamics, np.array([DRIFT]), np.linspace(0, 1, 11)[:, None], np.array([11]))


def test_the_filter_agrees_with_the_closed_form_of_a_linear_model(walk):
    frames, t = np.array([0.2, -0.1, 0.4, 0.3, 0.9, 0.7]), np.arange(6)
    hidden = 0.01 + STEP * np.minimum.outer(t, t)
    seen = hidden + NOISE * np.eye(6)

    total, track = follow(walk, frames[:, None], 20_000, np.random.default_rng(0))

    assert total == pytest.approx(multivariate_normal(DRIFT * t, seen).logpdf(frames), abs=0.03)
    assert track[-1, 0] == pytest.approx(5 * DRIFT + hidden[-1] @ np.linalg.solve(seen, frames - DRIFT * t), abs=0.01)


def test_the_mean_trajectory_drifts_to_the_end_and_stops(walk):
    assert trajectory(walk, walk.starts[0], None, 100)[:, 0] == pytest.approx(np.linspace(0, 1, 11))


def test_drawn_steps_have_the_variance_of_the_dynamics(walk):
    endless = walk._replace(drift=np.zeros(1))

    points = trajectory(endless, walk.starts[0], np.random.default_rng(0), 2000)

    assert (len(points), np.diff(points[:, 0]).var()) == (2000, pytest.approx(STEP, rel=0.1))
