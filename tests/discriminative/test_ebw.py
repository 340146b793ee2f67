import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.discriminative import ebw
from seqkit.markov.mixtures import Mixtures


def mixtures_of(rng, sizes=(3, 1, 2), dim=2):
    weight = np.concatenate([rng.dirichlet(np.full(size, 5)) for size in sizes])
    parts = weight, rng.normal(size=(sum(sizes), dim)), rng.uniform(1, 2, (sum(sizes), dim))
    return Mixtures(np.cumsum([0, *sizes], dtype=np.int32), *(part.astype(np.float32) for part in parts))


def statistics(count, mean, variance):
    return np.column_stack([np.ones(len(mean)), mean, variance + mean.astype(float) ** 2]) * np.reshape(count, (-1, 1))


def test_the_update_is_the_textbook_formula():
    rng = np.random.default_rng(0)
    old = mixtures_of(rng)
    numerator, denominator = (
        statistics(count, old.mean + rng.normal(0, 0.2, (6, 2)), old.variance) for count in (40, 30)
    )

    new = ebw.extended_baum_welch(old, numerator, denominator, 25)

    total = numerator - denominator + statistics(25 + ebw.E * 30, *old[2:])
    mean = total[:, 1:3] / total[:, :1]
    variance = total[:, 3:] / total[:, :1] - mean**2
    np.testing.assert_allclose(new.mean, mean, atol=1e-4)
    np.testing.assert_allclose(new.variance, variance.clip(old.variance.min(axis=0)), atol=1e-4)


def test_without_a_denominator_or_smoothing_it_is_maximum_likelihood():
    rng = np.random.default_rng(1)
    old, data = mixtures_of(rng), mixtures_of(rng)
    numerator = statistics(1e7 * data.weight, data.mean, data.variance + 1)

    new = ebw.extended_baum_welch(old, numerator, 0 * numerator, 0)

    for found, expected in zip(new[1:], (data.weight, data.mean, data.variance + 1), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("tau", [0, 100])
def test_gaussians_without_data_stay(tau):
    old, nothing = mixtures_of(np.random.default_rng(2)), np.zeros((6, 5))

    for found, expected in zip(ebw.extended_baum_welch(old, nothing, nothing, tau), old, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


@given(st.integers(0, 999), st.sampled_from([0, 1e-3, 1, 1e4]), st.sampled_from([0, 1e-3, 1, 1e4]))
def test_any_statistics_give_a_sound_model_that_is_better_by_the_auxiliary_function(seed, for_it, against_it):
    rng = np.random.default_rng(seed)
    old = mixtures_of(rng)
    numerator, denominator = (
        statistics(size * rng.uniform(size=6), rng.normal(0, 5, (6, 2)), rng.uniform(0, 9, (6, 2)))
        for size in (for_it, against_it)
    )

    def auxiliary(mixtures):
        count, sums, squares = np.split(numerator - denominator, [1, 3], axis=1)
        scatter = squares - 2 * sums * mixtures.mean + count * mixtures.mean.astype(float) ** 2
        return -(count * np.log(mixtures.variance, dtype=float) + scatter / mixtures.variance).sum()

    new = ebw.extended_baum_welch(old, numerator, denominator, 0)

    assert np.isfinite(new.mean).all()
    assert (new.variance >= old.variance.min(axis=0)).all()
    assert (new.weight > 0).all()
    np.testing.assert_allclose(np.add.reduceat(new.weight, new.first[:-1]), 1, atol=1e-6)
    assert auxiliary(new) >= auxiliary(old)
