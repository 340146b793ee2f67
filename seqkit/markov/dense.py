"""Forward-backward and Viterbi for a chain that is given as a matrix, with every state scored at every sample.

Where any state can follow any other, a path that falls far behind can never matter again. Probabilities that are
rescaled at each sample (Rabiner, 1989) are then exact, and need no logarithms. Other chains go to `trellis`.

`loglikes` is (states, samples) and is used up. A row of `spans` is one sequence: its first sample and its end.
"""

from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.markov import trellis
from seqkit.markov.emissions import Emissions, from_matrix
from seqkit.native import kernel
from seqkit.native.casts import unsigned

LEAST = 1e-30  # the smallest probability of a transition that rescaling allows
_HOPELESS = -230.0  # an emission so far below the best loses even to a detour by the least likely transitions


class Chain(NamedTuple):
    initial: np.ndarray  # (states,) probabilities
    transitions: np.ndarray  # (states, states) from the row's state to the column's

    def graph(self) -> trellis.Graph:
        """The same chain with an arc for each transition above zero, row by row. It may end in any state."""
        states, (source, target) = len(self.initial), np.nonzero(self.transitions)
        first_arc = np.searchsorted(source, np.arange(states + 1)).astype(np.int32)
        pdf, weight = np.arange(states, dtype=np.int32), np.log(self.transitions[source, target])
        return trellis.Graph(pdf, log(self.initial), np.zeros(states), first_arc, target.astype(np.int32), weight)

    def by_matrix(self, arc_count: np.ndarray) -> np.ndarray:
        """(states, states) from a number for each arc of `graph`."""
        counts = np.zeros(self.transitions.shape)
        counts[self.transitions > 0] = arc_count
        return counts


class Posteriors(NamedTuple):
    totals: np.ndarray  # (sequences,) log-likelihoods
    occupancy: np.ndarray  # (states, samples), zero outside the spans
    transitions: np.ndarray  # (states, states) expected uses


def log(probabilities: np.ndarray) -> np.ndarray:
    """Natural logs, with -inf for zero and no warning."""
    return np.log(probabilities, out=np.full(probabilities.shape, -np.inf), where=probabilities > 0)


def forward_backward(chain: Chain, loglikes: np.ndarray, spans: np.ndarray, backward: bool = True) -> Posteriors:
    """Without `backward`, only the totals mean anything."""
    if chain.transitions.min() < LEAST:
        totals, arc_count = trellis.occupancy(*_for_trellis(chain, loglikes, spans), loglikes)
        return Posteriors(totals, loglikes, chain.by_matrix(arc_count))
    found = Posteriors(rescale(chain, loglikes, spans), loglikes, np.zeros(chain.transitions.shape))
    fill_posteriors(chain.transitions, spans, backward, found)
    return found


def viterbi(chain: Chain, loglikes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(samples,) the states of the likeliest paths, and -1 outside the spans."""
    if np.count_nonzero(chain.transitions) < chain.transitions.size / 8:
        return trellis.viterbi(*_for_trellis(chain, loglikes, spans))[1]
    check(chain, loglikes.shape, spans)
    path = np.full(loglikes.shape[1], -1, np.int32)
    _viterbi(log(chain.initial), log(chain.transitions), loglikes, spans, path)
    return path


def rescale(chain: Chain, loglikes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Turn `loglikes` into likelihoods relative to each sample's best. Returns what each sequence's log has lost.

    The initial probabilities go into the first sample of each span, and samples outside the spans become zero.
    """
    check(chain, loglikes.shape, spans)
    lost = np.zeros(len(spans))
    to_likelihoods(chain.initial, spans, loglikes, lost)
    return lost


def check(chain: Chain, shape: tuple[int, ...], spans: np.ndarray) -> None:
    """What the kernels take on trust, for emissions of this shape."""
    states, samples = shape
    fitting = chain.initial.shape == (states,) and chain.transitions.shape == (states, states)
    if not (fitting and spans.shape[1:] == (2,) and _in_order(spans, samples)):
        raise ValueError("the chain, the emissions and the spans do not fit each other")


def _for_trellis(chain: Chain, loglikes: np.ndarray, spans: np.ndarray) -> tuple[trellis.Graph, Emissions, np.ndarray]:
    states, longest = len(loglikes), np.diff(spans).max(initial=0)
    if longest * states > trellis.MAX_TOKENS:
        raise InputError(f"{longest} samples are too many for one sequence under {states} states; cut it into parts")
    return chain.graph(), from_matrix(loglikes.T), np.column_stack([spans, np.tile([0, states], (len(spans), 1))])


@kernel
def _in_order(spans: np.ndarray, samples: int) -> bool:
    done = 0
    for i in range(len(spans)):
        if not done <= spans[i, 0] < spans[i, 1] <= samples:
            return False
        done = spans[i, 1]
    return True


@kernel
def small_exp(x: float) -> float:
    """e ** x for x from _HOPELESS to 0, and no less below. Unlike the library's it vectorises."""
    u = max(x, _HOPELESS) * (1 / 512)
    y = 1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * (1 / 24 + u * (1 / 120 + u * (1 / 720 + u * (1 / 5040)))))))
    for _ in range(9):
        y *= y
    return y


