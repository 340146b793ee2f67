import itertools

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.series import HMM, HSMM
from seqkit.series.hsmm import gamma_durations


def regimes(samples, dim=2, seed=0):
    rng = np.random.default_rng(seed)
    path = np.repeat(rng.integers(3, size=samples // 10), 10)
    return 3.0 * path[:, None] + rng.normal(size=(samples, dim)) @ rng.normal(size=(dim, dim)), path


def agreement(found, truth):
    states = range(truth.max() + 1)
    return max(np.mean(np.array(names)[found] == truth) for names in itertools.permutations(states))


@pytest.mark.parametrize(
    ("options", "lengths"),
    [
        ({}, [300]),
        ({"covariance_type": "full"}, [100, 1, 199]),
        ({"topology": "left-to-right"}, [100, 200]),
        ({"covariance_type": "full"}, [15_000] * 4),  # too long for one batch
    ],
)
def test_training_follows_hmmlearn(options, lengths):
    peer = pytest.importorskip("hmmlearn.hmm")
    values, _ = regimes(sum(lengths))
    model = HMM(states=3, num_iters=0, tolerance=0, pseudo_count=0, **options).fit(values, lengths)
    theirs = peer.GaussianHMM(3, model.covariance_type, covars_prior=0, n_iter=3, tol=-np.inf, init_params="")
    theirs.startprob_, theirs.transmat_, theirs.means_ = model.initial, model.transitions, model.means[:, 0]
    covariances = model.covariances[:, 0]
    theirs.covars_ = covariances if model.covariance_type == "full" else np.diagonal(covariances, axis1=1, axis2=2)

    model.num_iters = 3
    model.fit(values, lengths, warm_start=True)
    theirs.fit(values, lengths)

    assert model.history == pytest.approx(list(theirs.monitor_.history), rel=1e-9)
    assert model.score(values, lengths) == pytest.approx(theirs.score(values, lengths), rel=1e-9)
    np.testing.assert_allclose(model.covariances[:, 0], theirs.covars_, atol=1e-8)
    np.testing.assert_allclose(model.predict_proba(values[:100]), theirs.predict_proba(values[:100]), atol=1e-7)
    assert (model.predict(values, lengths) == theirs.predict(values, lengths)).all()


def test_a_mixture_in_one_state_scores_as_its_formula_says():
    model = HMM(states=1, gaussians=2)
    model.dim, model.initial, model.transitions = 1, [1], [[1]]
    model.weights, model.means, model.covariances = [[0.25, 0.75]], [[[0], [2]]], [[[[1]], [[4]]]]
    density = (0.25 * np.exp(-1 / 2) + 0.75 * np.exp(-1 / 8) / 2) / np.sqrt(2 * np.pi)
    assert model.score([1.0]) == pytest.approx(np.log(density), abs=1e-12)
    values = model.sample(20_000)[0]
    assert (values.mean(), values.var()) == pytest.approx((1.5, 4), abs=0.1)

    fitted = HMM(states=1, gaussians=2, num_iters=300, tolerance=1e-8).fit(values[:3000])
    assert fitted.score(values[:3000]) >= model.score(values[:3000])


@pytest.mark.parametrize("kind", [HMM, HSMM])
@pytest.mark.parametrize("options", [{}, {"gaussians": 2, "covariance_type": "full"}, {"topology": "left-to-right"}])
def test_the_likelihood_never_falls(kind, options):
    values, _ = regimes(400)
    model = kind(states=3, pseudo_count=0, num_iters=8, tolerance=0, **options).fit(values, [100] * 4)
    assert np.diff(model.history).min() > -1e-3


def test_an_unfair_die_is_found():
    rng = np.random.default_rng(0)
    path = np.repeat(np.arange(100) % 2, rng.geometric(0.02, 100))
    throws = np.where((path == 1) & (rng.random(len(path)) < 0.5), 6, rng.integers(1, 7, len(path)))
    model = HMM(states=2, emission="discrete").fit(throws)
    assert sorted(model.probabilities[:, 5]) == pytest.approx([1 / 6, 7 / 12], abs=0.04)
    assert agreement(model.predict(throws), path) > 0.85
    assert set(model.sample(200)[0].ravel()) == {1, 2, 3, 4, 5, 6}
    with pytest.raises(InputError, match="symbol 7 was not"):
        model.score([1, 7])


def test_restarts_find_states_that_differ_only_in_spread():
    rng = np.random.default_rng(1)
    path = np.repeat(np.arange(20) % 2, 100)
    values = rng.normal(size=2000) * (1 + 2 * path)
    once, best = (HMM(states=2, restarts=restarts).fit(values) for restarts in (1, 3))
    assert best.history[-1] >= once.history[-1]
    assert agreement(best.predict(values), path) > 0.95


def test_durations_are_recovered():
    rng = np.random.default_rng(0)
    lengths = np.column_stack([rng.poisson(9, 150) + 1, rng.poisson(19, 150) + 1]).ravel()
    path = np.repeat(np.arange(300) % 2, lengths)
    values = 2.0 * path + rng.normal(size=len(path))
    model = HSMM(states=2).fit(values[:3000])
    durations, d = model.durations[np.argsort(model.means.ravel())], np.arange(1, model.durations.shape[1] + 1)
    assert durations @ d == pytest.approx([10, 20], abs=1)
    assert durations @ d**2 - (durations @ d) ** 2 == pytest.approx(lengths[:200].reshape(-1, 2).var(axis=0), rel=0.25)
    assert model.score(values[3000:]) > HMM(states=2).fit(values[:3000]).score(values[3000:]) + 20
    assert agreement(model.predict(values), path) > 0.96
    assert np.count_nonzero(np.diff(model.sample(3000)[1])) == pytest.approx(200, abs=15)
    assert np.isfinite(model.score(np.zeros(2000)))  # a visit far longer than any in training


def test_gamma_durations_hold_the_geometric_and_survive_a_single_length():
    geometric = 0.2 * 0.8 ** np.arange(200)
    tables = gamma_durations(np.array([100 * geometric, 50.0 * (np.arange(200) == 6)]), 0.1)
    assert tables[0] == pytest.approx(geometric, abs=1e-6)
    assert tables[1].argmax() == 6
    assert tables[1, 6] < 1


@pytest.mark.parametrize(("kind", "spread"), [(HMM, (8, 20)), (HSMM, (0, 4))])
def test_a_left_to_right_model_ends_by_itself(kind, spread):
    rng, path = np.random.default_rng(0), np.repeat([0, 1, 2], [5, 10, 8])
    values = 5.0 * np.tile(path, 30) + rng.normal(size=23 * 30)
    model = kind(states=3, topology="left-to-right").fit(values, [23] * 30)
    means, states = model.sample(mean_only=True)
    assert states.tolist() == path.tolist()
    assert means[:, 0] == pytest.approx(5 * path, abs=0.3)
    lengths = [len(model.sample(seed=seed)[1]) for seed in range(100)]
    assert np.mean(lengths) == pytest.approx(23, abs=4)
    assert spread[0] <= np.std(lengths) < spread[1]
    assert len(model.sample(500)[0]) == 500
