"""A back-off n-gram model as a graph whose size follows the number of n-grams, and not contexts times words.

The usual way to sum over the words that a context does not list is to subtract those that it does from its suffix's
total. With probabilities raised to a power, that may leave only rounding error. So the words listed after a
suffix are the leaves of a binary tree of silent nodes, and a context backs off into just the subtrees between its own.
"""

from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.arpa import weights
from seqkit.lm.building import build_trie, list_ngrams, sort_distinct
from seqkit.lm.ngram import NgramModel
from seqkit.lm.trie import LN10, Trie, children, parents
from seqkit.mers.graph import Graph
from seqkit.native import kernel

_MAX_ARCS = 2**30


class Layout(NamedTuple):
    """The states are the contexts. For whole sentences one more comes last, to which </s> leads."""

    graph: Graph
    label: np.ndarray  # (arcs,) int32: n for the probability of the trie's node n, -n for its back-off, 0 for neither
    context: np.ndarray  # (contexts,) the node of each
    state: np.ndarray  # (nodes,) int32, the longest context that each node ends in
    after: np.ndarray  # (nodes,) int32, the state after each n-gram, which differs from `state` for </s>

    def weights(self, logprob: np.ndarray, backoff: np.ndarray) -> np.ndarray:
        """The log weight of each arc, from those of each node."""
        return np.concatenate([[0], logprob[1:], backoff[:0:-1]])[self.label]


def natural_logs(trie: Trie) -> tuple[np.ndarray, np.ndarray]:
    return LN10 * trie.logprob.astype(np.float64), LN10 * trie.backoff.astype(np.float64)


def with_suffixes(model: NgramModel, extra: list[np.ndarray] | None = None) -> NgramModel:
    """The same model, listing every suffix of its n-grams too, and of the `extra` ones: matrices of word ids."""
    trie, parent = model.trie, parents(model.trie)
    if not extra and (parent[trie.suffix] == trie.suffix[parent]).all():
        return model
    listed = list(list_ngrams(trie))
    extra, ngrams = list(extra or []), list[np.ndarray]()
    for order in range(max([model.order, *(ids.shape[1] for ids in extra)]), 0, -1):
        added = [np.pad(ids, ((0, 0), (0, 2))) for ids in extra if ids.shape[1] == order]
        for rows in added:
            weights(rows)[:, 0] = -np.inf  # so that a listed copy wins
        rows = np.concatenate([block for block in listed if block.shape[1] == order + 2] + added)
        rows = sort_distinct(rows, len(model.words))[0]
        weights(rows)[np.isinf(weights(rows)[:, 0]), 0] = np.nan  # which the trie replaces by backing off
        ngrams.insert(0, rows)
        extra += [rows[:, 1:order], rows[:, : order - 1]]
    return NgramModel(model.words, build_trie(ngrams))


def lay_out(model: NgramModel, *, sentences: bool, contexts: np.ndarray | None = None) -> Layout:
    """`model` comes from `with_suffixes`. Unless `sentences`, </s> leads to the start. `contexts` marks more nodes."""
    trie, fan = model.trie, np.diff(model.trie.first_child)
    is_context = (fan > 0) | (trie.backoff != 0) | (False if contexts is None else contexts)
    context = np.flatnonzero(is_context)
    state = np.cumsum(is_context, dtype=np.int32) - 1
    for _ in range(model.order):
        state = np.where(is_context, state, state[trie.suffix])
    states = len(context) + sentences
    after = np.where(trie.word == model.eos, states - 1 if sentences else state[1 + model.bos], state).astype(np.int32)

    # Each context has a silent node for all that it does not list; and a tree, if a longer context backs off to it.
    lower = state[trie.suffix[context]]
    inner = np.zeros(len(context), np.int64)
    inner[lower] = np.maximum(fan[context[lower]] - 1, 0)
    rest = states + np.arange(len(context)) + np.cumsum(inner)
    plan = _Plan(context, lower, inner, rest, after, model.bos)
    graph = Graph(states, np.zeros(rest[-1] + 2, np.int64), np.empty(0, np.int32))
    arcs = int(_connect(trie, plan, graph, np.empty(0, np.int32)))
    if arcs > _MAX_ARCS:
        raise InputError("the model has too many n-grams; shrink it with `seqkit lm prune`")
    graph, label = graph._replace(target=np.empty(arcs, np.int32)), np.empty(arcs, np.int32)
    _connect(trie, plan, graph, label)
    return Layout(graph, label, context, state, after)