@kernel
def to_likelihoods(initial: np.ndarray, spans: np.ndarray, loglikes: np.ndarray, lost: np.ndarray) -> None:
    states, best, done = len(loglikes), np.empty(512), 0
    for i in range(len(spans)):
        start, stop = spans[i, 0], spans[i, 1]
        for s in range(states):
            loglikes[s, done:start] = 0
            loglikes[s, start] += np.log(initial[s])
        for first in range(start, stop, len(best)):
            size, total = min(len(best), stop - first), 0.0
            best[:size] = -np.inf
            for s in range(states):
                row = loglikes[s, first:]
                for t in range(size):
                    best[t] = max(best[t], row[t])
            for s in range(states):
                row = loglikes[s, first:]
                for t in range(size):
                    row[t] = small_exp(row[t] - best[t])
            for t in range(size):
                total += best[t]
            lost[i] += total
        done = stop
    for s in range(states):
        loglikes[s, done:] = 0


@kernel
def _forward(arriving: np.ndarray, likes: np.ndarray, start: int, alpha: np.ndarray, scale: np.ndarray) -> float:
    """Fill `alpha`, (samples, states), whose row t was multiplied by `scale[t]`. Returns the log-likelihood."""
    samples, states = alpha.shape
    loglike = 0.0
    for t in range(samples):
        total, now, before = 0.0, unsigned(start + t), unsigned(t - 1)
        for s in range(states):
            reached = 0.0 if t else 1.0
            for r in range(states if t else 0):
                reached += arriving[s, r] * alpha[before, r]
            alpha[t, s] = reached = reached * likes[s, now]
            total += reached
        scale[t] = 1
        if total < 1e-15 or t == samples - 1:  # seldom, since the next sample has to wait for a division
            scale[t] = 1 / total
            loglike += np.log(total)
            for s in range(states):
                alpha[t, s] *= scale[t]
    return loglike


@kernel
def _backward(transitions: np.ndarray, start: int, alpha: np.ndarray, scale: np.ndarray, found: Posteriors) -> None:
    """Replace the likelihoods with the occupancy, and add up the transitions but for their own probabilities."""
    samples, states = alpha.shape
    likes, beta, ahead = found.occupancy, np.ones(states), np.empty(states)
    for back in range(samples):
        t = unsigned(samples - 1 - back)
        now, before = unsigned(start) + t, t - unsigned(1)
        for s in range(states):
            ahead[s] = beta[s] * (likes[s, now] * scale[t])
            likes[s, now] = alpha[t, s] * beta[s]
        for r in range(states if t else 0):
            total, earlier = 0.0, alpha[before, r]
            for s in range(states):
                total += transitions[r, s] * ahead[s]
                found.transitions[r, s] += earlier * ahead[s]
            beta[r] = total


@kernel
def fill_posteriors(transitions: np.ndarray, spans: np.ndarray, backward: bool, found: Posteriors) -> None:
    """`found` comes with what `to_likelihoods` left, and no transitions."""
    states = len(transitions)
    arriving = np.empty((states, states))
    for r in range(states):
        for s in range(states):
            arriving[s, r] = transitions[r, s]
    for i in range(len(spans)):
        start, samples = spans[i, 0], spans[i, 1] - spans[i, 0]
        alpha, scale = np.empty((samples, states)), np.empty(samples)
        found.totals[i] += _forward(arriving, found.occupancy, start, alpha, scale)
        if backward:
            _backward(transitions, start, alpha, scale, found)
    for r in range(states):
        for s in range(states):
            found.transitions[r, s] *= transitions[r, s]


@kernel
def _viterbi(
    initial: np.ndarray, weights: np.ndarray, loglikes: np.ndarray, spans: np.ndarray, path: np.ndarray
) -> None:
    """Only the best scores are kept. Finding the one predecessor that matters again is cheaper than noting them all."""
    states = len(initial)
    for i in range(len(spans)):
        start, samples = spans[i, 0], spans[i, 1] - spans[i, 0]
        score = np.empty((samples, states))
        for s in range(states):
            score[0, s] = initial[s] + loglikes[s, start]
        for t in range(samples - 1):
            for s in range(states):
                score[t + 1, s] = score[t, 0] + weights[0, s]
            for r in range(1, states):
                before = score[t, r]
                for s in range(states):
                    score[t + 1, s] = max(score[t + 1, s], before + weights[r, s])
            for s in range(states):
                score[t + 1, s] += loglikes[s, unsigned(start + t + 1)]
        state = 0
        for t in range(samples - 1, -1, -1):
            following, best = state, -np.inf
            for r in range(states):
                candidate = score[t, r] + (weights[r, following] if t < samples - 1 else 0.0)
                if candidate > best:
                    best, state = candidate, r
            path[start + t] = state
