import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from seqkit.markov import emissions, semi_markov, trellis
from tests.markov.test_trellis import random_hmm


def random_case(seed, states, frames):
    """A model with closed arcs, impossible durations and frames, and perhaps windows; and the score of every path."""
    rng = np.random.default_rng(seed)
    graph, moves = random_hmm(rng, states)
    durations, loglikes = (
        np.where(rng.random(shape) < 0.1, -np.inf, rng.normal(size=shape)) for shape in ((states, 3), (frames, 3))
    )
    windows = rng.integers(-1, 2, (states, 2)) + np.array([0, frames]) if seed % 2 else None
    paths = {}
    for lengths in (c for n in range(frames) for c in itertools.product((1, 2, 3), repeat=n + 1) if sum(c) == frames):
        for visited in itertools.product(range(states), repeat=len(lengths)):
            path = np.repeat(visited, lengths)
            if windows is None or all(windows[s, 0] <= t < windows[s, 1] for t, s in enumerate(path)):
                paths[visited, lengths] = (
                    graph.initial[visited[0]]
                    + sum(moves[step] for step in itertools.pairwise(visited))
                    + sum(durations[s, d - 1] for s, d in zip(visited, lengths, strict=True))
                    + loglikes[np.arange(frames), graph.pdf[path]].sum()
                    + graph.final[visited[-1]]
                )
    return (graph, durations, loglikes, windows), moves, {path: p for path, p in paths.items() if p > -np.inf}


cases = given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 5))


@cases
def test_likelihood_and_posteriors_equal_enumeration(seed, states, frames):
    arguments, moves, paths = random_case(seed, states, frames)
    expected = logsumexp([-np.inf, *paths.values()])
    occupancy, durations, steps = np.zeros((states, frames)), np.zeros((states, 3)), np.zeros((states, states))
    for (visited, lengths), score in paths.items():
        share = np.exp(score - expected)
        occupancy[np.repeat(visited, lengths), np.arange(frames)] += share
        np.add.at(durations, (list(visited), np.array(lengths) - 1), share)
        np.add.at(steps, (list(visited[:-1]), list(visited[1:])), share)

    total, found = semi_markov.forward_backward(*arguments)

    assert total == pytest.approx(expected, abs=1e-12)
    np.testing.assert_allclose(found.occupancy, occupancy, atol=1e-12)
    np.testing.assert_allclose(found.duration_count, durations, atol=1e-12)
    np.testing.assert_allclose(found.arc_count, steps[np.isfinite(moves)], atol=1e-12)


@cases
def test_viterbi_finds_the_best_of_all_paths(seed, states, frames):
    arguments, _, paths = random_case(seed, states, frames)

    total, visits = semi_markov.viterbi(*arguments)

    assert total == pytest.approx(max(paths.values(), default=-np.inf), abs=1e-12)
    assert paths.get(tuple(map(tuple, visits)), -np.inf) == pytest.approx(total, abs=1e-12)


def test_geometric_durations_make_an_ordinary_hmm():
    rng = np.random.default_rng(0)
    stay, loglikes = rng.uniform(0.2, 0.9, 6), 5 * rng.normal(size=(200, 6)) - 300
    chain, leave = semi_markov.chain(6), np.log1p(-stay)
    looped = chain._replace(
        final=chain.final + leave,
        first_arc=np.minimum(2 * np.arange(7, dtype=np.int32), 11),
        target=(np.arange(11, dtype=np.int32) + 1) // 2,
        weight=np.column_stack([np.log(stay), leave]).ravel()[:-1],
    )
    (expected,), posteriors = trellis.forward_backward(looped, emissions.from_matrix(loglikes))

    total, found = semi_markov.forward_backward(chain, semi_markov.geometric_durations(stay, 200), loglikes)

    assert total == pytest.approx(expected, abs=1e-8)
    np.testing.assert_allclose(found.occupancy[posteriors.state, posteriors.frame], posteriors.weight, atol=1e-8)


def test_gaussian_durations_are_the_normal_density():
    table = semi_markov.gaussian_durations(np.array([2.0, 7.5]), np.array([1.0, 9.0]), 4)

    np.testing.assert_allclose(table, norm.logpdf([1, 2, 3, 4], [[2], [7.5]], [[1], [3]]))


@pytest.mark.parametrize("frames", [0, 2, 7])
def test_a_sequence_too_short_or_too_long_has_no_path(frames):
    arguments = semi_markov.chain(3), np.zeros((3, 2)), np.zeros((frames, 3))

    assert semi_markov.forward_backward(*arguments)[0] == semi_markov.viterbi(*arguments)[0] == -np.inf


@pytest.mark.parametrize(
    ("durations", "loglikes"), [(np.zeros((2, 2)), np.zeros((4, 3))), (np.zeros((3, 2)), np.full((4, 3), np.nan))]
)
def test_what_the_kernels_would_trust_is_checked(durations, loglikes):
    with pytest.raises(ValueError, match=r"do not fit|NaN"):
        semi_markov.viterbi(semi_markov.chain(3), durations, loglikes)
