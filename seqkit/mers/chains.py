"""MERS of a Markov chain, and its baselines: a_ij^alpha mu_j / (nu mu_i), with mu the leading eigenvector."""

from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.markov.chains import Chain, closed_classes, entropy_rate, stationary
from seqkit.mers.graph import Graph, log_product, long_run_means
from seqkit.mers.perron import leading_vector, path_sums
from seqkit.mers.problem import LEAST_PROBABILITY, Problem, Result, cross_entropy

_LARGE = 20_000  # states


def simplify_chain(
    chain: Chain, method: str, setting: float, *, bonus: np.ndarray | None = None, classes: np.ndarray | None = None
) -> np.ndarray:
    """The new probability of each arc. `bonus`, (states,), is a log weight that MERS adds for entering a state.

    Each closed class is simplified as a chain of its own. Paths through transient states are finite sequences, and
    get a probability in proportion to the power alpha of the one that they had. `classes` is `closed_classes(chain)`,
    if that is already known.
    """
    arcs = np.flatnonzero(chain.probability)
    arcs = arcs[np.argsort(chain.source[arcs], kind="stable")]
    source, target, given = chain.source[arcs], chain.target[arcs], chain.probability[arcs]
    graph, new = Graph.from_arcs(chain.states, source, target), np.zeros(len(chain.source))
    if method == "threshold":
        peak = np.zeros(chain.states)
        np.maximum.at(peak, source, given)
        kept = given * (given >= np.minimum(setting, peak[source]))
        new[arcs] = kept / np.bincount(source, kept)[source]
        return new
    weight = setting * np.log(given)
    if method == "mers" and setting != 1:
        weight += 0 if bonus is None else bonus[target]
        weight += _prospects(closed_classes(chain) if classes is None else classes, source, target, weight, setting)
    new[arcs] = np.maximum(log_product(graph, weight, np.zeros(chain.states))[1], LEAST_PROBABILITY)
    return new


def _prospects(
    classes: np.ndarray, source: np.ndarray, target: np.ndarray, weight: np.ndarray, alpha: float
) -> np.ndarray:
    """log(mu_j / mu_i) for each arc."""
    if not classes.any():
        u = leading_vector(Graph.from_arcs(len(classes), source, target), weight)
        return u[target] - u[source]
    result, place = np.zeros(len(source)), np.empty(len(classes), np.int64)
    order = np.argsort(classes[source], kind="stable")
    for arcs in np.split(order, np.flatnonzero(np.diff(classes[source[order]])) + 1):
        here, there = source[arcs], target[arcs]
        members = here[np.diff(here, prepend=-1) > 0]
        if len(members) == len(arcs):  # there is no choice to be made
            continue
        size = len(members)
        place[there] = size  # from transient states, all closed classes are one end
        place[members] = np.arange(size)
        if classes[members[0]] >= 0:
            u = leading_vector(Graph.from_arcs(size, place[here], place[there]), weight[arcs])
        else:
            graph = Graph.from_arcs(size + 1, np.append(place[here], size), np.append(place[there], size))
            u = path_sums(graph, np.append(weight[arcs], 0), alpha)
        result[arcs] = u[place[there]] - u[place[here]]
    return result


def flows(chain: Chain, start: np.ndarray | None = None) -> np.ndarray:
    """The share of steps that take each arc in the long run."""
    return stationary(chain, start)[chain.source] * chain.probability


class ChainProblem(Problem):
    """A result's model is the probability of each arc. `start` weighs the closed classes, if there are several."""

    kind = "a Markov chain"

    def __init__(self, chain: Chain, start: np.ndarray | None = None) -> None:
        self.chain, self.start, self._classes = chain, start, closed_classes(chain)

    def simplify(self, method: str, setting: float) -> Result:
        new, classes = self.chain, self._classes
        if method == "threshold" or setting != 1:
            new = new._replace(probability=simplify_chain(new, method, setting, classes=classes))
        structure = _structure(closed_classes(new) if method == "threshold" else classes)
        return Result(new.probability, *self._rates(new), structure)

    def _rates(self, new: Chain) -> tuple[float, float]:
        """A large chain that mixes well gives them sooner without its stationary distribution."""
        if new.states > _LARGE and (np.diff(new.source) >= 0).all():
            now, before = (np.log(one.probability.clip(LEAST_PROBABILITY)) for one in (new, self.chain))
            costs = [np.bincount(new.source, new.probability * cost, new.states) for cost in (-now, now - before)]
            if (means := long_run_means(Graph.from_arcs(*new[:3]), new.probability, np.transpose(costs))) is not None:
                return means[0], means[1]
        taken = flows(new, self.start)
        entropy = cross_entropy(taken, new.probability)
        return entropy, cross_entropy(taken, self.chain.probability) - entropy

    def thresholds(self) -> np.ndarray:
        return self.chain.probability

    def judge(self, clean: Any) -> Callable[[np.ndarray], float]:
        ours, theirs = self.chain, clean.chain
        if theirs.states != ours.states:
            raise InputError(f"the reference has {theirs.states} states, but the model has {ours.states}")
        arcs = find_keys(ours.source * ours.states + ours.target, theirs.source * ours.states + theirs.target)
        return self.judge_by_arcs(clean, arcs, flows(theirs))

    @staticmethod
    def judge_by_arcs(clean: "ChainProblem", arcs: np.ndarray, taken: np.ndarray) -> Callable[[np.ndarray], float]:
        """`judge`, given which of our arcs the clean process takes, with -1 for one that we lack, and how often."""
        entropy = entropy_rate(clean.chain, stationary(clean.chain, clean.start)) * np.log(2)
        return lambda new: cross_entropy(taken, np.append(new, 0)[arcs]) - entropy


def find_keys(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index in the sorted `keys` of each that is `wanted`, or -1."""
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[found] == wanted, found, -1)


def _structure(classes: np.ndarray) -> dict[str, int]:
    """How a reducible chain falls apart."""
    if not classes.any():
        return {}
    return {"closed_classes": int(classes.max()) + 1, "transient_states": int(np.sum(classes < 0))}
