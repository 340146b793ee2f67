"""Viterbi and forward-backward for hidden semi-Markov models (Ferguson, 1980), over a matrix of log-likelihoods.

A path is a run of visits. Each stays in one state for a number of frames, drawn from that state's distribution of
durations, and then takes an arc. A self-loop therefore starts a new visit. The last visit ends with the last frame.
"""

import math
from typing import NamedTuple

import numpy as np

from seqkit.markov.trellis import Graph, log_add
from seqkit.native import kernel

_NEGLIGIBLE = 40.0  # in natural logs, below the largest term of a sum


class Visits(NamedTuple):
    state: np.ndarray  # (visits,) int32, in the order of time
    duration: np.ndarray  # (visits,) int32 frames


class Posteriors(NamedTuple):
    occupancy: np.ndarray  # (states, frames) probability of being in that state at that frame
    duration_count: np.ndarray  # (states, longest) expected visits of 1, 2, ... frames
    arc_count: np.ndarray  # (arcs,) expected uses


class _Trellis(NamedTuple):
    """Time t is the moment before frame t."""

    emitted: np.ndarray  # (pdfs, frames)
    durations: np.ndarray  # (states, longest)
    last_durations: np.ndarray  # and those of the visit that holds the last frame
    windows: np.ndarray  # (states, 2)
    enter: np.ndarray  # (states, frames + 1) log probability of the frames before t and a visit that begins at t
    leave: np.ndarray  # (states, frames + 1) and of those frames and a visit that ends at t
    terms: np.ndarray  # (longest,) scratch


def forward_backward(
    graph: Graph, durations: np.ndarray, loglikes: np.ndarray, windows: np.ndarray | None = None
) -> tuple[float, Posteriors]:
    """The log probability of the frames over all paths, and the posteriors. With no path, -inf and zeros.

    `durations[s, d - 1]` is the log probability that a visit to s lasts d frames, and `loglikes` is (frames, pdfs).
    `windows`, (states, 2), confines each state to the frames from its first number up to its second. Time goes with
    the windows' summed length times the longest duration, and memory with states times frames.
    """
    trellis = _trellis(graph, durations, loglikes, windows)
    total = _forward(graph, trellis, True)
    found = Posteriors(
        np.zeros((len(graph.pdf), len(loglikes))), np.zeros(durations.shape), np.zeros(len(graph.target))
    )
    if total > -np.inf:
        _backward(graph, trellis, total, found)
    return total, found


def viterbi(
    graph: Graph, durations: np.ndarray, loglikes: np.ndarray, windows: np.ndarray | None = None, cut_off: bool = False
) -> tuple[float, Visits]:
    """The likeliest path and its log probability, or -inf and no visits. Arguments are as for `forward_backward`.

    Under `cut_off` the last visit may go on beyond the last frame.
    """
    trellis = _trellis(graph, durations, loglikes, windows)
    if cut_off:
        at_least = np.logaddexp.accumulate(trellis.durations[:, ::-1], axis=1)[:, ::-1]
        trellis = trellis._replace(last_durations=at_least.copy())
    total = _forward(graph, trellis, False)
    backwards = Visits(np.empty(len(loglikes), np.int32), np.empty(len(loglikes), np.int32))
    count = int(_trace(graph, trellis, backwards)) if total > -np.inf else 0
    return total, Visits(*(column[:count][::-1].copy() for column in backwards))


def chain(states: int) -> Graph:
    """One visit to each state in turn. State s has pdf s."""
    initial, final, arcs = np.full(states, -np.inf), np.full(states, -np.inf), np.arange(states + 1, dtype=np.int32)
    initial[0] = final[-1] = 0
    return Graph(arcs[:-1], initial, final, np.minimum(arcs, states - 1), arcs[1:-1], np.zeros(states - 1))


def gaussian_durations(mean: np.ndarray, variance: np.ndarray, longest: int) -> np.ndarray:
    """(states, longest) Gaussian log densities at 1, 2, ... frames. They are not renormalised over whole numbers."""
    excess = np.arange(1.0, longest + 1) - mean[:, None]
    return -0.5 * (excess**2 / variance[:, None] + np.log(2 * np.pi * variance)[:, None])


def geometric_durations(stay: np.ndarray, longest: int) -> np.ndarray:
    """(states, longest) the durations of HMM states whose self-loops have the probabilities `stay`, above zero."""
    return np.arange(longest) * np.log(stay)[:, None] + np.log1p(-stay)[:, None]


