import numpy as np
import pytest
from scipy.optimize import approx_fprime

from seqkit.rescoring.tuning import Sample, _risk, fit

TRUE = np.array([1.0, 0.5, 0.0])


def sample(seed, lists):
    """The best of each ten hypotheses is drawn from the posteriors under `TRUE`."""
    rng = np.random.default_rng(seed)
    features = 2 * rng.normal(size=(lists, 10, 3))
    noisy = features @ TRUE + rng.gumbel(size=(lists, 10))
    errors = 1 * (noisy < noisy.max(axis=1, keepdims=True))
    return Sample(features.reshape(-1, 3), errors.ravel(), np.arange(0, 10 * lists + 1, 10))


def test_the_weights_that_made_the_data_come_back_twice_as_sharp():
    assert fit(sample(0, 3000)) == pytest.approx(2 * TRUE, abs=0.12)


def test_units_offsets_and_idle_columns_change_no_choice():
    plain = sample(1, 200)
    a, b, c = plain.features.T
    offset = plain.spread(np.arange(200) * 1e4)
    columns = [-1000 * a + offset, b - 230 * c, c / 1e6, 2 * a, np.full(len(a), 0.1)]
    odd = plain._replace(features=np.column_stack(columns))
    assert np.array_equal(odd.winners(odd.features @ fit(odd)), plain.winners(plain.features @ fit(plain)))


def test_the_risk_by_enumeration_and_its_gradient_by_differences():
    lists, direction = sample(2, 5), np.array([0.3, -1.0, 2.0])
    odds = np.exp(lists.features @ direction * 1.5 / np.linalg.norm(direction)).reshape(5, 10)
    risk, gradient = _risk(lists, 1.5, direction)
    assert risk == pytest.approx(((odds * lists.errors.reshape(5, 10)).sum(1) / odds.sum(1)).sum())
    assert gradient == pytest.approx(approx_fprime(direction, lambda w: _risk(lists, 1.5, w)[0]), abs=1e-5)
