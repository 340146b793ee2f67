import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.markov.estimation import reestimate, share_out, split
from seqkit.markov.mixtures import Mixtures, log_likelihoods, scorer, single_gaussians
from seqkit.markov.statistics import Occupancy, accumulate, expectations, mean_and_variance


def random_mixtures(rng, dim, pdfs=4):
    sizes = rng.integers(1, 6, pdfs)
    weight = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    mean, spread = rng.normal(size=(2, sizes.sum(), dim))
    first = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return Mixtures(first, *(array.astype(np.float32) for array in (weight, mean, np.exp(spread / 2))))


def textbook(mixtures, frames):
    """(frames, gaussians) log(weight * density)."""
    distance = (frames[:, None].astype(float) - mixtures.mean) ** 2 / mixtures.variance
    return np.log(mixtures.weight) - 0.5 * (distance + np.log(2 * np.pi * mixtures.variance)).sum(axis=2)


def everywhere(frames):
    return Occupancy(np.arange(len(frames), dtype=np.int32), np.zeros(len(frames), np.int32), np.ones(len(frames), "f"))


cases = given(st.integers(0, 10**6), st.integers(1, 45), st.integers(1, 70))


@cases
def test_log_likelihoods_equal_the_formula(seed, dim, count):
    rng = np.random.default_rng(seed)
    mixtures, frames = random_mixtures(rng, dim), rng.normal(size=(count, dim)).astype(np.float32)

    expected = np.logaddexp.reduceat(textbook(mixtures, frames), mixtures.first[:-1], axis=1)

    np.testing.assert_allclose(log_likelihoods(scorer(mixtures), frames), expected, rtol=2e-6, atol=2e-6)


@cases
def test_statistics_equal_the_formula(seed, dim, count):
    rng = np.random.default_rng(seed)
    mixtures, (frames, observed) = random_mixtures(rng, dim), rng.normal(size=(2, count, dim)).astype(np.float32)
    frame, pdf = rng.integers(count, size=90, dtype=np.int32), rng.integers(3, size=90, dtype=np.int32)
    occupancy, values = Occupancy(frame, pdf, rng.random(90, np.float32)), rng.normal(size=(len(mixtures.weight), 19))
    joint = np.where(mixtures.pdf == pdf[:, None], textbook(mixtures, frames[frame]), -np.inf)
    evidence = np.logaddexp.reduce(joint, axis=1)
    posterior = np.exp(joint - evidence[:, None]) * occupancy.weight[:, None]

    stats, loglike = accumulate(scorer(mixtures), frames, occupancy, observed)

    terms = np.column_stack([np.ones(90), observed[frame], observed[frame] ** 2])
    np.testing.assert_allclose(stats, posterior.T @ terms, atol=2e-4, rtol=1e-4)
    assert loglike == pytest.approx(evidence @ occupancy.weight, rel=1e-5)
    np.testing.assert_allclose(expectations(scorer(mixtures), frames, occupancy, values), posterior @ values, atol=1e-4)


def test_a_small_variance_far_from_zero_survives_many_frames():
    frames = np.random.default_rng(0).normal(1e4, 0.1, (300_000, 1)).astype(np.float32)

    stats, _ = accumulate(scorer(single_gaussians(frames[:1], np.ones((1, 1)))), frames, everywhere(frames))

    assert mean_and_variance(stats)[1].item() == pytest.approx(frames.astype(float).var(), rel=1e-4)


def test_an_outlier_has_a_finite_likelihood():
    model = scorer(random_mixtures(np.random.default_rng(0), 3))

    assert np.isfinite(log_likelihoods(model, np.full((1, 3), 1e30))).all()


def test_an_occupancy_that_points_nowhere_is_refused():
    frames = np.zeros((4, 3))
    with pytest.raises(ValueError, match="do not exist"):
        accumulate(scorer(random_mixtures(np.random.default_rng(0), 3)), frames[:3], everywhere(frames))


def test_splitting_and_em_recover_two_clusters():
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(-3, 1, (3000, 2)), rng.normal(2, 0.5, (1000, 2))])
    mixtures = split(single_gaussians(frames.mean(0)[None], frames.var(0)[None]), np.array([2]), rng)

    history = []
    for _ in range(60):
        stats, loglike = accumulate(scorer(mixtures), frames, everywhere(frames))
        mixtures = reestimate(mixtures, stats, np.full(2, 1e-3))
        history.append(loglike)

    order = np.argsort(mixtures.mean[:, 0])
    assert np.diff(history).min() > -1e-2
    np.testing.assert_allclose(mixtures.weight[order], [0.75, 0.25], atol=1e-3)
    np.testing.assert_allclose(mixtures.mean[order], [[-3, -3], [2, 2]], atol=0.06)
    np.testing.assert_allclose(mixtures.variance[order], [[1, 1], [0.25, 0.25]], rtol=0.1)


@pytest.mark.parametrize("remove", [True, False])
def test_gaussians_and_pdfs_without_data(remove):
    old = Mixtures(
        np.array([0, 2, 4], np.int32), np.full(4, 0.5, "f"), np.arange(4, dtype="f")[:, None], np.ones((4, 1), "f")
    )
    stats = np.array([[100, 500, 2500], [2, 0, 9], [0, 0, 0], [0, 0, 0]], float)  # the first is constant at 5

    new = reestimate(old, stats, np.array([0.01]), remove=remove)

    assert new.mean.ravel().tolist() == ([5, 2, 3] if remove else [5, 1, 2, 3])
    assert new.variance[0] == pytest.approx(0.01)
    np.testing.assert_allclose(np.bincount(new.pdf, new.weight), 1, rtol=1e-6)


def test_smoothing_draws_variances_to_the_average_of_their_pdf():
    old = Mixtures(np.array([0, 2], np.int32), np.full(2, 0.5, "f"), np.zeros((2, 1), "f"), np.ones((2, 1), "f"))
    stats = np.array([[10, 0, 10 * 1], [30, 0, 30 * 5]], float)  # their average variance is 4

    new = reestimate(old, stats, np.zeros(1), smoothing=10)

    assert new.variance.ravel().tolist() == [(10 + 40) / 20, (150 + 40) / 40]


def test_shares_follow_the_claims_within_their_bounds():
    claims, least, most = np.array([1.0, 2, 3, 0, 9]), np.array([1, 1, 1, 4, 1]), np.array([99, 99, 99, 0, 2])

    assert share_out(claims, 66, least, most).tolist() == [10, 20, 30, 4, 2]


@given(st.integers(0, 10**6))
def test_splitting_reaches_the_sizes_and_keeps_each_mean(seed):
    rng = np.random.default_rng(seed)
    old, sizes = random_mixtures(rng, 3), rng.integers(1, 20, 4)

    new = split(old, sizes, rng)

    assert np.diff(new.first).tolist() == np.maximum(sizes, np.diff(old.first)).tolist()
    before, after = (np.add.reduceat(m.weight[:, None] * m.mean, m.first[:-1]) for m in (old, new))
    np.testing.assert_allclose(after, before, atol=1e-5)
