"""A back-off n-gram model as flat arrays, and the kernels that walk it."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqkit.io.vocabulary import u64
from seqkit.native import kernel
from seqkit.native.threads import ordered_map

LN10 = math.log(10)  # turns a log10 into a natural log

_TASK = 1 << 16  # n-grams for each task of the pool


class Trie(NamedTuple):
    """Every n-gram is one node. Node 0 is the empty context and node 1 + w the unigram of word w.

    The higher orders follow in turn, each sorted by (parent, word). Every array covers every node.
    """

    first_child: np.ndarray  # (nodes + 1,) int32: the children of n are first_child[n]:first_child[n + 1]
    word: np.ndarray  # (nodes,) int32, the n-gram's last word
    logprob: np.ndarray  # (nodes,) float32 log10
    backoff: np.ndarray  # (nodes,) float32 log10; 0 in the top order
    suffix: np.ndarray  # (nodes,) int32, the node of the longest listed proper suffix


@kernel
def children(trie: Trie, node: int) -> tuple[int, int]:
    """The n-grams that extend `node` are the nodes start:stop, sorted by word."""
    return int(trie.first_child[u64(node)]), int(trie.first_child[u64(node + 1)])


@kernel
def child(trie: Trie, node: int, word: int) -> int:
    """The node that extends `node` by `word`, or -1."""
    if node == 0:
        return 1 + word
    at, stop = children(trie, node)
    size = stop - at
    if size == 0:
        return -1
    while size > 1:  # bisection by arithmetic, since its branches cannot be predicted
        half = size >> 1
        at += half & ((trie.word[u64(at + half)] - word - 1) >> 63)
        size -= half
    return at if trie.word[u64(at)] == word else -1


@kernel
def longest_match(trie: Trie, context: int, word: int) -> tuple[float, int]:
    """The log10 probability of `word` after the node `context`, and the n-gram that supplies it."""
    backoff = 0.0
    while True:
        node = child(trie, context, word)
        if node >= 0:
            return backoff + trie.logprob[u64(node)], node
        backoff += trie.backoff[u64(context)]
        context = trie.suffix[u64(context)]


@kernel
def step(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """The log10 probability of `word` (an id, never -1), and the shortest context after it that predicts the same."""
    logprob, node = longest_match(trie, state, word)
    while node and trie.first_child[u64(node)] == trie.first_child[u64(node + 1)] and trie.backoff[u64(node)] == 0:
        node = trie.suffix[u64(node)]
    return logprob, node


@kernel
def lower_logprob(trie: Trie, context: int, node: int) -> float:
    """The log10 probability of the child `node` of `context` if its first word is dropped. This needs no search."""
    backoff, supplier, context = 0.0, trie.suffix[u64(node)], trie.suffix[u64(context)]
    while context and supplier < trie.first_child[u64(context)]:
        backoff += trie.backoff[u64(context)]
        context = trie.suffix[u64(context)]
    return backoff + trie.logprob[u64(supplier)]


@kernel
def link(trie: Trie, first: int, last: int) -> None:
    """For `sweep`: fill in `suffix`, and give each n-gram whose `logprob` is NaN its backed-off one."""
    for parent in range(max(first, 1), last):
        start, stop = children(trie, parent)
        for node in range(start, stop):
            trie.suffix[u64(node)] = longest_match(trie, trie.suffix[parent], trie.word[u64(node)])[1]
            if np.isnan(trie.logprob[u64(node)]):
                trie.logprob[node] = trie.backoff[parent] + lower_logprob(trie, parent, node)


@kernel
def is_sound(trie: Trie, words: int) -> bool:
    """Whether kernels stay inside these arrays, which have the right lengths and a node for each word."""
    nodes = len(trie.word)
    sound = trie.first_child[0] == 1 and trie.first_child[1] == 1 + words and trie.first_child[nodes] == nodes
    sound &= trie.suffix[0] == 0
    for word in range(words):
        sound &= trie.word[1 + word] == word
    start, stop = 1, 1 + words  # the nodes of one order
    while sound and start < nodes:
        sound = start < stop <= nodes
        for node in range(u64(start), u64(stop if sound else start)):
            sound &= trie.first_child[node] <= trie.first_child[node + u64(1)]
            sound &= (trie.word[node] >= 0) & (trie.word[node] < words)
            sound &= (trie.suffix[node] >= 0) & (trie.suffix[node] < start)
            sound &= (abs(trie.logprob[node]) < np.inf) & (abs(trie.backoff[node]) < np.inf)
        if sound:
            start, stop = stop, trie.first_child[stop]
    return sound


def order_bounds(trie: Trie) -> list[int]:
    """The n-grams of order n are the nodes bounds[n - 1]:bounds[n]."""
    bounds = [1]
    while bounds[-1] < len(trie.word):
        bounds.append(int(trie.first_child[bounds[-1]]))
    return bounds


def sweep(work: Callable[..., None], trie: Trie, *args: Any) -> None:
    """Call `work(trie, first, last, *args)` for all contexts, the nodes first:last at a time, on every core.

    The orders take turns, from the empty context up, so `work` may use what it found for shorter contexts.
    """
    for start, stop in pairwise([0, *order_bounds(trie)]):
        first_child = trie.first_child[start:stop]
        shares = np.arange(first_child[0], first_child[-1], _TASK, dtype=np.int32)[1:]
        cuts = [start, *(start + first_child.searchsorted(shares)).tolist(), stop]
        list(ordered_map(lambda span: work(trie, *span, *args), pairwise(cuts)))


def parents(trie: Trie) -> np.ndarray:
    """The parent of each node, (nodes,) int32."""
    parent = np.zeros(len(trie.word), np.int32)  # the root stands in for its own
    _fill_parents(trie, parent)
    return parent


@kernel
def _fill_parents(trie: Trie, parent: np.ndarray) -> None:
    for context in range(len(parent)):
        start, stop = children(trie, context)
        for node in range(start, stop):
            parent[u64(node)] = context
