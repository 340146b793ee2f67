import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.markov.chains import Chain
from seqkit.mers import chains, graph, perron, search
from seqkit.mers.chains import ChainProblem

T2 = [[0.9, 0.1], [0.4, 0.6]]
T3 = [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]]


def posed(matrix):
    return ChainProblem(Chain.from_matrix(np.array(matrix, float)))


def solved(matrix, setting, method="mers"):
    """The new matrix, its entropy rate and its divergence, in bits."""
    problem = posed(matrix)
    result, new = search.simplify(problem, method, setting), np.zeros(np.shape(matrix))
    new[problem.chain.source, problem.chain.target] = result.model
    return new, *search.figures(result).values()


def random_matrix(seed, states):
    return np.random.default_rng(seed).dirichlet(np.ones(states), states)


def by_squaring(matrix, alpha):
    """The solution from the 2^60th power of the matrix, in logs. The identity is added against periods."""

    def square(logs):
        return np.logaddexp.reduce(logs[:, :, None] + logs, axis=1)

    with np.errstate(divide="ignore"):
        raised, identity = alpha * np.log(matrix), np.log(np.eye(len(matrix)))
    power = raised
    for _ in range(20):
        power = square(power)
    power = np.logaddexp(raised, identity + power.max() / 2**20)
    for _ in range(60):
        power = square(power - power.max())
    logs = raised + np.logaddexp.reduce(power, axis=1)
    return np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("matrix", "alpha", "first_row", "rates"),
    [
        (T2, 1, [0.9, 0.1], [0.569387, 0]),
        (T2, 2, [0.995663, 0.004337], [0.047615, 0.125060]),
        (T3, 2, [0.968438, 0.026173, 0.005389], [0.302472, 0.340203]),
        (T3, 0.5, None, [1.537741, 0.054166]),
        (T3, 1000, [1, 0, 0], [0, -np.log2(0.7)]),
        ([[0, 0.6, 0.4], [1, 0, 0], [1, 0, 0]], 2, [0, 9 / 13, 4 / 13], None),
        ([[0.6, 0.4, 0], [0, 0, 1], [1, 0, 0]], 50, [0.000035, 0.999965, 0], None),
    ],
)
def test_known_solutions(matrix, alpha, first_row, rates):
    new, *found = solved(matrix, alpha)
    assert first_row is None or new[0] == pytest.approx(first_row, abs=1e-6)
    assert rates is None or found == pytest.approx(rates, abs=1e-6)
    assert ((new > 0) == (np.array(matrix) > 0)).all()


def test_known_baselines():
    assert solved(T3, 0.15, "threshold")[1:] == pytest.approx((1.119365, 0.082317), abs=1e-6)
    power, result = search.reach(posed(T3), "temperature", solved(T3, 2)[2])
    assert (power, search.figures(result)["entropy_rate"]) == pytest.approx((2.969681, 0.354406), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_general_optimiser_finds_the_same_optimum(seed):
    """Over the shares of pairs of states, under the constraints as they are stated."""
    from scipy.optimize import minimize

    states = 2 + seed % 3
    matrix = (random_matrix(seed, states) + 0.1) / (1 + 0.1 * states)

    def rows(x):
        return x.reshape(states, -1) / x.reshape(states, -1).sum(axis=1, keepdims=True)

    constraints = [
        {"type": "eq", "fun": lambda x: x.sum() - 1},
        {"type": "eq", "fun": lambda x: (x.reshape(states, -1).sum(0) - x.reshape(states, -1).sum(1))[1:]},
        {"type": "ineq", "fun": lambda x: 0.03 - x @ np.log2(rows(x) / matrix).ravel()},
    ]
    best = minimize(
        lambda x: -x @ np.log2(rows(x)).ravel(),
        matrix.ravel() / states,
        method="SLSQP",
        bounds=[(1e-9, 1)] * states**2,
        constraints=constraints,
        tol=1e-14,
    )
    _, result = search.reach(posed(matrix), "mers", 0.03)
    assert list(search.figures(result).values()) == pytest.approx([best.fun, 0.03], abs=1e-7)
    assert result.model == pytest.approx(rows(best.x).ravel(), abs=1e-5)


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([("temperature", 1.5), ("threshold", 0.1)]))
def test_no_baseline_has_less_entropy_at_its_divergence(seed, states, baseline):
    matrix = random_matrix(seed, states)
    _, entropy, divergence = solved(matrix, baseline[1], baseline[0])
    if divergence < solved(matrix, 1000)[2]:
        assert search.figures(search.reach(posed(matrix), "mers", divergence)[1])["entropy_rate"] <= entropy + 1e-7


