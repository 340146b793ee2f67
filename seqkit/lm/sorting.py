"""Stable counting sorts of int32 rows by the word ids in their columns."""

import numpy as np

from seqkit.io.vocabulary import u64
from seqkit.native import kernel


@kernel
def tally(rows: np.ndarray, column: int, bin_of: np.ndarray, sizes: np.ndarray) -> None:
    """Add to `sizes` the rows of each bin. A row's bin is `bin_of` its word in `column`."""
    for row in range(len(rows)):
        sizes[u64(bin_of[u64(rows[row, u64(column)])])] += 1


@kernel
def scatter(rows: np.ndarray, column: int, bin_of: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Copy each row to the next of its bin's `places` in `out`."""
    for row in range(len(rows)):
        bin_ = u64(bin_of[u64(rows[row, u64(column)])])
        place = u64(places[bin_])
        places[bin_] += 1
        for i in range(rows.shape[1]):
            out[place, i] = rows[row, i]


def sort_into_bins(rows: np.ndarray, column: int, bin_of: np.ndarray, bins: int, out: np.ndarray) -> np.ndarray:
    """Sort `rows` into `out` by bin. Returns where each bin ends."""
    places = np.zeros(bins + 1, np.int64)
    tally(rows, column, bin_of, places[1:])
    np.cumsum(places, out=places)
    scatter(rows, column, bin_of, places, out)
    return places[:-1]


def sort_ngrams(rows: np.ndarray, order: int, words: int) -> np.ndarray:
    """`rows` sorted by their first `order` columns, which hold ids below `words`. The argument is overwritten."""
    spare, itself = np.empty_like(rows), np.arange(words, dtype=np.int32)
    for column in reversed(range(order)):
        sort_into_bins(rows, column, itself, words, spare)
        rows, spare = spare, rows
    return rows


@kernel
def compare(a: np.ndarray, i: int, b: np.ndarray, j: int, start: int, stop: int) -> int:
    """Negative, zero or positive as `a[i, start:stop]` sorts before, with or after `b[j, start:stop]`."""
    for column in range(start, stop):
        difference = a[u64(i), u64(column)] - b[u64(j), u64(column)]
        if difference:
            return difference
    return 0
