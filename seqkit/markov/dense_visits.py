"""`dense.forward_backward` for a semi-Markov chain, by counting down the time left in a visit (Yu and Kobayashi, 2003).

A sequence begins with a visit, and may be cut off in the middle of one. No transition or duration counts as less
likely than `dense.LEAST`, which keeps the rescaling exact. `semi_markov` is for chains whose zeros matter.
"""

from typing import NamedTuple

import numpy as np

from seqkit.markov import dense
from seqkit.native import kernel


class _Trellis(NamedTuple):
    entered: np.ndarray  # (samples, states) probability that a visit begins at t, given the samples before t
    left: np.ndarray  # (samples, states) and that one ends with t, given those up to t
    scale: np.ndarray  # (samples,)


def forward_backward(
    chain: dense.Chain, durations: np.ndarray, loglikes: np.ndarray, spans: np.ndarray, backward: bool = True
) -> tuple[dense.Posteriors, np.ndarray]:
    """`durations`, (states, longest), has the probabilities of visits of 1, 2, ... samples.

    Also returns the expected number of such visits, in which the last counts with the length it would have had.
    """
    if durations.ndim != 2 or len(durations) != len(loglikes) or not durations.size:
        raise ValueError("the durations do not fit the emissions")
    entry = dense.Chain(np.ones(len(chain.initial)), chain.transitions)  # the kernel applies `initial` itself
    found = dense.Posteriors(dense.rescale(entry, loglikes, spans), loglikes, np.zeros(chain.transitions.shape))
    chain = dense.Chain(*(np.maximum(table, dense.LEAST) for table in chain))
    durations, counts = np.maximum(durations, dense.LEAST), np.zeros(durations.shape)
    _forward_backward(chain, durations, spans, backward, found, counts)
    return found, counts * durations


@kernel
def _forward_backward(
    chain: dense.Chain,
    durations: np.ndarray,
    spans: np.ndarray,
    backward: bool,
    found: dense.Posteriors,
    counts: np.ndarray,
) -> None:
    for i in range(len(spans)):
        start, shape = spans[i, 0], (spans[i, 1] - spans[i, 0], len(durations))
        trellis = _Trellis(np.empty(shape), np.empty(shape), np.empty(shape[0]))
        found.totals[i] += _forward(chain, durations, found.occupancy, start, trellis)
        if backward:
            _backward(chain.transitions, durations, start, trellis, found, counts)


@kernel
def _forward(chain: dense.Chain, durations: np.ndarray, likes: np.ndarray, start: int, trellis: _Trellis) -> float:
    (states, longest), loglike, scale = durations.shape, 0.0, 1.0
    alpha, following = np.zeros((states, longest + 1)), np.zeros((states, longest + 1))  # by the samples still to come
    for t in range(len(trellis.scale)):
        total = 0.0
        for s in range(states):
            entered = 0.0 if t else chain.initial[s]
            for r in range(states if t else 0):
                entered += trellis.left[t - 1, r] * chain.transitions[r, s]
            trellis.entered[t, s], like = entered, likes[s, start + t]
            for d in range(longest):
                following[s, d] = (alpha[s, d + 1] * scale + entered * durations[s, d]) * like
                total += following[s, d]
        alpha, following = following, alpha
        trellis.scale[t] = scale = 1 / total
        loglike += np.log(total)
        for s in range(states):
            trellis.left[t, s] = alpha[s, 0] * scale
    return loglike


@kernel
def _backward(
    transitions: np.ndarray,
    durations: np.ndarray,
    start: int,
    trellis: _Trellis,
    found: dense.Posteriors,
    counts: np.ndarray,
) -> None:
    (states, longest), samples = durations.shape, len(trellis.scale)
    beta, earlier = np.ones((states, longest + 1)), np.ones((states, longest + 1))
    onward, begun = np.empty(states), np.empty((samples, states))
    for t in range(samples - 1, -1, -1):
        for s in range(states):
            like, entered, total = found.occupancy[s, start + t] * trellis.scale[t], trellis.entered[t, s], 0.0
            for d in range(longest):
                earlier[s, d + 1] = ahead = max(beta[s, d] * like, 1e-200)  # held above the slow denormal numbers
                total += durations[s, d] * ahead
                counts[s, d] += entered * ahead
            onward[s], begun[t, s] = total, entered * total
        beta, earlier = earlier, beta
        for r in range(states if t else 0):
            beta[r, 0] = 0
            for s in range(states):
                beta[r, 0] += transitions[r, s] * onward[s]
                found.transitions[r, s] += trellis.left[t - 1, r] * transitions[r, s] * onward[s]
            begun[t, r] -= trellis.left[t - 1, r] * beta[r, 0]
    for s in range(states):  # a state is occupied by the visits that have begun and not yet ended
        inside = 0.0
        for t in range(samples):
            inside += begun[t, s]
            found.occupancy[s, start + t] = inside if inside > 1e-12 else 0.0
