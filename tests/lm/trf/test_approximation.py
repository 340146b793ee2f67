import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from seqkit.lm.trf.approximation import Approximation
from seqkit.lm.trf.features import Moments, extract
from seqkit.lm.trf.lengths import length_shares, sampling_prior
from seqkit.lm.trf.options import TrfOptions
from seqkit.native.threads import single_threaded_blas
from tests.lm.trf import tiny

L2 = 0.01


def fixed_field(**options):
    """A search whose weights are those of the tiny field, and stay so."""
    features, weights = tiny.field()
    moments = Moments(*np.ones((2, features.count), np.float32))
    search = Approximation(features, moments, tiny.CLASSES, tiny.SHARES, TrfOptions(learning_rate=1e-20, **options), L2)
    search.state.weights[:] = weights
    return search


def test_zeta_alone_finds_the_normalisers():
    search = fixed_field(num_chains=1, num_samples=50, decay_after=200)
    for iteration in range(1, 2001):
        search.iterate(iteration)
    assert search.log_z() == pytest.approx(tiny.LOG_Z, abs=0.1)


@tiny.long_run
def test_joint_training_reaches_the_optimum():
    drawn = np.random.default_rng(0).choice(len(tiny.SENTENCES), 2000, p=tiny.truth())
    features, moments = extract(tiny.TEMPLATES, tiny.grid_of([tiny.SENTENCES[number] for number in drawn]))
    columns = list(map(tiny.names_of(tiny.field()[0]).index, tiny.names_of(features)))
    counts, shares = csr_array(tiny.counts())[:, columns], length_shares(tiny.LENGTHS[drawn])
    mean = counts[drawn].mean(axis=0)

    def loss(weights):
        probabilities = tiny.probabilities(counts @ weights, shares)
        value = L2 / 2 * weights @ weights - np.log(probabilities[drawn]).mean()
        return value, probabilities @ counts - mean + L2 * weights

    start, step = np.zeros(features.count), 1e-7 * np.random.default_rng(1).normal(size=features.count)
    assert (loss(step)[0] - loss(-step)[0]) / 2e-7 == pytest.approx(loss(start)[1] @ step / 1e-7, abs=1e-6)
    with single_threaded_blas():
        best = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).fun

    options = TrfOptions(num_chains=1, learning_rate=1 / 101, decay_after=500)
    search = Approximation(features, moments, tiny.CLASSES, shares, options, L2)
    for iteration in range(1, 3001):
        search.iterate(iteration)

    weights = search.state.weights.astype(np.float64)
    assert loss(start)[0] - best > 0.5
    assert 0 < loss(weights)[0] - best < 0.02
    assert search.log_z() == pytest.approx(tiny.log_normalisers(counts @ weights), abs=0.2)


def test_a_state_that_no_chain_could_reach_is_refused():
    search = fixed_field()
    state = search.state._make(array.copy() for array in search.state)
    assert not search.restore(state._replace(lengths=state.lengths + 6))
    assert not search.restore(state._replace(lengths=np.full_like(state.lengths, 6)))
    assert search.restore(state)


def test_the_prior_bridges_lengths_that_the_text_lacks():
    assert sampling_prior(np.array([0.1, 0.5, 0, 0.3, 0.1])) == pytest.approx(np.array([5, 5, 3, 3, 1]) / 17)