def _trellis(graph: Graph, durations: np.ndarray, loglikes: np.ndarray, windows: np.ndarray | None) -> _Trellis:
    (frames, pdfs), states = loglikes.shape, len(graph.pdf)
    windows = np.tile([0, frames], (states, 1)) if windows is None else windows
    if not (graph.fits(pdfs) and durations.ndim == 2 and len(durations) == states and windows.shape == (states, 2)):
        raise ValueError("the graph, the durations, the emissions and the windows do not fit each other")
    if not ((loglikes < np.inf).all() and (durations < np.inf).all()):
        raise ValueError("a log probability is NaN or infinitely large")
    enter, leave = np.full((2, states, frames + 1), -np.inf)
    emitted, durations = (np.array(table, np.float64, order="C") for table in (loglikes.T, durations))
    windows = np.array(np.clip(windows, 0, frames), np.int64, order="C")
    return _Trellis(emitted, durations, durations, windows, enter, leave, np.empty(durations.shape[1]))


@kernel
def _visits_ending(graph: Graph, trellis: _Trellis, state: int, t: int) -> int:
    """Score the visits to `state` that end at t: `terms[d - 1]` for d frames. Returns how many there are."""
    emitted, enter = trellis.emitted[graph.pdf[state]], trellis.enter[state]
    durations = trellis.durations[state] if t < len(emitted) else trellis.last_durations[state]
    count, total = min(t - trellis.windows[state, 0], len(durations)), 0.0
    for k in range(count):
        total += emitted[t - 1 - k]
        trellis.terms[k] = enter[t - 1 - k] + durations[k] + total
    return count


@kernel
def _forward(graph: Graph, trellis: _Trellis, add: bool) -> float:
    """Fill the trellis, adding the paths that meet or keeping the best. Returns the total."""
    enter, leave, terms = trellis.enter, trellis.leave, trellis.terms
    states, frames = len(graph.pdf), enter.shape[1] - 1
    for s in range(states):
        enter[s, 0] = graph.initial[s]
    for t in range(1, frames + 1):
        for s in range(states):
            if t <= trellis.windows[s, 0] or t > trellis.windows[s, 1]:
                continue
            count, score = _visits_ending(graph, trellis, s, t), -np.inf
            for k in range(count):
                score = max(score, terms[k])
            if score == -np.inf:
                continue
            if add:
                shares = 0.0
                for k in range(count):
                    if terms[k] > score - _NEGLIGIBLE:
                        shares += math.exp(terms[k] - score)
                score += math.log(shares)
            leave[s, t] = score
            for arc in range(graph.first_arc[s], graph.first_arc[s + 1]):
                target, candidate = graph.target[arc], score + graph.weight[arc]
                enter[target, t] = log_add(enter[target, t], candidate) if add else max(enter[target, t], candidate)
    total = -np.inf
    for s in range(states):
        candidate = leave[s, frames] + graph.final[s]
        total = log_add(total, candidate) if add else max(total, candidate)
    return total


@kernel
def _backward(graph: Graph, trellis: _Trellis, total: float, found: Posteriors) -> None:
    """Hand the posterior of each end of a visit back to its beginnings, in the shares that they gave to its score."""
    states, frames = found.occupancy.shape
    entered = np.zeros((states, frames + 1))  # the posterior of a visit that begins at t
    for t in range(frames, 0, -1):
        for s in range(states):
            if t <= trellis.windows[s, 0] or t > trellis.windows[s, 1] or trellis.leave[s, t] == -np.inf:
                continue
            score = trellis.leave[s, t]
            left = math.exp(score + graph.final[s] - total) if t == frames else 0.0
            for arc in range(graph.first_arc[s], graph.first_arc[s + 1]):
                target = graph.target[arc]
                if entered[target, t] > 0:
                    used = entered[target, t] * math.exp(score + graph.weight[arc] - trellis.enter[target, t])
                    found.arc_count[arc] += used
                    left += used
            if left < 1e-17:
                continue
            covering = 0.0  # the visits that are long enough to hold this frame
            for k in range(_visits_ending(graph, trellis, s, t) - 1, -1, -1):
                if trellis.terms[k] > score - _NEGLIGIBLE:
                    visit = left * math.exp(trellis.terms[k] - score)
                    entered[s, t - 1 - k] += visit
                    found.duration_count[s, k] += visit
                    covering += visit
                found.occupancy[s, t - 1 - k] += covering


@kernel
def _trace(graph: Graph, trellis: _Trellis, backwards: Visits) -> int:
    """Follow the best path from its end, by finding again which term gave each maximum. Returns the visits' number."""
    t, count = trellis.enter.shape[1] - 1, 0
    while t > 0:
        best, state = -np.inf, 0
        for s in range(len(graph.pdf)):
            onward = -np.inf if count else graph.final[s]
            for arc in range(graph.first_arc[s], graph.first_arc[s + 1]):
                if count and graph.target[arc] == backwards.state[count - 1]:
                    onward = max(onward, graph.weight[arc])
            if trellis.leave[s, t] + onward > best:
                best, state = trellis.leave[s, t] + onward, s
        duration = 1
        for k in range(_visits_ending(graph, trellis, state, t)):
            if trellis.terms[k] > trellis.terms[duration - 1]:
                duration = k + 1
        backwards.state[count], backwards.duration[count] = state, duration
        t, count = t - duration, count + 1
    return count
