"""Language-model look-ahead: the best probability that any word under a branch of the lexical tree can have.

It is sparse (Nolden, Ney and Schlüter 2011). A history that lists no word under a branch backs off there and then. That
changes no score, and lets hypotheses with different histories merge long before their words end.
"""

from typing import NamedTuple

import numpy as np

from seqkit.lm.ngram import Trie, children
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.native.casts import float32, unsigned
from seqkit.search.lexical_tree import LexicalTree


class Successors(NamedTuple):
    """The words that each history lists, by the ranks of their pronunciations. Probabilities are log10."""

    first: np.ndarray  # (histories + 1,) int64
    rank: np.ndarray  # int32, ascending within a history
    logprob: np.ndarray  # float32
    unigram: np.ndarray  # (branches,) float32 look-ahead of the empty history


def list_successors(trie: Trie, tree: LexicalTree, word: np.ndarray) -> Successors:
    """`word`, (ranks,), is the LM's word for each pronunciation."""
    words = int(trie.first_child[1]) - 1
    first_use = np.zeros(words + 1, np.int64)
    first = np.zeros(int(np.searchsorted(trie.first_child, trie.first_child[-1])) + 1, np.int64)
    _count(trie, np.bincount(word, minlength=words), first_use, first)
    found = Successors(first, np.empty(first[-1], np.int32), np.empty(first[-1], np.float32), np.empty(0, np.float32))
    found = found._replace(unigram=np.empty(len(tree.low), np.float32))
    _fill(trie, tree, word, first_use, found)
    return found


@kernel
def _count(trie: Trie, prons: np.ndarray, first_use: np.ndarray, first: np.ndarray) -> None:
    for history in range(len(first) - 1):
        first[history + 1] = first[history]
        start, stop = children(trie, history)
        for node in range(start, stop):
            first[history + 1] += prons[trie.word[node]]
            first_use[trie.word[node] + 1] += 1
    for word in range(len(prons)):
        first_use[word + 1] += first_use[word]


@kernel
def _fill(trie: Trie, tree: LexicalTree, word: np.ndarray, first_use: np.ndarray, found: Successors) -> None:
    """Two counting sorts: the n-grams by their last word, and then back to their histories in order of rank."""
    use_history, use_logprob = np.empty(first_use[-1], np.int32), np.empty(first_use[-1], np.float32)
    cursor = first_use.copy()
    for history in range(len(found.first) - 1):
        start, stop = children(trie, history)
        for node in range(start, stop):
            use = cursor[trie.word[node]]
            use_history[use], use_logprob[use] = history, trie.logprob[node]
            cursor[trie.word[node]] += 1
    cursor = found.first.copy()
    for rank in range(len(word)):
        for use in range(first_use[word[rank]], first_use[word[rank] + 1]):
            at = cursor[use_history[use]]
            found.rank[at], found.logprob[at] = rank, use_logprob[use]
            cursor[use_history[use]] += 1
    for branch in range(len(tree.low)):
        found.unigram[branch] = _best(found.logprob, tree.low[branch], tree.high[branch])


@kernel
def _best(values: np.ndarray, start: int, stop: int) -> float:
    best = float32(-np.inf)
    for i in range(unsigned(start), unsigned(stop)):
        best = max(best, values[i])
    return best


@kernel
def _search(values: np.ndarray, start: int, stop: int, wanted: int) -> int:
    """The first place in start:stop with a value of `wanted` or more, found without a branch to mispredict."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half * (values[unsigned(start + half - 1)] < wanted)
        length -= half
    return start + (length == 1 and values[unsigned(start)] < wanted)


@kernel
def look_ahead(trie: Trie, tree: LexicalTree, found: Successors, history: int, branch: int) -> tuple[int, float, float]:
    """The history to go on with at `branch`, the back-off paid to get there, and its look-ahead. In natural logs."""
    kept, paid, best, below = -1, 0.0, -np.inf, 0.0
    while history != 0:
        if history < len(found.first) - 1:
            stop = found.first[history + 1]
            start = _search(found.rank, found.first[history], stop, tree.low[branch])
            if start < stop and found.rank[start] < tree.high[branch]:
                if kept < 0:
                    kept, paid, below = history, below, 0.0
                stop = _search(found.rank, start + 1, stop, tree.high[branch])
                best = max(best, below + _best(found.logprob, start, stop))
        below += trie.backoff[history]
        history = trie.suffix[history]
    if kept < 0:
        kept, paid, below = 0, below, 0.0
    return kept, LN10 * paid, LN10 * max(best, below + found.unigram[branch])
