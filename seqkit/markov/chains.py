"""Sparse Markov chains: their classes of states, stationary distributions and entropy rates."""

from typing import NamedTuple

import numpy as np

from seqkit.markov.balance import balance
from seqkit.native import kernel
from seqkit.ragged import offsets


class Chain(NamedTuple):
    """Arcs in any order. Two may join the same states, as when they emit different symbols."""

    states: int
    source: np.ndarray  # (arcs,)
    target: np.ndarray  # (arcs,)
    probability: np.ndarray  # (arcs,) summing to 1 over the arcs of each source

    @classmethod
    def from_matrix(cls, transitions: np.ndarray) -> "Chain":
        source, target = np.nonzero(transitions)
        return cls(len(transitions), source, target, np.asarray(transitions, float)[source, target])


def components(states: int, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each state's strongly connected component, numbered from 0 so that no arc leads to a higher number."""
    if len(source) and not 0 <= min(source.min(), target.min()) <= max(source.max(), target.max()) < states:
        raise ValueError("an arc names a state that does not exist")
    order = np.argsort(source, kind="stable")
    first_arc = offsets(np.bincount(source, minlength=states))
    component = np.full(states, -1)
    _tarjan(first_arc, target[order].astype(np.int64), component)
    return component


def closed_classes(chain: Chain) -> np.ndarray:
    """For each state the number, from 0, of the class that the chain never leaves, or -1 for a transient state."""
    _, source, target, _ = _possible(chain)
    component = components(chain.states, source, target)
    closed = np.ones(component.max() + 1, bool)
    closed[component[source[component[source] != component[target]]]] = False
    return np.where(closed, np.cumsum(closed) - 1, -1)[component]


def stationary(chain: Chain, start: np.ndarray | None = None) -> np.ndarray:
    """The share of time spent in each state in the long run, (states,). A state without arcs is never left.

    `start`, uniform by default, matters only if there are several closed classes: it decides which are reached.
    """
    chain = _possible(chain)
    classes = closed_classes(chain)
    shares = np.ones(1) if classes.max() == 0 else _absorption(chain, classes, start)
    members, arcs = _grouped(classes), _grouped(classes[chain.source], len(shares))
    result, place = np.zeros(chain.states), np.empty(chain.states, np.int64)
    for number in np.flatnonzero(shares):
        inside, own = members[number], arcs[number]
        place[inside] = np.arange(len(inside))
        found = balance(len(inside), place[chain.source[own]], place[chain.target[own]], chain.probability[own])
        result[inside] = shares[number] * found
    return result


def entropy_rate(chain: Chain, occupancy: np.ndarray | None = None) -> float:
    """Bits a step that it takes to name the arcs followed. `occupancy` is `stationary(chain)`, if already known."""
    occupancy = stationary(chain) if occupancy is None else occupancy
    _, source, _, probability = _possible(chain)
    return abs(float(np.sum(occupancy[source] * probability * np.log2(probability))))


def _possible(chain: Chain) -> Chain:
    kept = chain.probability > 0
    return chain if kept.all() else Chain(chain.states, chain.source[kept], chain.target[kept], chain.probability[kept])


def _grouped(labels: np.ndarray, groups: int = 0) -> list[np.ndarray]:
    """The indices that have each label from 0 up."""
    sizes = np.bincount(labels + 1, minlength=groups + 1)
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])[1:]


def _absorption(chain: Chain, classes: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """The probability of ending in each class: how often a chain that then starts afresh is seen to end there."""
    ends, transient = classes.max() + 1, classes < 0
    node = np.where(transient, ends + np.cumsum(transient) - 1, classes)  # a whole class becomes one node
    restart = node.max() + 1
    start = np.ones(chain.states) if start is None else start
    moving = transient[chain.source]
    source = np.concatenate([node[chain.source[moving]], np.arange(ends), np.full(chain.states, restart)])
    target = np.concatenate([node[chain.target[moving]], np.full(ends, restart), node])
    probability = np.concatenate([chain.probability[moving], np.ones(ends), start / start.sum()])
    visits = stationary(Chain(restart + 1, source, target, probability))[:ends]
    return visits / visits.sum()


@kernel
def _tarjan(first_arc: np.ndarray, target: np.ndarray, component: np.ndarray) -> None:
    """Tarjan (1972), with the recursion kept in `path`. `component` comes filled with -1."""
    states = len(component)
    entered, lowest = np.zeros(states, np.int64), np.empty(states, np.int64)
    path, waiting = np.empty(states, np.int64), np.empty(states, np.int64)
    next_arc = first_arc.copy()
    clock = found = waiters = 0
    for root in range(states):
        path[0] = root
        depth = -1 if entered[root] else 0
        while depth >= 0:
            state = path[depth]
            if not entered[state]:
                clock += 1
                entered[state] = lowest[state] = clock
                waiting[waiters] = state
                waiters += 1
            if next_arc[state] < first_arc[state + 1]:
                other = target[next_arc[state]]
                if not entered[other]:  # this arc is looked at again on the way back
                    depth += 1
                    path[depth] = other
                    continue
                if component[other] < 0:
                    lowest[state] = min(lowest[state], lowest[other])
                next_arc[state] += 1
                continue
            if lowest[state] == entered[state]:
                while component[state] < 0:
                    waiters -= 1
                    component[waiting[waiters]] = found
                found += 1
            depth -= 1
