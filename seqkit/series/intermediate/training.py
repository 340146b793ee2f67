"""EM for the intermediate-state HMM. Frames should be centred, since the statistics hold their squares."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit.jobs.batches import batched
from seqkit.markov import trellis
from seqkit.markov.emissions import Emissions, from_matrix
from seqkit.native.threads import ordered_map
from seqkit.series.intermediate.axis import Axis, step_law, step_powers

_BATCH_CELLS = 1 << 17  # frames times grid states
_PSEUDO_COUNT = 0.01  # steps added to each grid state; a step that is never taken would drive the motion to infinity
_ROUNDS = 5
_MIN_CURVE = -8.0


class Statistics(NamedTuple):
    """Sums over the frames, weighted by the posterior of each grid state."""

    loglike: float
    occupancy: np.ndarray  # (grid states, 1)
    first: np.ndarray  # (grid states, dim)
    second: np.ndarray  # (grid states, dim) of the squares
    steps: np.ndarray  # (grid states, steps) those that end a sequence included


def begin(sequences: list[np.ndarray], templates: int, resolution: int, limits: np.ndarray) -> Axis:
    """Cut each sequence into equal parts, and move at the average speed. `limits` is (2, dim), for the variances."""
    from scipy.optimize import brentq

    frames = np.concatenate(sequences)
    part = np.concatenate([np.arange(len(sequence)) * templates // len(sequence) for sequence in sequences])
    parts = [frames[part == n] for n in range(templates)]
    mean, variance = np.array([x.mean(axis=0) for x in parts]), np.array([x.var(axis=0) for x in parts])

    speed = min(templates * resolution * len(sequences) / len(frames), 0.99 * resolution)
    curve = -0.5 / max(speed, 1) if resolution > 1 else 0.0

    def excess(slope: float) -> float:
        return np.exp(step_law(np.array([[slope, curve]]), resolution))[0] @ np.arange(resolution + 1) - speed

    motion = np.tile([brentq(excess, -50, 50), curve], (templates, 1))
    return Axis(mean, variance.clip(*limits), motion, resolution)


def emissions(axis: Axis, sequences: list[np.ndarray]) -> tuple[Emissions, np.ndarray]:
    """The source and the spans that the recursions take."""
    edges = np.cumsum([0, *map(len, sequences)])
    spans = np.array([[first, end, 0, axis.size] for first, end in pairwise(edges)])
    return from_matrix(axis.loglikes(np.concatenate(sequences))), spans


def batches(axis: Axis, sequences: list[np.ndarray]) -> list[list[np.ndarray]]:
    return list(batched(sequences, len, _BATCH_CELLS / axis.size))


def posteriors(graph: trellis.Graph, source: Emissions, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sequence's log-likelihood, the (frames, grid states) posteriors, and the expected uses of each arc."""
    totals, found = trellis.forward_backward(graph, source, spans)
    occupancy = np.zeros(source.shape)
    occupancy[found.frame, found.state] = found.weight
    return totals, occupancy, found.arc_count


def expect(axis: Axis, sequences: list[np.ndarray]) -> Statistics:
    """The E step. No sequence may have fewer frames than there are templates."""
    graph, inside, log_steps = axis.graph(), axis.targets < axis.size, axis.steps()

    def gather(batch: list[np.ndarray]) -> Statistics:
        source, spans = emissions(axis, batch)
        totals, occupancy, arc_count = posteriors(graph, source, spans)
        # The graph has one weight for all the ways off the axis, so share its count out among them.
        state, step = np.nonzero(~inside)
        endings = occupancy[spans[:, 1] - 1].sum(axis=0)
        steps = np.empty(inside.shape)
        steps[inside] = arc_count
        steps[state, step] = endings[state] * np.exp(log_steps[state, step] - graph.final[state])
        frames, count = np.concatenate(batch), occupancy.sum(axis=0)[:, None]
        return Statistics(totals.sum(), count, occupancy.T @ frames, occupancy.T @ frames**2, steps)

    return Statistics._make(map(sum, zip(*ordered_map(gather, batches(axis, sequences)), strict=True)))


