"""The leading eigenvector of a non-negative matrix, in logs, since its entries may be thousands of nats apart.

For any u, the entries of log(M exp(u)) - u bracket the log of the eigenvalue, so their spread says when u is right.
Damped power iteration narrows it quickly in a chain that mixes well. Where it does not, as in a chain that is nearly
disconnected or has a long period, Newton's method takes over.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.mers.graph import Graph, log_product, product

_TOLERANCE = 1e-11  # nats of spread
_ROUND = 64  # passes, before Newton's method is first considered
_MAX_PASSES, _MAX_WORK = 100_000, 10**10  # the latter in arcs followed, unless that is under _LEAST_PASSES
_LEAST_PASSES = 2000
_LINEAR_SPREAD, _LINEAR_PASSES = 8.0, 64  # their product, in nats, must be within float64
_DAMPING_PERIOD = 8  # passes
_DENSE_NODES = 300
_MAX_FILL = 2e10  # operations in one sparse factorisation
_KRYLOV_PASSES = 50  # in one Newton step; a step by any solver is charged as so many

# Given the shares, a damping d and residuals r, the x of (1 + d) x - P x = r, up to a constant.
_Solver = Callable[[Graph, np.ndarray, float, np.ndarray], np.ndarray]


class _Guess(NamedTuple):
    u: np.ndarray  # (states,), with a maximum of 0
    residual: np.ndarray  # (states,) log(M exp(u)) - u
    share: np.ndarray  # (arcs,) of the chain that this u would give
    spread: float

    @property
    def settled(self) -> bool:
        rounding = 4e-15 * (np.abs(self.residual).max() - self.u.min())
        return bool(self.spread < _TOLERANCE + min(rounding, 1e-6))


def leading_vector(graph: Graph, weight: np.ndarray) -> np.ndarray:
    """log mu, (states,), where M mu = nu mu and M has the log `weight` on each arc. The graph must be irreducible."""
    return _solve(graph, weight, np.zeros(graph.states), finite=False)


def path_sums(graph: Graph, weight: np.ndarray, alpha: float) -> np.ndarray:
    """The log of the summed weight of all paths from each state to the last, which has only a loop of weight 0.

    The weights are alpha times log probabilities.
    """
    start = np.full(graph.states, -50 * max(alpha - 1, 0.0))  # from below, a likely loop does not hold things up
    start[-1] = 0
    u = _solve(graph, weight, start, finite=True)
    return u - u[-1]


def _solve(graph: Graph, weight: np.ndarray, start: np.ndarray, *, finite: bool) -> np.ndarray:
    budget = min(_MAX_PASSES, max(_MAX_WORK // len(weight), _LEAST_PASSES))
    guess, passes, solver = _assess(graph, weight, start), _ROUND, None
    while not guess.settled and budget > 0:
        before = guess.spread
        guess = _iterate(graph, weight, guess, min(passes, budget), damped=not finite)
        budget -= passes
        if finite and guess.residual[:-1].min() > 1e-6 and guess.u[-1] < guess.u[:-1].min() - 20:
            raise InputError("with this alpha, sequences would never end; bring it closer to 1")
        if not guess.settled and guess.spread > before / 30 and budget > 0:
            solver = solver or _choose_solver(graph)
            steps = min(passes // 4 if solver is _krylov else passes, budget // _KRYLOV_PASSES)
            guess = _newton(graph, weight, guess, solver, steps)
            budget, passes = budget - steps * _KRYLOV_PASSES, 2 * passes
    if not guess.settled:
        cause = "sequences hardly ever end" if finite else "the chain mixes too slowly"
        raise InputError(f"found no solution, since with this alpha {cause}; bring it closer to 1")
    return guess.u


def _assess(graph: Graph, weight: np.ndarray, u: np.ndarray) -> _Guess:
    u = u - u.max()
    sums, share = log_product(graph, weight, u)
    return _Guess(u, sums - u, share, float(np.ptp(sums - u)))


def _iterate(graph: Graph, weight: np.ndarray, guess: _Guess, passes: int, *, damped: bool) -> _Guess:
    """Power iteration. A damped pass goes only part of the way, in logs, which stops a periodic chain going round."""
    while passes > 0 and not guess.settled:
        if guess.spread > _LINEAR_SPREAD:
            change = (0.75 if damped else 1) * guess.residual
            passes -= 1
        else:  # near u, the shares stand for the matrix, and a pass needs no exponentials
            gain, factor = np.exp(guess.residual - guess.residual.max()), np.ones(graph.states)
            for turn in range(1, _LINEAR_PASSES + 1):
                before, factor = factor, product(graph, guess.share, factor)
                factor *= gain
                if turn % _DAMPING_PERIOD == 0:
                    ratio = factor / before
                    if ratio.max() < ratio.min() * (1 + _TOLERANCE / 2):
                        break
                    factor = before * np.sqrt(ratio) if damped else factor
            change = np.log(factor)
            passes -= _LINEAR_PASSES
        guess = _assess(graph, weight, guess.u + change)
    return guess


def _newton(graph: Graph, weight: np.ndarray, guess: _Guess, solver: _Solver, steps: int) -> _Guess:
    """The best guess that some steps reach. This is policy iteration, so an exact step never lowers the lower bound.

    A guess's chain may fall apart into pieces. The damping keeps the equations regular then, and lets the pieces
    move apart by no more than ten times the longest path's weight.
    """
    best, span, damping = guess, np.ptp(weight), 1e-3 / graph.states
    for _ in range(steps):
        damping = max(min(damping, guess.spread / (10 * graph.states * (1 + span))), 1e-13)
        step = solver(graph, guess.share, damping, guess.residual - guess.residual.min())
        if not np.abs(step).max() < 1e12:
            break
        log_nu = guess.residual.min() + damping * step.max()
        guess = _assess(graph, weight, guess.u + step)
        if solver is _sparse and graph.nodes == graph.states and guess.spread > 2 * span:
            guess = _assess(graph, weight, guess.u + _shortcuts(graph, weight, guess, log_nu))
        if guess.settled:
            return guess
        best = guess if guess.spread < best.spread else best
    return best


def _shortcuts(graph: Graph, weight: np.ndarray, guess: _Guess, log_nu: float) -> np.ndarray:
    """What each state gains by its best path to one whose residual is high. A step takes such news only one arc far."""
    from scipy.sparse import csgraph, csr_array

    source, everyone, peak = graph.sources(), np.arange(graph.states), guess.residual.max()
    surprise = (guess.u + guess.residual)[source] - guess.u[graph.target] - weight
    backwards = np.append(graph.target, np.full(graph.states, graph.states)), np.append(source, everyone)
    costs = np.append(surprise, peak - guess.residual).clip(1e-300)  # one more node leads to all
    distance = csgraph.dijkstra(csr_array((costs, backwards), (graph.states + 1,) * 2), indices=graph.states)
    return np.maximum(peak - distance[:-1] - log_nu, 0)


def _choose_solver(graph: Graph) -> _Solver:
    """Factorise if the states can be ordered so that arcs are short, which keeps the factors sparse."""
    if graph.nodes <= _DENSE_NODES:
        return _dense
    from scipy.sparse import csgraph, csr_array

    source = graph.sources()
    links = csr_array((np.ones(len(source), bool), (source, graph.target)), (graph.nodes, graph.nodes))
    place = np.argsort(csgraph.reverse_cuthill_mckee(links))
    here, there, width = place[source], place[graph.target], np.zeros(graph.nodes)
    np.maximum.at(width, np.maximum(here, there), np.abs(here - there).astype(float))
    return _sparse if width @ width < _MAX_FILL else _krylov


def _dense(graph: Graph, share: np.ndarray, damping: float, residual: np.ndarray) -> np.ndarray:
    matrix = np.diag(1 + damping * (np.arange(graph.nodes) < graph.states))
    np.subtract.at(matrix, (graph.sources(), graph.target), share)
    return np.linalg.solve(matrix, np.pad(residual, (0, graph.nodes - graph.states)))[: graph.states]


def _sparse(graph: Graph, share: np.ndarray, damping: float, residual: np.ndarray) -> np.ndarray:
    from scipy.sparse import csc_array, diags_array
    from scipy.sparse.linalg import splu

    used = share > 1e-20
    chain = csc_array((share[used], (graph.sources()[used], graph.target[used])), (graph.nodes, graph.nodes))
    factors = splu(diags_array(1 + damping * (np.arange(graph.nodes) < graph.states), format="csc") - chain)
    return factors.solve(np.pad(residual, (0, graph.nodes - graph.states)))[: graph.states]


def _krylov(graph: Graph, share: np.ndarray, damping: float, residual: np.ndarray) -> np.ndarray:
    from scipy.sparse.linalg import LinearOperator, gmres

    def apply(x: np.ndarray) -> np.ndarray:  # the mean takes care of the constant, which is nearly a null vector
        return (1 + damping) * x - product(graph, share, x) + x.mean()

    operator = LinearOperator((graph.states, graph.states), apply, dtype=float)
    return gmres(operator, residual - residual.mean(), rtol=1e-4, restart=_KRYLOV_PASSES, maxiter=1)[0]
