"""Viterbi and forward-backward with a beam, for a batch of sequences. Both fill the same trellis in the same way."""

import math
from typing import NamedTuple

import numpy as np

from seqkit.markov.emissions import Emissions, emission
from seqkit.native import kernel
from seqkit.native.casts import int32, signed, unsigned

MAX_TOKENS = 1 << 26  # states in the beam, summed over one sequence's frames: 1.6 GB of trellis
_FULL = np.inf


class Graph(NamedTuple):
    """A hidden Markov model. States emit, and weights are natural logs."""

    pdf: np.ndarray  # (states,) int32
    initial: np.ndarray  # (states,) float64
    final: np.ndarray  # (states,) float64
    first_arc: np.ndarray  # (states + 1,) int32: the arcs leaving s are first_arc[s]:first_arc[s + 1]
    target: np.ndarray  # (arcs,) int32
    weight: np.ndarray  # (arcs,) float64

    def fits(self, pdfs: int) -> bool:
        """Whether all its indices are in range, as kernels take on trust."""
        states = len(self.pdf)
        return (
            len(self.initial) == len(self.final) == len(self.first_arc) - 1 == states
            and _within(self.first_arc, min(len(self.target), len(self.weight)) + 1)
            and _within(self.target, states)
            and _within(self.pdf, pdfs)
        )


class Posteriors(NamedTuple):
    frame: np.ndarray  # (entries,) int32
    state: np.ndarray  # (entries,) int32
    weight: np.ndarray  # (entries,) float64 probability of being in that state at that frame
    arc_count: np.ndarray  # (arcs,) float64 expected uses, over all sequences


class _Trellis(NamedTuple):
    """A token is a state at a frame. Those of one frame are neighbours."""

    first: np.ndarray  # (frames + 1,) the first token of each frame
    token: np.ndarray  # (states,) the latest token of each state
    state: np.ndarray  # (tokens,)
    score: np.ndarray  # (tokens,) forward log probability, this frame's emission included
    emitted: np.ndarray  # (tokens,) that emission
    came_from: np.ndarray  # (tokens,) the best token of the frame before