class _Plan(NamedTuple):
    """For each context. Its tree is a heap whose places 1 to `inner` are silent nodes, and whose leaves follow."""

    context: np.ndarray
    lower: np.ndarray  # the context that it backs off to
    inner: np.ndarray
    rest: np.ndarray  # the node for what it does not list; place p of its tree is the node rest - p
    after: np.ndarray  # as in `Layout`
    bos: int


@kernel
def _add(graph: Graph, label: np.ndarray, arc: int, target: int, name: int) -> int:
    if len(label):
        graph.target[arc], label[arc] = target, name
    return arc + 1


@kernel
def _add_place(trie: Trie, plan: _Plan, graph: Graph, label: np.ndarray, arc: int, state: int, place: int) -> int:
    """Add an arc to a place in the tree of `state`. <s> is never predicted."""
    start, stop = children(trie, plan.context[state])
    if place < stop - start:
        return _add(graph, label, arc, plan.rest[state] - place, 0)
    ngram = start + place - (stop - start)
    return arc if trie.word[ngram] == plan.bos else _add(graph, label, arc, plan.after[ngram], ngram)


@kernel
def _connect(trie: Trie, plan: _Plan, graph: Graph, label: np.ndarray) -> int:
    """Fill in the arcs, or only count them if `label` is empty. Returns their number."""
    arc = 0
    for state in range(len(plan.context)):
        start, stop = children(trie, plan.context[state])
        first, last = (1, 2) if plan.inner[state] else (stop - start, 2 * (stop - start))
        for place in range(first, last):
            arc = _add_place(trie, plan, graph, label, arc, state, place)
        arc = _add(graph, label, arc, plan.rest[state], -plan.context[state])
        graph.first_arc[state + 1] = arc
    for end in range(len(plan.context), graph.states):
        arc = _add(graph, label, arc, end, 0)
        graph.first_arc[end + 1] = arc
    for state in range(len(plan.context)):
        for place in range(plan.inner[state], 0, -1):
            for half in range(2 * place, 2 * place + 2):
                arc = _add_place(trie, plan, graph, label, arc, state, half)
            graph.first_arc[plan.rest[state] - place + 1] = arc
        if state:
            arc = _connect_rest(trie, plan, graph, label, arc, state)
        graph.first_arc[plan.rest[state] + 1] = arc
    return arc


@kernel
def _connect_rest(trie: Trie, plan: _Plan, graph: Graph, label: np.ndarray, arc: int, state: int) -> int:
    """Arcs to all that the suffix gives, but for the words that `state` lists itself."""
    lower = plan.lower[state]
    start, stop = children(trie, plan.context[state])
    below, beyond = children(trie, plan.context[lower])
    leaves = gap = beyond - below
    for ngram in range(start, stop + 1):
        listed = leaves + (trie.suffix[ngram] - below if ngram < stop else leaves)
        left, right = gap, min(listed, 2 * leaves)
        while left < right:  # the fewest subtrees that cover these leaves
            if left & 1:
                arc = _add_place(trie, plan, graph, label, arc, lower, left)
            if right & 1:
                arc = _add_place(trie, plan, graph, label, arc, lower, right - 1)
            left, right = (left + 1) >> 1, right >> 1
        gap = max(gap, listed + 1)
    return _add(graph, label, arc, plan.rest[lower], -plan.context[lower])
