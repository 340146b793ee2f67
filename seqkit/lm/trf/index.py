"""Hash tables from what a pattern reads in the grid to a range of numbers.

A large model's tables are far larger than the processor's cache, so the cost of a look-up is the wait for memory.
Look-ups therefore come in batches, which send for all their buckets first and read them afterwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.templates import COLUMNS, SLOTS
from seqkit.native import kernel, lanes
from seqkit.native.casts import Record, signed, unsigned
from seqkit.native.threads import ordered_map

ABSENT = -1

_BUCKET = np.dtype([("key", np.uint64), ("start", np.uint32), ("stop", np.uint32)])  # free while stop is 0
_GOLDEN = unsigned(0x9E3779B97F4A7C15)
_LINE = 4  # buckets in a cache line. A search begins at the start of one
_AHEAD = 16  # keys
_BATCH = 256  # rows


class Index(NamedTuple):
    offsets: np.ndarray  # (patterns, SLOTS) int64: the cells that each pattern reads, from `offsets_of`
    first_bucket: np.ndarray  # (patterns + 1,) int64: each pattern has a table of its own, at most half full
    buckets: np.ndarray


def build_index(offsets: Sequence[Sequence[int]], keys: Sequence[np.ndarray], bounds: Sequence[np.ndarray]) -> Index:
    """For each pattern p, map its distinct `keys[p][i]` to the range from `bounds[p][i]` to `bounds[p][i + 1]`."""
    first_bucket = np.cumsum([0, *(_LINE * (2 * len(own) // _LINE + 1) for own in keys)])
    buckets = lanes.zeros(first_bucket[-1] * _BUCKET.itemsize // 4).view(_BUCKET)
    index = Index(np.array(offsets, np.int64).reshape(-1, SLOTS), first_bucket, buckets)

    def fill(pattern: int) -> None:
        own = keys[pattern].view()
        own.flags.writeable = False  # like a mapped file's, so that one compilation serves both
        _insert(index, pattern, own, bounds[pattern])

    list(ordered_map(fill, range(len(keys))))
    return index


def starts_in_rows(index: Index, cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Lay every pattern over these rows of the grid. Returns where the ranges start, (patterns, rows), or `ABSENT`."""
    starts = np.empty((len(index.offsets), len(rows)), np.int32)
    _starts_in_rows(index, cells, rows, np.empty((_BATCH, 2), np.uint64), starts)
    return starts


@kernel
def look_up(index: Index, cells: np.ndarray, row: int, found: np.ndarray) -> int:
    """Fill `found` (uint64) with each pattern's range in one row, or (0, 0) for none. Returns their number."""
    for pattern in range(len(index.offsets)):
        found[pattern, 0], found[pattern, 1] = _send_for(index, pattern, cells, row)
    for pattern in range(len(index.offsets)):
        bucket = _probe(index, pattern, found[pattern, 0], found[pattern, 1])
        found[pattern, 0], found[pattern, 1] = bucket.start, bucket.stop
    return len(index.offsets)


@kernel
def _starts_in_rows(index: Index, cells: np.ndarray, rows: np.ndarray, asked: np.ndarray, starts: np.ndarray) -> None:
    for pattern in range(len(index.offsets)):  # one table at a time, so that its common keys stay in the cache
        for first in range(0, len(rows), _BATCH):
            count = min(_BATCH, len(rows) - first)
            for i in range(count):
                asked[i, 0], asked[i, 1] = _send_for(index, pattern, cells, rows[first + i])
            for i in range(count):
                bucket = _probe(index, pattern, asked[i, 0], asked[i, 1])
                starts[pattern, first + i] = signed(bucket.start) - (bucket.stop == 0)


@kernel
def _send_for(index: Index, pattern: int, cells: np.ndarray, row: int) -> tuple[int, int]:
    """The key that a pattern reads in a row, and its home, which is brought into the cache."""
    key = unsigned(0)
    for slot in range(SLOTS):
        key |= unsigned(cells[unsigned(row * COLUMNS + index.offsets[pattern, slot])]) << unsigned(16 * slot)
    home = _home(index, pattern, key)
    lanes.prefetch(index.buckets, home)
    lanes.prefetch(index.buckets, home + _LINE)
    return key, unsigned(home)


@kernel
def _home(index: Index, pattern: int, key: int) -> int:
    mixed = key * _GOLDEN
    mixed = ((mixed ^ (mixed >> unsigned(32))) * _GOLDEN) >> unsigned(32)
    first = index.first_bucket[pattern]
    return first + (signed((mixed * unsigned(index.first_bucket[pattern + 1] - first)) >> unsigned(32)) & -_LINE)


@kernel
def _probe(index: Index, pattern: int, key: int, home: int) -> Record:
    """The bucket that holds `key`, or else the free one where it belongs."""
    place, taken = signed(home), True
    while taken:
        if place == index.first_bucket[pattern + 1]:
            place = index.first_bucket[pattern]
        line = place
        for i in range(_LINE):  # with no branch, as its outcome could not be predicted
            bucket = index.buckets[unsigned(line + i)]
            taken &= (bucket.key != key) & (bucket.stop != 0)
            place += taken
    return index.buckets[unsigned(place)]


@kernel
def _insert(index: Index, pattern: int, keys: np.ndarray, bounds: np.ndarray) -> None:
    for i in range(len(keys)):
        lanes.prefetch(index.buckets, _home(index, pattern, keys[min(i + _AHEAD, len(keys) - 1)]))
        bucket = _probe(index, pattern, keys[i], _home(index, pattern, keys[i]))
        bucket.key, bucket.start, bucket.stop = keys[i], bounds[i], bounds[i + 1]