def update_outputs(axis: Axis, stats: Statistics, limits: np.ndarray) -> Axis:
    """The M step for the Gaussians. A weighted average of the frames would not do: it pulls neighbours together."""
    for _ in range(_ROUNDS):
        axis = axis._replace(mean=_means(axis, stats))
        axis = axis._replace(variance=_variances(axis, stats, limits))
    return axis


def update_motion(axis: Axis, stats: Statistics, pseudo_count: float = _PSEUDO_COUNT) -> Axis:
    """The M step for the motion. It is concave, but has no closed form."""
    from scipy.optimize import minimize

    weights, powers = axis.weights(), step_powers(axis.resolution)
    counts = stats.steps + pseudo_count / (axis.resolution + 1)

    def evaluate(motion: np.ndarray) -> tuple[float, np.ndarray]:
        law = step_law(weights @ motion.reshape(-1, 2), axis.resolution)
        excess = counts.sum(axis=1, keepdims=True) * np.exp(law) - counts
        return -np.vdot(counts, law), (weights.T @ excess @ powers.T).ravel()

    # With steps of 0 and 1 only, a step and its square are the same thing.
    bounds = [(None, None), (_MIN_CURVE if axis.resolution > 1 else 0, 0)] * len(axis.motion)
    options = {"ftol": 1e-13, "maxiter": 500}
    found = minimize(evaluate, axis.motion.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return axis._replace(motion=found.x.reshape(-1, 2))


def _means(axis: Axis, stats: Statistics) -> np.ndarray:
    """The best means for the present variances: a tridiagonal system for each dimension."""
    from scipy.linalg import solve_banded

    weights = axis.weights()
    load = stats.occupancy * axis.outputs()[1]
    beside = (weights * np.roll(weights, -1, axis=1)).T @ load
    beside[-1] = 0  # which lets the systems be solved as one
    # A slight pull to the old mean, where a template that no frame reaches then stays.
    pull = 1e-8 * axis.variance
    diagonal, right = (weights**2).T @ load + pull, weights.T @ stats.first + pull * axis.mean / axis.variance
    bands = [np.roll(beside.T.ravel(), 1), diagonal.T.ravel(), beside.T.ravel()]
    return solve_banded((1, 1), np.array(bands), right.T.ravel()).reshape(right.T.shape).T * axis.variance


def _variances(axis: Axis, stats: Statistics, limits: np.ndarray) -> np.ndarray:
    """Scale each variance by the spread seen about its template over the spread expected, unless that fits worse."""
    weights, count, (mean, variance) = axis.weights(), stats.occupancy, axis.outputs()

    def spread(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        squares = weights.T @ second - axis.mean * (2 * weights.T @ first - axis.mean * (weights.T @ count))
        return np.maximum(squares, 0) + 1e-8 * axis.variance  # so that the ratio is 1 where there are no frames

    ratio = spread(stats.first, stats.second) / spread(count * mean, count * (variance + mean**2))
    before, best = _fit(axis, stats), axis.variance.copy()
    pending = np.ones(best.shape[1], bool)
    for power in 0.5 ** np.arange(10):
        trial = np.clip(axis.variance * ratio**power, *limits)
        better = pending & (_fit(axis._replace(variance=trial), stats) >= before)
        best[:, better] = trial[:, better]
        if not (pending := pending & ~better).any():
            break
    return best


def _fit(axis: Axis, stats: Statistics) -> np.ndarray:
    """(dim,) twice the expected log-likelihood of the outputs, less a constant."""
    mean, variance = axis.outputs()
    squares = stats.second - mean * (2 * stats.first - stats.occupancy * mean)
    return -np.sum(stats.occupancy * np.log(variance) + squares / variance, axis=0)
