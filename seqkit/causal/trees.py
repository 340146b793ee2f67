"""Context trees: variable-length Markov models (Bühlmann and Wyner, 1999) and context-tree weighting (Willems,
Shtarkov and Tjalkens, 1995). A context's children reach one symbol further into the past.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.causal.histories import Level, count_histories
from seqkit.causal.machine import Arcs, find_symbol
from seqkit.native import kernel
from seqkit.ragged import offsets


class Contexts(NamedTuple):
    """Context 0 is the empty one. Among `children`, the symbol `len(alphabet)` stands before every sequence."""

    children: Arcs
    first: np.ndarray  # (contexts + 1,) int64: what followed c is first[c]:first[c + 1], in order of symbol
    symbol: np.ndarray  # (followers,) int32
    counts: np.ndarray  # (followers,) int64
    total: np.ndarray  # (contexts,) int64
    weight: np.ndarray  # (contexts,) the share of its own prediction, against that of the longer contexts


@dataclass(frozen=True, eq=False)
class ContextTree:
    alphabet: Alphabet
    kind: str  # vlmm or ctw
    contexts: Contexts
    max_length: int
    entropy_rate: float  # bits a symbol of the training data: the code length for ctw, the likelihood for vlmm
    notes: dict[str, Any]  # how it was made, for `seqkit info`

    @property
    def states(self) -> int:
        """The number of contexts, the empty one included."""
        return len(self.contexts.total)

    def figures(self) -> dict[str, Any]:
        return {"states": self.states, "entropy_rate": self.entropy_rate}

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        """log2 P of each symbol, given those before it. The tree is frozen: it learns nothing as it goes."""
        data, result = data.within(self.alphabet), np.empty(len(data.ids))
        _predict(self.contexts, len(self.alphabet), self.kind == "ctw", data.ids, data.bounds, result)
        return np.log2(result, out=result)

    def sample(self, length: int, rng: "np.random.Generator") -> np.ndarray:
        """The ids of `length` symbols from the start of a sequence, by the counts as they are, without smoothing."""
        ids = np.empty(length, np.int32)
        _emit(self.contexts, len(self.alphabet), rng.random((length, 2)), ids)
        return ids


def count_contexts(data: Sequences, max_length: int) -> list[Level]:
    """`count_histories` with start marks before each sequence, so that every symbol counts."""
    symbols = len(data.alphabet)
    ids = np.insert(data.ids, np.repeat(data.bounds[:-1], max_length), symbols)
    return count_histories(ids, data.bounds + max_length * np.arange(len(data.bounds)), symbols + 1, max_length)


def prune(alphabet: Alphabet, levels: list[Level], cutoff: float | None = None) -> ContextTree:
    """Keep the contexts that gain `cutoff` nats over their parent, and all their ancestors."""
    size = levels[0].total[0]
    cutoff = max(len(alphabet) - 1, 1) / 2 * math.log(size) if cutoff is None else cutoff
    nats = -float(levels[0].counts @ np.log(levels[0].counts / size))
    kept = [np.full(len(level.total), level.length == 0) for level in levels]
    for level, shorter in zip(levels[:0:-1], levels[-2::-1], strict=True):
        source = level.sources()
        parent = level.parent[source].astype(np.int64)
        ratio = level.counts / level.total[source] * shorter.total[parent] / shorter.counts_of(parent, level.symbol)
        gain = np.bincount(source, level.counts * np.log(ratio))
        kept[level.length] |= (level.total >= 2) & (gain >= cutoff)
        kept[shorter.length][level.parent[kept[level.length]]] = True
        nats -= gain[kept[level.length]].sum()
    contexts = _contexts(levels, kept, [np.zeros(len(level.total)) for level in levels])
    rate = abs(float(nats / size / math.log(2)))
    return ContextTree(alphabet, "vlmm", contexts, len(levels) - 1, rate, {"cutoff": cutoff})


def weigh(alphabet: Alphabet, levels: list[Level]) -> ContextTree:
    """Mix all the trees that these contexts can form, each by its posterior probability."""
    weighted = log_estimate(levels[-1], len(alphabet))
    weights = [np.ones(len(weighted))]
    for level, shorter in zip(levels[:0:-1], levels[-2::-1], strict=True):
        own = log_estimate(shorter, len(alphabet))
        either = np.logaddexp(own, np.bincount(level.parent, weighted))
        weights.insert(0, np.exp(own - either))
        weighted = either - math.log(2)
    contexts = _contexts(levels, [np.ones(len(level.total), bool) for level in levels], weights)
    rate = abs(float(weighted[0] / levels[0].total[0] / math.log(2)))
    return ContextTree(alphabet, "ctw", contexts, len(levels) - 1, rate, {})


def log_estimate(level: Level, symbols: int) -> np.ndarray:
    """ln of the Krichevsky-Trofimov probability of all that followed each history."""
    return np.add.reduceat(_log_rising(0.5, level.counts), level.first[:-1]) - _log_rising(symbols / 2, level.total)


def _log_rising(start: float, counts: np.ndarray) -> np.ndarray:
    """ln of start (start + 1) ... (start + count - 1)."""
    distinct = np.unique(counts)
    logs = np.array([math.lgamma(start + count) for count in distinct.tolist()]) - math.lgamma(start)
    return logs[np.searchsorted(distinct, counts)]


def _contexts(levels: list[Level], kept: list[np.ndarray], weights: list[np.ndarray]) -> Contexts:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(level, field) for level in levels])

    keep, sizes = np.concatenate(kept), [len(level.total) for level in levels]
    followers = np.concatenate([np.diff(level.first) for level in levels])
    parent = joined("parent") + np.repeat(offsets([0, *sizes[:-1]])[:-1], sizes)
    parent = (np.cumsum(keep) - 1)[parent[keep][1:]]
    child = np.argsort(parent, kind="stable") + 1
    first_child = offsets(np.bincount(parent, minlength=len(parent) + 1))
    children = Arcs(first_child, joined("oldest")[keep][child].astype(np.int32), child.astype(np.int32))
    arcs = np.repeat(keep, followers)
    symbol, counts, total = joined("symbol")[arcs], joined("counts")[arcs], joined("total")[keep]
    return Contexts(children, offsets(followers[keep]), symbol, counts, total, np.concatenate(weights)[keep])


@kernel
def _longer(children: Arcs, context: int, ids: np.ndarray, at: int, start: int, symbols: int) -> int:
    """The child of `context` for the symbol at `at`, in a sequence that begins at `start`; or -1."""
    if at >= start and ids[at] == symbols:  # an unknown symbol is no start mark
        return -1
    wanted = ids[at] if at >= start else symbols
    arc = find_symbol(children.symbol, children.first[context], children.first[context + 1], wanted)
    return children.target[arc] if arc >= 0 else -1


@kernel
def _predict(
    contexts: Contexts, symbols: int, mixing: bool, ids: np.ndarray, bounds: np.ndarray, result: np.ndarray
) -> None:
    for sequence in range(len(bounds) - 1):
        for t in range(bounds[sequence], bounds[sequence + 1]):
            context, at, mixed, rest, estimate = 0, t, 0.0, 1.0, 0.0
            while context >= 0 and rest:
                at -= 1
                longer = _longer(contexts.children, context, ids, at, bounds[sequence], symbols)
                if contexts.weight[context] or longer < 0:
                    arc = find_symbol(contexts.symbol, contexts.first[context], contexts.first[context + 1], ids[t])
                    count = contexts.counts[arc] if arc >= 0 else 0
                    estimate = (count + 0.5) / (contexts.total[context] + symbols / 2)
                    mixed += rest * contexts.weight[context] * estimate
                    rest *= 1 - contexts.weight[context]
                context = longer
            # What is left goes to the unseen context beyond in a mixture, and else to the longest that was kept.
            result[t] = mixed + rest * (1 / symbols if mixing else estimate)


@kernel
def _emit(contexts: Contexts, symbols: int, uniform: np.ndarray, ids: np.ndarray) -> None:
    for t in range(len(ids)):
        context, longer, at, rest = 0, 0, t, 1.0
        while longer >= 0 and rest > uniform[t, 0]:
            context, at = longer, at - 1
            rest *= 1 - contexts.weight[context]
            longer = _longer(contexts.children, context, ids, at, 0, symbols)
        left = uniform[t, 1] * contexts.total[context]
        for arc in range(contexts.first[context], contexts.first[context + 1]):
            ids[t] = contexts.symbol[arc]
            left -= contexts.counts[arc]
            if left < 0:
                break