@given(st.integers(0, 999), st.integers(2, 7), st.sampled_from([0.1, 1.01, 2, 30, 1000]), st.sampled_from([0, 1e-9, 1]))
def test_periodic_and_nearly_disconnected_chains(seed, states, alpha, leak):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(seed, states) * np.where(np.equal.outer(*[np.arange(states) < states // 2] * 2), 1, leak)
    if not leak:  # a ring with one more arc
        matrix = np.roll(np.eye(states), 1, axis=1)
        matrix[0, rng.integers(states)] += rng.random()
    matrix /= matrix.sum(axis=1, keepdims=True)
    assert solved(matrix, alpha)[0] == pytest.approx(by_squaring(matrix, alpha), abs=1e-5)


@pytest.mark.parametrize("solver", [perron._sparse, perron._krylov])
@pytest.mark.parametrize("alpha", [2, 1000])
def test_each_linear_solver_gets_through_a_slow_chain(monkeypatch, solver, alpha):
    monkeypatch.setattr(perron, "_choose_solver", lambda graph: solver)
    matrix = np.kron(np.eye(2), T3) + 1e-8 * np.random.default_rng(0).random((6, 6))
    matrix[0, :2] += -1e-4, 1e-4
    matrix /= matrix.sum(axis=1, keepdims=True)
    assert solved(matrix, alpha)[0] == pytest.approx(by_squaring(matrix, alpha), abs=1e-6)


@pytest.mark.parametrize("leak", [1, 1e-13])
def test_the_ways_of_large_chains_give_the_same(monkeypatch, leak):
    matrix = random_matrix(0, 6) * np.kron([[1, leak], [3 * leak, 1]], np.ones((3, 3)))
    matrix /= matrix.sum(axis=1, keepdims=True)
    expected = [solved(matrix, alpha)[1:] for alpha in (1, 2)]
    monkeypatch.setattr(chains, "_LARGE", 0)
    monkeypatch.setattr(graph, "_BLOCK", 4)
    assert np.allclose([solved(matrix, alpha)[1:] for alpha in (1, 2)], expected, atol=1e-7)


def test_a_long_ring_locks_on_to_its_likeliest_loop():
    stay = np.random.default_rng(0).uniform(0.1, 0.9, 3000)
    states = np.arange(len(stay))
    chain = Chain(len(stay), np.tile(states, 2), np.append(states, np.roll(states, -1)), np.append(stay, 1 - stay))
    assert ChainProblem(chain).simplify("mers", 10)[1:3] == pytest.approx((0, -np.log(stay.max())), abs=1e-9)


def test_finite_sequences_get_their_probability_to_the_power():
    matrix = np.array([[0, 0.6, 0.4, 0], [0, 0.5, 0.3, 0.2], [0, 0.2, 0.4, 0.4], [0, 0, 0, 1]])
    new = solved(matrix, 2)[0]
    assert [*new[0, 1:3], *new[1:3, 3]] == pytest.approx([0.470383, 0.529617, 0.522, 0.824211], abs=1e-6)
    for middle in itertools.product((1, 2), repeat=3):
        arcs = (0, *middle), (*middle, 3)
        assert new[arcs].prod() == pytest.approx(matrix[arcs].prod() ** 2 / 0.058646, rel=1e-5)


def test_closed_classes_are_simplified_each_on_its_own():
    matrix = np.zeros((6, 6))
    matrix[:2, :2], matrix[2:5, 2:5], matrix[5] = T2, T3, [0.1, 0, 0.3, 0, 0, 0.6]
    new = solved(matrix, 2)[0]
    assert new[:2, :2] == pytest.approx(by_squaring(T2, 2)) and new[2:5, 2:5] == pytest.approx(by_squaring(T3, 2))
    assert new[5] == pytest.approx([0.064, 0, 0.576, 0, 0, 0.36])
    assert posed(matrix).simplify("mers", 2).details == {"closed_classes": 2, "transient_states": 1}


def test_what_has_no_solution_is_refused():
    with pytest.raises(InputError, match="never end"):
        solved([[0.45, 0.45, 0.1], [0.45, 0.45, 0.1], [0, 0, 1]], 0.5)
    with pytest.raises(InputError, match=r"out of reach.*0\.514573"):
        search.reach(posed(T3), "mers", 0.6)
    with pytest.raises(InputError, match="alpha must be"):
        solved(T3, 0)


def test_a_threshold_stops_at_the_last_step_within_the_divergence():
    level, result = search.reach(posed(T3), "threshold", 0.1)
    assert (level, search.figures(result)["divergence"]) == pytest.approx((0.2, 0.082317), abs=1e-6)
