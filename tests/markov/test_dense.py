import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.markov import dense, dense_visits, semi_markov

seeds = st.integers(0, 10**6)


def random_chain(rng, states, sparse=False):
    transitions = rng.dirichlet(np.ones(states), states)
    if sparse:
        transitions = np.triu(transitions)
    return dense.Chain(rng.dirichlet(np.ones(states)), transitions / transitions.sum(axis=1, keepdims=True))


@given(seeds, st.integers(1, 3), st.booleans(), st.sampled_from([1, 30, 3000]))
def test_posteriors_and_best_path_are_those_of_all_paths(seed, states, sparse, contrast):
    rng = np.random.default_rng(seed)
    chain, loglikes = random_chain(rng, states, sparse), contrast * rng.normal(size=(states, 8))
    spans = np.array([[1, 5], [6, 7]])
    occupancy, moves, totals, best = np.zeros((states, 8)), np.zeros((states, states)), [], np.full(8, -1)
    for first, stop in spans:
        paths, times = np.array(list(itertools.product(range(states), repeat=stop - first))), np.arange(first, stop)
        scores = dense.log(chain.transitions)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        scores += np.log(chain.initial)[paths[:, 0]] + loglikes[paths, times].sum(axis=1)
        totals.append(np.logaddexp.reduce(scores))
        best[first:stop] = paths[scores.argmax()]
        for path, share in zip(paths, np.exp(scores - totals[-1]), strict=True):
            occupancy[path, times] += share
            np.add.at(moves, (path[:-1], path[1:]), share)

    found = dense.forward_backward(chain, loglikes.copy(), spans)

    assert found.totals == pytest.approx(totals, abs=1e-9)
    assert found.occupancy == pytest.approx(occupancy, abs=1e-9)
    assert found.transitions == pytest.approx(moves, abs=1e-9)
    assert dense.viterbi(chain, loglikes, spans).tolist() == best.tolist()


def test_a_path_that_falls_far_behind_may_still_win_where_it_cannot_be_rejoined():
    chain = dense.Chain(np.array([1.0, 0]), np.array([[0.5, 0.5], [0, 1]]))
    loglikes = np.array([[0, -2000, 0, 0], [0, 0, -3000, -3000.0]])
    found = dense.forward_backward(chain, loglikes, np.array([[0, 4]]))
    assert found.totals == pytest.approx([-2000 + 3 * np.log(0.5)])


def test_a_long_sequence_does_not_underflow():
    chain, loglikes = random_chain(np.random.default_rng(0), 3), np.full((3, 20_000), -700.0)
    loglikes[1:] -= 500  # so only the first state counts
    found = dense.forward_backward(chain, loglikes, np.array([[0, 20_000]]))
    assert found.totals == pytest.approx(
        -700 * 20_000 + np.log(chain.initial[0]) + 19_999 * np.log(chain.transitions[0, 0]), abs=1e-5
    )


@pytest.mark.parametrize("spans", [[[0, 9]], [[-1, 2]], [[2, 2]], [[0, 3], [2, 4]]])
def test_spans_outside_the_emissions_are_refused(spans):
    with pytest.raises(ValueError, match="do not fit"):
        dense.forward_backward(random_chain(np.random.default_rng(0), 2), np.zeros((2, 4)), np.array(spans))


def runs_of_visits(samples, longest):
    """Every list of (state, duration) whose last visit holds the last sample."""
    for visit in itertools.product(range(2), range(1, longest + 1)):
        for rest in runs_of_visits(samples - visit[1], longest) if visit[1] < samples else [[]]:
            yield [visit, *rest]


@given(seeds, st.integers(1, 3), st.sampled_from([1, 100]))
def test_visits_that_may_be_cut_off(seed, longest, contrast):
    rng = np.random.default_rng(seed)
    chain, durations = random_chain(rng, 2), rng.dirichlet(np.ones(longest), 2)
    loglikes, runs, scores = contrast * rng.normal(size=(2, 4)), list(runs_of_visits(4, longest)), []
    for run in runs:
        state, length = np.array(run).T
        prior = chain.initial[state[0]] * chain.transitions[state[:-1], state[1:]].prod()
        emitted = loglikes[np.repeat(state, length)[:4], range(4)].sum()
        scores.append(np.log(prior * durations[state, length - 1].prod()) + emitted)
    total, by_beginnings = np.logaddexp.reduce(scores), {}
    occupancy, moves, counts = np.zeros((2, 4)), np.zeros((2, 2)), np.zeros((2, longest))
    for run, share in zip(runs, np.exp(scores - total), strict=True):
        state, length = np.array(run).T
        path = np.repeat(state, length)[:4]
        occupancy[path, range(4)] += share
        np.add.at(moves, (state[:-1], state[1:]), share)
        np.add.at(counts, (state, length - 1), share)
        key = tuple(path), tuple(length[:-1])
        by_beginnings[key] = by_beginnings.get(key, 0) + share

    found, found_counts = dense_visits.forward_backward(chain, durations, loglikes.copy(), np.array([[0, 4]]))
    best, _ = semi_markov.viterbi(chain.graph(), np.log(durations), loglikes.T, cut_off=True)

    assert found.totals == pytest.approx([total], abs=1e-9)
    assert found.occupancy == pytest.approx(occupancy, abs=1e-9)
    assert found.transitions == pytest.approx(moves, abs=1e-9)
    assert found_counts == pytest.approx(counts, abs=1e-9)
    assert best == pytest.approx(total + np.log(max(by_beginnings.values())), abs=1e-9)
