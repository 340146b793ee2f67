"""All the iterations of Baum-Welch in one kernel, for a dense chain with a Gaussian in each state.

It only strings together the steps of `gaussians`, `dense` and `counts`. On a short series, calling each of them from
Python takes ten times as long as its work.
"""

from typing import NamedTuple

import numpy as np

from seqkit.markov import counts, dense, gaussians
from seqkit.native import kernel


class Fitting(NamedTuple):
    chain: dense.Chain  # with no transition below `dense.LEAST`
    model: gaussians.Gaussians
    floor: np.ndarray  # (dim,)
    full: bool
    pseudo_count: float


def train(
    fitting: Fitting, terms: gaussians.Terms, spans: np.ndarray, iterations: int, enough: float
) -> tuple[list[float], np.ndarray, np.ndarray]:
    """Improve the chain and the Gaussians in place, until the log-likelihood changes by less than `enough`.

    Returns its value before each update, and the last expected numbers of ends, (states,), and of transitions.
    """
    states, history = len(fitting.model.constant), np.empty(iterations)
    dense.check(fitting.chain, (states, terms.samples), spans)
    if fitting.model.filter.shape != (states, len(fitting.floor), len(terms.start)):
        raise ValueError("the Gaussians and the samples differ in order or dimension")
    found = dense.Posteriors(np.empty(len(spans)), np.empty((states, terms.samples)), np.empty((states, states)))
    done = int(_train(fitting, terms, spans, float(enough), found, history))
    return history[:done].tolist(), found.occupancy[:, spans[:, 1] - 1].sum(axis=1), found.transitions


@kernel
def _train(
    fitting: Fitting,
    terms: gaussians.Terms,
    spans: np.ndarray,
    enough: float,
    found: dense.Posteriors,
    history: np.ndarray,
) -> int:
    chain, (states, dim, count) = fitting.chain, fitting.model.filter.shape
    crossed = count if fitting.full else count - dim
    for iteration in range(len(history)):
        found.totals[:], found.transitions[:] = 0, 0
        gaussians.fill_log_densities(fitting.model, terms, found.occupancy)
        dense.to_likelihoods(chain.initial, spans, found.occupancy, found.totals)
        dense.fill_posteriors(chain.transitions, spans, True, found)

        firsts, sums, history[iteration] = np.zeros((1, states)), np.zeros((states, count, count)), 0
        for i in range(len(spans)):
            history[iteration] += found.totals[i]
            for s in range(states):
                firsts[0, s] += found.occupancy[s, spans[i, 0]]
        gaussians.add_moments(terms, found.occupancy, crossed, sums)
        gaussians.fit_to_moments(sums, fitting.floor, crossed, fitting.model)
        counts.normalise(firsts, fitting.pseudo_count, chain.initial.reshape((1, states)))
        counts.normalise(found.transitions, fitting.pseudo_count, chain.transitions)
        if iteration and abs(history[iteration] - history[iteration - 1]) < enough:
            return iteration + 1
    return len(history)
