"""Counting n-grams of every order in one radix sort.

Each token's row is the window of `order` words that ends in it. Stable sorts by the last column, the one before it,
and so on, leave the rows sorted by their last word, their last two, ...: each pass lists one order's n-grams.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from seqkit.io.vocabulary import u64
from seqkit.lm.scratch import Partition, Queue, Scratch, Sorter
from seqkit.lm.sorting import compare
from seqkit.lm.training_text import BOS_ID, EOS_ID
from seqkit.native import kernel


class Counts(NamedTuple):
    """The n-grams of one order."""

    ngrams: Queue  # sorted rows of ids, raw count and adjusted count; no context is split between blocks
    lefts: Queue  # for each n-gram in turn, the different words that were seen before it
    histogram: np.ndarray  # (6,) how many have an adjusted count of 0, 1, ..., 5 or more
    kept: int  # how many have a raw count above the threshold


def count_ngrams(
    tokens: Iterable[np.ndarray], thresholds: list[int], partition: Partition, scratch: Scratch
) -> list[Counts]:
    """Count orders 1 to `len(thresholds)`. `tokens` are word ids, with </s> after each sentence and no <s>."""
    top = len(thresholds)
    sorter = Sorter(scratch, partition, top - 1)
    for rows in _windows(tokens, top, partition.block):
        sorter.put(rows)
    counts = []
    for order, threshold in enumerate(thresholds, 1):
        blocks: Iterable[np.ndarray] = sorter
        if order < top:
            sorter = Sorter(scratch, partition, top - order - 1)
            blocks = _passing_on(blocks, top - order, sorter)
        counts.append(_count_order(blocks, order, threshold, len(partition.rank), scratch))
    return counts


def _windows(tokens: Iterable[np.ndarray], width: int, block: int) -> Iterator[np.ndarray]:
    history = np.full(width, BOS_ID, np.int32)
    rows, filled = np.empty((block, width), np.int32), 0
    for piece in tokens:
        while len(piece):
            taken, piece = piece[: block - filled], piece[block - filled :]
            _slide(taken, history, rows[filled:])
            filled = (filled + len(taken)) % block
            if not filled:
                yield rows
    yield rows[:filled]


def _passing_on(blocks: Iterable[np.ndarray], column: int, sorter: Sorter) -> Iterator[np.ndarray]:
    """`blocks`, sorted by `column`. On the way `sorter` gets the rows that can grow to the left: those not at <s>."""
    for rows in blocks:
        sorter.put(rows[: bisect_left(rows[:, column], BOS_ID)])
        sorter.put(rows[bisect_left(rows[:, column], BOS_ID + 1) :])
        yield rows


def _count_order(blocks: Iterable[np.ndarray], order: int, threshold: int, words: int, scratch: Scratch) -> Counts:
    ngrams, lefts, histogram, kept = Queue(scratch), Queue(scratch), np.zeros(6, np.int64), 0
    last_seen, serial = np.full(words, -1, np.int32), 0
    unfinished = np.empty((0, order + 2), np.int32)  # the last context may go on in the next block
    for rows in blocks:
        found, before = np.empty((len(unfinished) + len(rows), order + 2), np.int32), np.empty(len(rows), np.int32)
        found[: len(unfinished)] = unfinished
        sizes = np.array([len(unfinished), 0])
        finished = int(_count(rows, serial, last_seen, found, before, sizes))
        kept += int(_survey(found[:finished], threshold, histogram))
        ngrams.put(found[:finished])
        lefts.put(before[: sizes[1]])
        unfinished, serial = found[finished : sizes[0]].copy(), serial + finished
    kept += int(_survey(unfinished, threshold, histogram))
    ngrams.put(unfinished)
    return Counts(ngrams, lefts, histogram, kept)


@kernel
def _slide(tokens: np.ndarray, history: np.ndarray, rows: np.ndarray) -> None:
    """Write the window that ends in each token. <s> fills those at the start of a sentence."""
    last = len(history) - 1
    for row in range(len(tokens)):
        for i in range(last):
            rows[row, i] = history[i]
        rows[row, last] = tokens[row]
        for i in range(last):
            history[i] = BOS_ID if tokens[row] == EOS_ID else rows[row, i + 1]


@kernel
def _count(
    rows: np.ndarray, serial: int, last_seen: np.ndarray, found: np.ndarray, lefts: np.ndarray, sizes: np.ndarray
) -> int:
    """Add the n-grams in the last columns of `rows` to `found`, and their new left neighbours to `lefts`.

    `sizes` holds the lengths of these two. `found[0]` is n-gram number `serial`, and `last_seen` has the number of the
    latest n-gram that each word stood before. Returns where the last context begins in `found`.
    """
    order = found.shape[1] - 2
    first, last, neighbours = rows.shape[1] - order, sizes[0] - 1, 0
    raw, adjusted = u64(order), u64(order + 1)
    for row in range(len(rows)):
        differs = np.int32(last < 0)
        for i in range(order):  # written as the next n-gram, which it becomes if it differs: this spares a branch
            word = rows[row, u64(first + i)]
            differs |= word ^ found[u64(max(last, 0)), i]
            found[u64(last + 1), i] = word
        found[u64(last + 1), raw] = found[u64(last + 1), adjusted] = 0
        last += differs != 0
        found[u64(last), raw] += 1
        if first == 0 or rows[row, u64(first)] == BOS_ID:
            found[u64(last), adjusted] += 1
        else:
            left = rows[row, u64(first - 1)]
            is_new = last_seen[u64(left)] != serial + last
            last_seen[u64(left)], lefts[u64(neighbours)] = serial + last, left
            found[u64(last), adjusted] += is_new
            neighbours += is_new
    sizes[0], sizes[1] = last + 1, neighbours
    while last > 0 and compare(found, last - 1, found, last, 0, order - 1) == 0:
        last -= 1
    return last


@kernel
def _survey(ngrams: np.ndarray, threshold: int, histogram: np.ndarray) -> int:
    """Add to the `histogram` of adjusted counts. Returns the number of raw counts above `threshold`."""
    kept = 0
    for row in range(len(ngrams)):
        kept += ngrams[row, -2] > threshold
        histogram[u64(min(ngrams[row, -1], len(histogram) - 1))] += 1
    return kept
