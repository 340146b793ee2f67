import numpy as np
import pytest

from seqkit.series.gpdm import training
from seqkit.series.gpdm.objective import objective


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("inducing", [0, 4])
def test_the_gradient_matches_central_differences(order, inducing):
    rng = np.random.default_rng(order)
    problem, like = training.begin([rng.normal(size=(n, 3)) for n in (5, 7)], 2, order, inducing, left_to_right=True)
    point = training._packed(like)
    point += 0.3 * rng.normal(size=len(point))

    def value(vector):
        return objective(problem, training._unpacked(vector, like))[0]

    gradient = objective(problem, training._unpacked(point, like))[1]

    found = np.concatenate([np.ravel(part) for part in training._parts(gradient)])
    expected = np.array([value(point + step) - value(point - step) for step in 1e-5 * np.eye(len(point))]) / 2e-5
    assert np.linalg.norm(found - expected) < 1e-6 * np.linalg.norm(expected)


def test_no_step_crosses_from_one_sequence_into_the_next():
    problem, _ = training.begin([np.eye(4), np.eye(4)[::-1]], 1, 2, 0, left_to_right=True)

    inputs, targets = problem._replace(drift=np.ones(1)).transitions(np.arange(8.0)[:, None] ** 2)

    assert inputs.tolist() == [[1, 1], [4, 3], [25, 9], [36, 11]]
    assert targets.tolist() == [[2], [4], [10], [12]]