def viterbi(
    graph: Graph, source: Emissions, spans: np.ndarray | None = None, beam: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest path for each sequence: its log probability, (sequences,), and the state at each frame, (frames,).

    A row of `spans` is one sequence: its first frame, end frame, first state and end state. It starts in one of those
    states. Without `spans` all frames are one sequence. One that no path in the beam fits has -inf, and states of -1.
    """
    spans = _checked_spans(graph, source, spans)
    totals, path = np.full(len(spans), -np.inf), np.full(source.shape[0], -1, np.int32)
    done, size = 0, _first_size(spans)
    while done < len(spans):
        trellis = _trellis(graph, spans, size)
        done += int(_viterbi(graph, source, spans[done:], float(beam), trellis, totals[done:], path))
        done, size = (done + 1, size) if size >= MAX_TOKENS else (done, min(4 * size, MAX_TOKENS))
    return totals, path


def forward_backward(
    graph: Graph,
    source: Emissions,
    spans: np.ndarray | None = None,
    beam: float = np.inf,
    min_weight: float = 0.0,
    scale: float = 1.0,
) -> tuple[np.ndarray, Posteriors]:
    """Each sequence's log probability over all paths in the beam, and the state posteriors above `min_weight`.

    `scale` multiplies the emissions.
    """
    spans = _checked_spans(graph, source, spans)
    totals, arc_count = np.full(len(spans), -np.inf), np.zeros(len(graph.target))
    found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
    trellis = _trellis(graph, spans, _first_size(spans))
    for i, span in enumerate(spans):
        while (total := _forward(graph, source, span, float(beam), float(scale), True, trellis)) == _FULL:
            if len(trellis.state) >= MAX_TOKENS:
                break
            trellis = _trellis(graph, spans, min(4 * len(trellis.state), MAX_TOKENS))
        if math.isfinite(total):
            first = trellis.first[: span[1] - span[0] + 1]
            weight = np.empty(first[-1])
            _backward(graph, trellis._replace(first=first), total, weight, arc_count)
            tokens = np.flatnonzero(weight > min_weight)
            frames = np.searchsorted(first, tokens, side="right") - 1 + span[0]
            found.append((frames.astype(np.int32), trellis.state[tokens], weight[tokens]))
            totals[i] = total
    frame, state, weight = map(np.concatenate, zip(*found, strict=True))
    return totals, Posteriors(frame, state, weight, arc_count)


def occupancy(graph: Graph, source: Emissions, spans: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`forward_backward` without a beam, for a small graph. Returns the totals and the arcs' counts.

    The posteriors go into `out`, (states, frames). One call serves all sequences, which matters when they are short.
    """
    spans = _checked_spans(graph, source, spans)
    if out.shape != (len(graph.pdf), source.shape[0]):
        raise ValueError("the output does not fit the graph and the emissions")
    size = len(graph.pdf) * int((spans[:, 1] - spans[:, 0]).max(initial=0))
    totals, arc_count = np.empty(len(spans)), np.zeros(len(graph.target))
    out[:] = 0
    _occupancy(graph, source, spans, _trellis(graph, spans, size), totals, out, arc_count)
    return totals, arc_count


def _checked_spans(graph: Graph, source: Emissions, spans: np.ndarray | None) -> np.ndarray:
    (frames, pdfs), states = source.shape, len(graph.pdf)
    spans = np.array([[0, frames, 0, states]] if spans is None else spans, np.int64).reshape(-1, 4)
    if not (graph.fits(pdfs) and _within(spans[:, :2], frames + 1) and _within(spans[:, 2:], states + 1)):
        raise ValueError("the graph, the emissions and the spans do not fit each other")
    return spans


def _within(values: np.ndarray, limit: int) -> bool:
    return values.min(initial=0) >= 0 and values.max(initial=-1) < limit


def _first_size(spans: np.ndarray) -> int:
    return min(64 * int((spans[:, 1] - spans[:, 0]).max(initial=0)) + 64, MAX_TOKENS)


def _trellis(graph: Graph, spans: np.ndarray, size: int) -> _Trellis:
    first = np.empty((spans[:, 1] - spans[:, 0]).max(initial=0) + 1, np.int64)
    token = np.zeros(len(graph.pdf), np.uint32)
    return _Trellis(first, token, np.empty(size, np.int32), np.empty(size), np.empty(size), np.empty(size, np.int32))


@kernel
def log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - 40 else high


@kernel
def _token(trellis: _Trellis, state: int, start: int, stop: int) -> int:
    """The token of `state` among start:stop, or -1. Checking it both ways spares clearing `trellis.token`."""
    token = trellis.token[unsigned(state)]
    return signed(token) if start <= token < stop and trellis.state[token] == state else -1


@kernel
def _forward(
    graph: Graph, source: Emissions, span: np.ndarray, beam: float, scale: float, add: bool, trellis: _Trellis
) -> float:
    """Fill the trellis, adding the paths that meet or keeping the best. Returns the total, or _FULL."""
    state, score, first = trellis.state, trellis.score, trellis.first
    frames, used, threshold = span[1] - span[0], 0, -np.inf
    if frames <= 0:
        return -np.inf
    first[0] = 0
    for s in range(span[2], span[3]):
        if graph.initial[s] > -np.inf:
            if used == len(state):
                return _FULL
            state[used], score[used], trellis.came_from[used] = s, graph.initial[s], -1
            used += 1
    for t in range(frames):
        start = first[t]
        for old in range(unsigned(first[t - 1] if t else 0), unsigned(start)):
            if score[old] <= threshold:
                score[old] = -np.inf  # so that the backward pass leaves out the same paths
                continue
            s = unsigned(state[old])
            for arc in range(unsigned(graph.first_arc[s]), unsigned(graph.first_arc[s + unsigned(1)])):
                target, candidate = graph.target[arc], score[old] + graph.weight[arc]
                new = _token(trellis, target, start, used)
                if new < 0:
                    if used == len(state):
                        return _FULL
                    state[used], score[used], trellis.came_from[used] = target, candidate, old
                    trellis.token[unsigned(target)] = used
                    used += 1
                elif add:
                    score[new] = log_add(score[new], candidate)
                else:
                    trellis.came_from[new] = int32(old) if candidate > score[new] else trellis.came_from[new]
                    score[new] = max(score[new], candidate)
        best = -np.inf
        for k in range(unsigned(start), unsigned(used)):
            trellis.emitted[k] = scale * emission(source, span[0] + t, graph.pdf[unsigned(state[k])])
            score[k] += trellis.emitted[k]
            best = max(best, score[k])
        first[t + 1], threshold = used, best - beam
    total = -np.inf
    for last in range(first[frames - 1], used):
        candidate = score[last] + graph.final[state[last]]
        total = log_add(total, candidate) if add else max(total, candidate)
    return total


@kernel
def _viterbi(
    graph: Graph,
    source: Emissions,
    spans: np.ndarray,
    beam: float,
    trellis: _Trellis,
    totals: np.ndarray,
    path: np.ndarray,
) -> int:
    """Returns how many sequences were done before one overflowed the trellis."""
    for i in range(len(spans)):
        total = _forward(graph, source, spans[i], beam, 1.0, False, trellis)
        if total == _FULL:
            return i
        totals[i] = total
        if total > -np.inf:
            frames = spans[i, 1] - spans[i, 0]
            token = trellis.first[frames - 1]
            while trellis.score[token] + graph.final[trellis.state[token]] < total:
                token += 1
            for t in range(frames - 1, -1, -1):
                path[spans[i, 0] + t] = trellis.state[token]
                token = trellis.came_from[token]
    return len(spans)


@kernel
def _backward(graph: Graph, trellis: _Trellis, total: float, posterior: np.ndarray, arc_count: np.ndarray) -> None:
    """Hand each token's posterior back to the tokens before it, in the shares that they gave to its score."""
    first, state, score = trellis.first, trellis.state, trellis.score
    frames = len(first) - 1
    for token in range(first[frames - 1], first[frames]):
        posterior[token] = math.exp(score[token] + graph.final[state[token]] - total)
    for t in range(frames - 2, -1, -1):
        for new in range(first[t + 1], first[t + 2]):
            trellis.token[state[new]] = new
        for old in range(first[t], first[t + 1]):
            posterior[old] = 0
            for arc in range(graph.first_arc[state[old]], graph.first_arc[state[old] + 1]):
                new = _token(trellis, graph.target[arc], first[t + 1], first[t + 2])
                if new >= 0 and posterior[new] > 1e-30:
                    share = math.exp(score[old] + graph.weight[arc] + trellis.emitted[new] - score[new])
                    posterior[old] += share * posterior[new]
                    arc_count[arc] += share * posterior[new]


@kernel
def _occupancy(
    graph: Graph,
    source: Emissions,
    spans: np.ndarray,
    trellis: _Trellis,
    totals: np.ndarray,
    out: np.ndarray,
    arc_count: np.ndarray,
) -> None:
    posterior = np.empty(len(trellis.state))
    for i in range(len(spans)):
        totals[i] = _forward(graph, source, spans[i], np.inf, 1.0, True, trellis)
        if math.isfinite(totals[i]):
            first = trellis.first[: spans[i, 1] - spans[i, 0] + 1]
            used = _Trellis(first, trellis.token, trellis.state, trellis.score, trellis.emitted, trellis.came_from)
            _backward(graph, used, totals[i], posterior, arc_count)
            for t in range(len(first) - 1):
                for token in range(first[t], first[t + 1]):
                    if posterior[token] > 1e-30:
                        out[trellis.state[token], spans[i, 0] + t] = posterior[token]
