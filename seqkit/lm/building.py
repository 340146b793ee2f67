"""From matrices of n-grams, laid out as in `seqkit.io.arpa`, to a trie and back."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqkit.io.arpa import weights
from seqkit.lm.sorting import compare, sort_ngrams
from seqkit.lm.trie import Trie, link, order_bounds, parents, sweep
from seqkit.native import kernel

_BLOCK = 1 << 18  # rows


def sort_distinct(rows: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort n-grams, overwriting `rows`. Returns the likeliest copy of each, and the copies that were left out."""
    order = rows.shape[1] - 2
    if _ascends(rows, order):
        return rows, rows[:0]
    rows = sort_ngrams(rows, order, words)
    if _ascends(rows, order):
        return rows, rows[:0]
    best = np.zeros(len(rows), bool)
    _mark_likeliest(rows, rows.view(np.float32), best)
    return rows.compress(best, axis=0), rows.compress(~best, axis=0)


def build_trie(ngrams: list[np.ndarray]) -> Trie:
    """Join sorted, distinct n-grams of orders 1, 2, ..., emptying the list. Every word must have its unigram."""
    words = len(ngrams[0])
    fans = [np.zeros(len(ngrams[-1]), np.int32)]  # for each order, the number of children of each n-gram
    for order in range(len(ngrams) - 1, 0, -1):
        longer = ngrams[order]
        orphans = np.zeros(len(longer), bool)
        while _count_children(ngrams[order - 1], longer, fan := np.zeros(len(ngrams[order - 1]), np.int32), orphans):
            prefixes = longer[orphans, :-1].copy()
            weights(prefixes)[:] = np.nan, 0
            ngrams[order - 1] = sort_distinct(np.concatenate([ngrams[order - 1], prefixes]), words)[0]
        fans.insert(0, fan)
    first_child = np.concatenate([np.array([1, words], np.int32), *fans])
    np.cumsum(first_child, out=first_child)
    nodes = len(first_child) - 1
    trie = Trie(first_child, *(np.zeros(nodes, kind) for kind in (np.int32, np.float32, np.float32, np.int32)))
    start = 1
    while ngrams:
        rows = ngrams.pop(0)
        span = slice(start, start := start + len(rows))
        trie.word[span], trie.logprob[span] = rows[:, -3], weights(rows)[:, 0]
        if ngrams:
            trie.backoff[span] = weights(rows)[:, 1]
    sweep(link, trie)
    return trie


def list_ngrams(trie: Trie) -> Iterator[np.ndarray]:
    """All n-grams in blocks, sorted, the lowest order first."""
    parent = parents(trie)
    for order, (first, last) in enumerate(pairwise(order_bounds(trie)), 1):
        for start in range(first, last, _BLOCK):
            rows = np.empty((min(_BLOCK, last - start), order + 2), np.int32)
            _list_rows(trie, parent, start, rows, rows.view(np.float32))
            yield rows


@kernel
def _list_rows(trie: Trie, parent: np.ndarray, start: int, rows: np.ndarray, floats: np.ndarray) -> None:
    """Fill `rows`, of which `floats` is a view, with the n-grams of the nodes from `start`."""
    order = rows.shape[1] - 2
    for row in range(len(rows)):
        node = start + row
        floats[row, order], floats[row, order + 1] = trie.logprob[node], trie.backoff[node]
        for column in range(order - 1, -1, -1):
            rows[row, column], node = trie.word[node], parent[node]


@kernel
def _ascends(rows: np.ndarray, order: int) -> bool:
    row = 1
    while row < len(rows) and compare(rows, row - 1, rows, row, 0, order) < 0:
        row += 1
    return row >= len(rows)


@kernel
def _mark_likeliest(rows: np.ndarray, floats: np.ndarray, best: np.ndarray) -> None:
    order, leader = rows.shape[1] - 2, 0
    for row in range(1, len(rows)):
        if compare(rows, leader, rows, row, 0, order):
            best[leader], leader = True, row
        elif floats[row, order] > floats[leader, order]:
            leader = row
    best[leader] = True


@kernel
def _count_children(shorter: np.ndarray, longer: np.ndarray, fan: np.ndarray, orphans: np.ndarray) -> int:
    """Merge two neighbouring orders. Marks the longer n-grams whose prefix is not listed, and returns their number."""
    order, parent, missing = shorter.shape[1] - 2, 0, 0
    for row in range(len(longer)):
        while parent < len(shorter) and compare(shorter, parent, longer, row, 0, order) < 0:
            parent += 1
        if parent < len(shorter) and compare(shorter, parent, longer, row, 0, order) == 0:
            fan[parent] += 1
        else:
            orphans[row] = True
            missing += 1
    return missing
