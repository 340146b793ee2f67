"""The sparse matrix of a Markov chain as a graph, and its products with a vector.

An arc leads to a state, or to a silent node, which takes no time and passes on along arcs of its own. States that
share most of their moves, as the contexts of a back-off model do, share silent nodes, and so are never expanded.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import unsigned
from seqkit.native.threads import ordered_map
from seqkit.ragged import offsets

_BLOCK = 1 << 17  # states that one thread takes
_TOLERANCE, _STRIDE = 1e-7, 10  # of a long-run mean, and the steps between looks at it
_NEGLIGIBLE = -600.0  # nats; smaller shares count as zero, since arithmetic on denormal numbers is slow


class Graph(NamedTuple):
    """The states are the first nodes. A silent node leads only to states and to silent nodes before it."""

    states: int
    first_arc: np.ndarray  # (nodes + 1,) int64: the arcs leaving n are first_arc[n]:first_arc[n + 1]
    target: np.ndarray  # (arcs,) int32

    @classmethod
    def from_arcs(cls, states: int, source: np.ndarray, target: np.ndarray) -> "Graph":
        """A graph without silent nodes, from arcs that are sorted by source."""
        return cls(states, offsets(np.bincount(source, minlength=states)), target.astype(np.int32))

    @property
    def nodes(self) -> int:
        return len(self.first_arc) - 1

    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(self.nodes), np.diff(self.first_arc))


def log_product(graph: Graph, weight: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log(M exp(values)), (states,), where M has the log `weight` on each arc; and each arc's share in its node's sum.

    The shares are the probabilities of a Markov chain on the same graph.
    """
    if len(weight) != len(graph.target):
        raise ValueError("there must be a weight for each arc")
    result, share = np.empty(graph.states), np.empty(len(weight))
    _over_nodes(_log_product, graph, weight, values, result, share)
    return result, share


def product(graph: Graph, share: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of `values` one step after each state, (states,). `share` is from `log_product`."""
    result = np.empty(graph.states, values.dtype)
    _over_nodes(_product, graph, share, values, result)
    return result


def long_run_means(graph: Graph, share: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
    """The means over time of two `costs`, (states, 2); or None if the chain is slow to forget where it began.

    Each lies between the least and the greatest of its means after any number of steps.
    """
    values, spread = costs @ [1, 1j], np.inf  # as one complex number, both are fetched from memory at once
    while (narrower := max(np.ptp(values.real), np.ptp(values.imag))) > _TOLERANCE:
        if narrower > 0.7 * spread:
            return None
        spread = narrower
        for _ in range(_STRIDE):
            values = product(graph, share, values)
    return np.array([values.real.mean(), values.imag.mean()])


def advance(graph: Graph, share: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move `mass`, (states,), on by one step. Returns where it arrives, and how much passed through each node."""
    nodes = np.zeros(graph.nodes)
    _advance(graph, share, mass.reshape(graph.states), nodes)
    return nodes[: graph.states], np.concatenate([mass, nodes[graph.states :]])


def _over_nodes(
    work: Callable[..., None], graph: Graph, weight: np.ndarray, values: np.ndarray, *out: np.ndarray
) -> None:
    """Run a product's kernel: on the silent nodes in their order, and then on the states, which threads can share."""
    values = values.reshape(graph.states)
    if graph.nodes > graph.states:
        values = np.pad(values, (0, graph.nodes - graph.states))
        work(graph, graph.states, graph.nodes, weight, values, values, *out[1:])
    blocks = [(first, min(first + _BLOCK, graph.states)) for first in range(0, graph.states, _BLOCK)]
    if len(blocks) == 1:
        work(graph, *blocks[0], weight, values, *out)
    else:
        list(ordered_map(lambda block: work(graph, *block, weight, values, *out), blocks))


@kernel
def _log_product(
    graph: Graph, first: int, last: int, weight: np.ndarray, values: np.ndarray, result: np.ndarray, share: np.ndarray
) -> None:
    for node in range(first, last):
        start, stop = unsigned(graph.first_arc[node]), unsigned(graph.first_arc[node + 1])
        peak, total = -np.inf, 0.0
        for arc in range(start, stop):
            share[arc] = weight[arc] + values[unsigned(graph.target[arc])]
            peak = max(peak, share[arc])
        for arc in range(start, stop):
            below = share[arc] - peak  # NaN where no arc is possible, which fails the test too
            share[arc] = np.exp(below) if below > _NEGLIGIBLE else 0.0
            total += share[arc]
        total = max(total, 1.0)
        scale = 1 / total
        for arc in range(start, stop):
            share[arc] *= scale
        result[node] = peak + np.log(total)


@kernel
def _product(graph: Graph, first: int, last: int, share: np.ndarray, values: np.ndarray, result: np.ndarray) -> None:
    for node in range(first, last):
        total = values.dtype.type(0)
        for arc in range(unsigned(graph.first_arc[node]), unsigned(graph.first_arc[node + 1])):
            total += share[arc] * values[unsigned(graph.target[arc])]
        result[node] = total


@kernel
def _advance(graph: Graph, share: np.ndarray, mass: np.ndarray, arrived: np.ndarray) -> None:
    for turn in range(len(arrived)):
        node = turn if turn < graph.states else len(arrived) - 1 - (turn - graph.states)
        leaving = mass[node] if turn < graph.states else arrived[node]
        if leaving > 1e-40:  # less counts for nothing, and would lead to denormal numbers
            for arc in range(unsigned(graph.first_arc[node]), unsigned(graph.first_arc[node + 1])):
                arrived[unsigned(graph.target[arc])] += leaving * share[arc]
