import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.markov import balance
from seqkit.markov.chains import Chain, closed_classes, components, entropy_rate, stationary

graphs = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=14).map(np.array)


@given(graphs)
def test_components_are_the_states_that_reach_each_other(arcs):
    reach = np.eye(7, dtype=bool)
    reach[*arcs.T] = True
    reach = np.linalg.matrix_power(reach, 7)
    component = components(7, *arcs.T)
    assert np.array_equal(component[:, None] == component, reach & reach.T)
    assert np.all(component[arcs[:, 0]] >= component[arcs[:, 1]])


@given(graphs, st.integers(0, 6))
def test_any_small_chain_ends_where_its_powers_do(arcs, first):
    matrix = np.zeros((7, 7))
    matrix[*arcs.T] = 1 + np.arange(len(arcs))
    matrix /= np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    lazy = (np.eye(7) + matrix + np.diag(~matrix.any(axis=1))) / 2  # has the same limit, and no period
    limit, chain = np.linalg.matrix_power(lazy, 2**22), Chain.from_matrix(matrix)
    assert stationary(chain, np.eye(7)[first]) == pytest.approx(limit[first], abs=1e-7)
    assert stationary(chain) == pytest.approx(limit.mean(axis=0), abs=1e-7)
    assert np.array_equal(closed_classes(chain) >= 0, np.diag(limit) > 1e-9)


def test_entropy_counts_parallel_arcs_and_ignores_impossible_ones():
    assert entropy_rate(Chain.from_matrix(np.array([[0.9, 0.1], [0.4, 0.6]]))) == pytest.approx(0.569387, abs=1e-6)
    assert entropy_rate(Chain(2, np.array([0, 0, 0, 1]), np.array([0, 0, 1, 0]), np.array([0.5, 0.5, 0, 1]))) == 1


def test_moves_rarer_than_rounding_count():
    assert stationary(Chain.from_matrix(np.array([[1, 1e-200], [3e-200, 1]]))) == pytest.approx([0.75, 0.25])


def walk_on(one, other, weight):
    """A random walk on an undirected graph, which stays at each node in proportion to the weight there."""
    source, target, weight = np.append(one, other), np.append(other, one), np.tile(weight, 2)
    degree = np.bincount(source, weight)
    return Chain(len(degree), source, target, weight / degree[source]), degree / degree.sum()


def path(rng):
    return walk_on(np.arange(5000), np.arange(1, 5001), rng.uniform(0.1, 1, 5000))


def bipartite(rng):
    return walk_on(np.arange(4000) % 1000, 1000 + rng.permutation(4000) % 1000, rng.uniform(0.1, 1, 4000))


def weakly_joined(rng):
    one, other = np.arange(3000) % 1000, rng.integers(1000, size=3000)
    weight = np.concatenate([rng.uniform(0.1, 1, 3000), rng.uniform(1, 3, 3000), [1e-15]])
    return walk_on(np.concatenate([one, 1000 + one, [0]]), np.concatenate([other, 1000 + other, [1000]]), weight)


def grid(rng):
    nodes = np.arange(900).reshape(30, 30)
    return walk_on(np.append(nodes[1:], nodes[:, 1:]), np.append(nodes[:-1], nodes[:, :-1]), rng.uniform(0.1, 1, 1740))


def ring(rng):
    return Chain(3000, np.arange(3000), np.roll(np.arange(3000), 1), np.ones(3000)), np.full(3000, 1 / 3000)


def steep(rng):
    states = np.arange(5000)
    target = np.append(np.minimum(states + 1, 4999), np.maximum(states - 1, 0))
    return Chain(5000, np.tile(states, 2), target, np.repeat([1 / 3, 2 / 3], 5000)), 0.5 ** (states + 1)


@pytest.mark.parametrize("make", [path, bipartite, weakly_joined, grid, ring, steep])
def test_large_chains_with_known_distributions(make):
    chain, expected = make(np.random.default_rng(0))
    assert np.abs(stationary(chain) - expected).sum() < 1e-9


def test_a_chain_that_does_not_settle_is_factorised(monkeypatch):
    monkeypatch.setattr(balance, "_MAX_CYCLES", 1)
    chain, expected = grid(np.random.default_rng(0))
    assert stationary(chain) == pytest.approx(expected)
