import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.markov import emissions, trellis
from seqkit.markov.mixtures import Mixtures, log_likelihoods, scorer
from seqkit.markov.trellis import Graph, forward_backward, viterbi


def random_hmm(rng, states, pdfs=3):
    """The graph, and its transitions as a matrix. About a third of the ways are closed."""

    def weights(*shape):
        return np.where(rng.random(shape) < 0.3, -np.inf, rng.normal(size=shape))

    moves = weights(states, states)
    source, target = np.nonzero(np.isfinite(moves))
    first_arc = np.searchsorted(source, np.arange(states + 1)).astype(np.int32)
    pdf = rng.integers(pdfs, size=states, dtype=np.int32)
    return Graph(
        pdf, weights(states), weights(states), first_arc, target.astype(np.int32), moves[source, target]
    ), moves


def all_paths(graph, moves, loglikes):
    return {
        path: graph.initial[path[0]]
        + sum(moves[step] for step in itertools.pairwise(path))
        + sum(loglikes[t, graph.pdf[state]] for t, state in enumerate(path))
        + graph.final[path[-1]]
        for path in itertools.product(range(len(moves)), repeat=len(loglikes))
    }


cases = given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 5))


@cases
def test_viterbi_finds_the_best_of_all_paths(seed, states, frames):
    rng = np.random.default_rng(seed)
    (graph, moves), loglikes = random_hmm(rng, states), rng.normal(size=(frames, 3))
    paths = all_paths(graph, moves, loglikes)

    (total,), path = viterbi(graph, emissions.from_matrix(loglikes))

    assert total == pytest.approx(max(paths.values()), abs=1e-12)
    assert (path == -1).all() if total == -np.inf else paths[tuple(path)] == pytest.approx(total, abs=1e-12)


@cases
def test_forward_backward_sums_over_all_paths(seed, states, frames):
    rng = np.random.default_rng(seed)
    (graph, moves), loglikes = random_hmm(rng, states), rng.normal(size=(frames, 3))
    paths = all_paths(graph, moves, loglikes)
    evidence = np.logaddexp.reduce(list(paths.values()))
    occupancy, uses = np.zeros((frames, states)), np.zeros((states, states))
    for path, score in paths.items():
        if score > -np.inf:
            occupancy[np.arange(frames), path] += np.exp(score - evidence)
            np.add.at(uses, (path[:-1], path[1:]), np.exp(score - evidence))

    (total,), found = forward_backward(graph, emissions.from_matrix(loglikes))

    dense = np.zeros_like(occupancy)
    dense[found.frame, found.state] = found.weight
    assert total == pytest.approx(evidence, abs=1e-12)
    np.testing.assert_allclose(dense, occupancy, atol=1e-12)
    np.testing.assert_allclose(found.arc_count, uses[np.isfinite(moves)], atol=1e-12)


def ergodic(rng, states):
    first_arc, target = np.arange(0, states**2 + 1, states), np.tile(np.arange(states), states)
    pdf, free = np.arange(states, dtype=np.int32), np.zeros(states)
    return Graph(pdf, free, free, first_arc.astype(np.int32), target.astype(np.int32), rng.normal(size=states**2))


def test_posteriors_under_a_beam_still_sum_to_one():
    rng = np.random.default_rng(0)
    graph, source = ergodic(rng, 8), emissions.from_matrix(3 * rng.normal(size=(50, 8)))

    (pruned,), found = forward_backward(graph, source, beam=2.0)

    assert pruned < forward_backward(graph, source)[0][0]
    np.testing.assert_allclose(np.bincount(found.frame, found.weight), 1, atol=1e-10)


def test_a_batch_that_outgrows_the_trellis_equals_its_sequences_one_by_one():
    rng = np.random.default_rng(1)
    graph, loglikes = ergodic(rng, 100), rng.normal(size=(40, 100))
    spans = np.array([[0, 3, 0, 100], [3, 3, 0, 100], [3, 40, 0, 100]])

    totals, path = viterbi(graph, emissions.from_matrix(loglikes), spans)

    score = loglikes[3]
    for row in loglikes[4:]:
        score = (score[:, None] + graph.weight.reshape(100, 100)).max(axis=0) + row
    assert totals[1:].tolist() == [-np.inf, pytest.approx(score.max())]
    assert path[:3].tolist() == viterbi(graph, emissions.from_matrix(loglikes[:3]))[1].tolist()


def test_a_sequence_beyond_the_limit_is_given_up_and_the_next_is_done(monkeypatch):
    monkeypatch.setattr(trellis, "MAX_TOKENS", 100)
    rng = np.random.default_rng(2)
    graph, source = ergodic(rng, 10), emissions.from_matrix(rng.normal(size=(30, 10)))
    spans = np.array([[0, 5, 0, 10], [5, 25, 0, 10], [25, 30, 0, 10]])

    for search in (viterbi, forward_backward):
        assert np.isfinite(search(graph, source, spans)[0]).tolist() == [True, False, True]


def test_mixtures_scored_on_demand_equal_their_matrix():
    rng = np.random.default_rng(3)
    mean, variance = rng.normal(size=(2, 12, 5)).astype(np.float32)
    model = scorer(Mixtures(np.arange(0, 13, 2, dtype=np.int32), np.full(12, 0.5, np.float32), mean, np.exp(variance)))
    graph, frames = ergodic(rng, 6), rng.normal(size=(53, 5))
    spans = np.array([[20, 53, 0, 6], [0, 20, 0, 6]])

    lazily = viterbi(graph, emissions.from_mixtures(model, frames), spans)
    eagerly = viterbi(graph, emissions.from_matrix(log_likelihoods(model, frames)), spans)

    np.testing.assert_equal(lazily, eagerly)


def test_a_graph_that_points_outside_the_emissions_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        viterbi(ergodic(np.random.default_rng(0), 4), emissions.from_matrix(np.zeros((5, 3))))
