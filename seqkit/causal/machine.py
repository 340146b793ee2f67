"""Unifilar machines, in which a state and a symbol fix the next state: causal states, and fixed-order chains."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.markov import chains
from seqkit.native import kernel
from seqkit.native.casts import unsigned


class Arcs(NamedTuple):
    first: np.ndarray  # (states + 1,) int64: the arcs leaving s are first[s]:first[s + 1], in order of symbol
    symbol: np.ndarray  # (arcs,) int32
    target: np.ndarray  # (arcs,) int32

    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))


class Entries(NamedTuple):
    """The histories from which a machine's state can be told."""

    histories: np.ndarray  # (histories, L) int32, oldest symbol first, in lexicographic order
    state: np.ndarray  # (histories,) int32


@dataclass(frozen=True, eq=False)
class Machine:
    alphabet: Alphabet
    kind: str  # cssr, rcs or chain
    arcs: Arcs
    probability: np.ndarray  # (arcs,) of the symbol, given the state; zero is allowed
    visits: np.ndarray  # (states,) float64: the training symbols emitted from each, which set the smoothing in `score`
    entries: Entries
    unigram: np.ndarray  # (symbols,) float64 counts, for use while the state is unknown
    notes: dict[str, Any]  # how it was made, for `seqkit info`

    @property
    def states(self) -> int:
        return len(self.visits)

    @property
    def max_length(self) -> int:
        return self.entries.histories.shape[1]

    @cached_property
    def chain(self) -> chains.Chain:
        return chains.Chain(self.states, self.arcs.sources(), self.arcs.target, self.probability)

    @cached_property
    def occupancy(self) -> np.ndarray:
        """The stationary distribution, (states,)."""
        return chains.stationary(self.chain, self.visits)

    @property
    def entropy_rate(self) -> float:
        """Bits a symbol."""
        return chains.entropy_rate(self.chain, self.occupancy)

    @property
    def complexity(self) -> float:
        """The statistical complexity: the entropy of the state, in bits."""
        shares = self.occupancy[self.occupancy > 0]
        return abs(float(shares @ np.log2(shares)))

    def figures(self) -> dict[str, Any]:
        return {
            "states": self.states,
            "transitions": int(np.count_nonzero(self.probability)),
            "entropy_rate": self.entropy_rate,
            "complexity": self.complexity,
        }

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        """log2 P of each symbol, given those before it. Half a count is added for every pair of state and symbol."""
        data, prior = data.within(self.alphabet), len(self.alphabet) / 2
        seen, total = self.probability * self.visits[self.chain.source], self.visits + prior
        lost = np.append(self.unigram, 0) + 0.5
        outcomes = [(seen + 0.5) / total[self.chain.source], 0.5 / total, lost / (self.unigram.sum() + prior)]
        taken = np.empty(len(data.ids), np.int32)
        follow(self.arcs, self.entries, data, taken)
        return np.log2(np.concatenate(outcomes))[taken]

    def sample(self, length: int, rng: "np.random.Generator") -> np.ndarray:
        """The ids of `length` symbols, from a state drawn from the stationary distribution."""
        return walk(self.arcs, self.probability, self.occupancy, length, rng)


def walk(arcs: Arcs, probability: np.ndarray, start: np.ndarray, length: int, rng: "np.random.Generator") -> np.ndarray:
    """The symbols along a random path, from a state drawn by the probabilities `start`."""
    ids = np.empty(length, np.int32)
    _emit(arcs, probability, int(rng.choice(len(start), p=start)), rng.random(length), ids)
    return ids


def follow(arcs: Arcs, entries: Entries, data: Sequences, outcomes: np.ndarray | None = None) -> np.ndarray:
    """Run a machine over the data, and count how often each arc is taken, (arcs,).

    `outcomes`, (symbols,) int32, receives what became of each symbol: the arc that it took; or `arcs + s` if state s
    had none for it; or `arcs + states + symbol` while the state is unknown, until the last L symbols are an entry.
    """
    counts = np.zeros(len(arcs.symbol), np.int64)
    _follow(arcs, entries, data.ids, data.bounds, counts, np.empty(0, np.int32) if outcomes is None else outcomes)
    return counts


@kernel
def find_symbol(symbol: np.ndarray, first: int, end: int, wanted: int) -> int:
    """Where `wanted` is in the sorted `symbol[first:end]`, or -1. The halving has no branch to mispredict."""
    size = end - first
    while size > 1:
        half = size >> 1
        first += half * (symbol[unsigned(first + half)] <= wanted)
        size -= half
    return first if size and symbol[unsigned(first)] == wanted else -1


@kernel
def find_history(histories: np.ndarray, ids: np.ndarray, end: int) -> int:
    """The row of the sorted `histories` that holds the symbols before `ids[end]`, or -1."""
    low, high, length = 0, len(histories), histories.shape[1]
    while low < high:
        middle, same = (low + high) >> 1, 0
        while same < length and histories[middle, same] == ids[end - length + same]:
            same += 1
        if same == length:
            return middle
        if histories[middle, same] < ids[end - length + same]:
            low = middle + 1
        else:
            high = middle
    return -1


@kernel
def _follow(
    arcs: Arcs, entries: Entries, ids: np.ndarray, bounds: np.ndarray, counts: np.ndarray, outcomes: np.ndarray
) -> None:
    first, symbol, target = arcs
    for sequence in range(len(bounds) - 1):
        state = -1
        for t in range(bounds[sequence], bounds[sequence + 1]):
            if state < 0 and t - bounds[sequence] >= entries.histories.shape[1]:
                row = find_history(entries.histories, ids, t)
                state = entries.state[row] if row >= 0 else -1
            if state < 0:
                outcome = len(symbol) + len(first) - 1 + ids[t]
            else:
                outcome = find_symbol(symbol, first[unsigned(state)], first[unsigned(state + 1)], ids[unsigned(t)])
                if outcome < 0:
                    outcome, state = len(symbol) + state, -1
                else:
                    counts[unsigned(outcome)] += 1
                    state = target[unsigned(outcome)]
            if len(outcomes):
                outcomes[unsigned(t)] = outcome


@kernel
def _emit(arcs: Arcs, probability: np.ndarray, state: int, uniform: np.ndarray, ids: np.ndarray) -> None:
    for t in range(len(ids)):
        chosen, rest = arcs.first[state], uniform[t]
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            if probability[arc] > 0:  # so that rounding cannot choose an impossible arc
                chosen, rest = arc, rest - probability[arc]
                if rest < 0:
                    break
        ids[t], state = arcs.symbol[chosen], arcs.target[chosen]
