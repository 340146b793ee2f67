"""A back-off n-gram model as flat arrays, and the kernels that walk it."""

from typing import NamedTuple

import numpy as np

from seqkit.io.vocabulary import u64
from seqkit.native import kernel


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
def link(trie: Trie) -> None:
    """Fill in `suffix`, and give each n-gram whose `logprob` is NaN its backed-off one."""
    for parent in range(1, len(trie.word)):
        start, stop = children(trie, parent)
        for node in range(start, stop):
            lower, trie.suffix[u64(node)] = longest_match(trie, trie.suffix[parent], trie.word[u64(node)])
            if np.isnan(trie.logprob[u64(node)]):
                trie.logprob[node] = trie.backoff[parent] + lower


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


def parents(trie: Trie) -> np.ndarray:
    """The parent of each node, (nodes,) int32."""
    children = np.diff(trie.first_child)
    children[0] += 1  # the root stands in for its own parent
    return np.repeat(np.arange(len(children), dtype=np.int32), children)
