import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import nbinom, norm

from seqkit.markov import trellis
from seqkit.series.intermediate import training
from seqkit.series.intermediate.axis import Axis

TINY = Axis(np.array([[0.0], [4]]), np.array([[1.0], [4]]), np.array([[1, -0.5]] * 2), 2)
FRAMES = np.array([[0.0], [1], [3]])


def length_probabilities(axis, lengths):
    """With every emission at 1, a sequence's likelihood is that of its length."""
    source, spans = training.emissions(axis, [np.zeros((n, 1)) for n in lengths])
    source.given[:] = 0
    return np.exp(trellis.forward_backward(axis.graph(), source, spans)[0])


def all_paths(axis, length):
    """The steps of each way across the axis in so many frames, with its states and its log probability."""
    law = axis.steps()
    for steps in itertools.product(range(axis.resolution + 1), repeat=length):
        *states, end = np.cumsum([0, *steps])
        if states[-1] < axis.size <= end:
            yield steps, states, law[states, steps].sum()


def test_the_worked_outputs_and_steps():
    assert_allclose(np.ravel(TINY.outputs(np.ones(1))), [0.8, 1.6])
    assert_allclose(np.hstack(TINY.outputs()).T, [[0, 4 / 13, 12 / 7, 4], [1, 16 / 13, 16 / 7, 4]])
    assert_allclose(np.exp(TINY.steps()), [[0.274069, 0.451863, 0.274069]] * 4, atol=1e-6)


def test_the_worked_likelihood_path_and_posteriors():
    given = TINY.graph(), *training.emissions(TINY, [FRAMES])
    stats, (score, path) = training.expect(TINY, [FRAMES]), trellis.viterbi(*given)

    assert stats.loglike == pytest.approx(-5.241052, abs=1e-6)
    assert (path.tolist(), score[0]) == ([0, 1, 3], pytest.approx(-6.282547, abs=1e-6))
    assert_allclose(training.posteriors(*given)[1][1], [0.068987, 0.582307, 0.348706, 0], atol=1e-6)
    assert_allclose(stats.steps.sum(axis=0), [0.136274, 1.487961, 1.375765], atol=1e-6)


def test_the_worked_durations():
    assert_allclose(length_probabilities(TINY, [1, 2]), [0, 0.075114], atol=1e-6)
    assert_allclose(TINY.duration(), [4.268500, 2.321209], atol=1e-6)


def test_at_resolution_one_lengths_are_negative_binomial():
    axis = Axis(np.zeros((12, 1)), np.ones((12, 1)), np.array([[np.log(0.4 / 0.6), 0]] * 12), 1)
    lengths = np.arange(1, 60)

    found = length_probabilities(axis, lengths)

    assert_allclose(found, nbinom.pmf(lengths - 12, 12, 0.4), atol=1e-12)
    assert (lengths[found.argmax()], lengths[found > 0][0]) == (28, 12)
    assert_allclose(axis.duration(), [30, 45])


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(1, 2), st.integers(3, 4))
def test_statistics_are_sums_over_all_paths(seed, templates, resolution, length):
    rng = np.random.default_rng(seed)
    mean, motion = rng.normal(size=(2, templates, 2))
    axis, frames = Axis(mean, rng.uniform(0.5, 2, mean.shape), motion, resolution), rng.normal(size=(length, 2))
    means, variances = axis.outputs()
    loglikes = norm.logpdf(frames[:, None], means, np.sqrt(variances)).sum(axis=2)
    counts, first = np.zeros((axis.size, resolution + 1)), np.zeros((axis.size, 2))
    for steps, states, logprob in all_paths(axis, length):
        weight = np.exp(logprob + loglikes[np.arange(length), states].sum())
        np.add.at(counts, (states, steps), weight)
        np.add.at(first, states, weight * frames)
    total = counts.sum() / length

    stats = training.expect(axis, [frames, frames])

    assert stats.loglike == pytest.approx(2 * np.log(total))
    assert_allclose(stats.steps, 2 * counts / total, atol=1e-9)
    assert_allclose(stats.first, 2 * first / total, atol=1e-9)


def test_paths_of_a_given_length_are_drawn_in_proportion():
    rng, expected = np.random.default_rng(0), {}
    for _, states, logprob in all_paths(TINY, 3):
        expected[tuple(states)] = expected.get(tuple(states), 0) + np.exp(logprob)

    drawn = [tuple(TINY.draw_path(rng, 3)) for _ in range(1000)]

    assert set(drawn) == set(expected)
    for states, probability in expected.items():
        assert drawn.count(states) / 1000 == pytest.approx(probability / sum(expected.values()), abs=0.04)


def test_the_mean_glide_lingers_where_the_position_is_slow():
    axis = TINY._replace(motion=np.log([[1 / 29, 1], [1 / 9, 1]]), resolution=1)  # stays of 30 and 10 frames

    assert_allclose(axis.mean_positions(), [*(np.arange(30) + 0.5) / 30, *1 + (np.arange(10) + 0.5) / 10])
    assert_allclose(axis.mean_positions(4), [1 / 6, 1 / 2, 5 / 6, 3 / 2])
