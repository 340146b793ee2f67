"""Hash tables from what a pattern reads in the grid to a range of numbers.

A large model's tables are far larger than the processor's cache, so the cost of a look-up is the wait for memory.
`look_up` therefore asks for all its buckets first, and reads them afterwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.templates import COLUMNS, SLOTS
from seqkit.native import kernel, lanes
from seqkit.native.casts import Record, signed, unsigned
from seqkit.native.threads import ordered_map

_BUCKET = np.dtype([("key", np.uint64), ("start", np.uint32), ("stop", np.uint32)])  # free while stop is 0
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 16  # keys


class Index(NamedTuple):
    offsets: np.ndarray  # (patterns, SLOTS) int64: the cells that each pattern reads, from `offsets_of`
    first_bucket: np.ndarray  # (patterns + 1,) int64: each pattern has a table of its own, at most half full
    buckets: np.ndarray


def build_index(offsets: Sequence[Sequence[int]], keys: Sequence[np.ndarray], bounds: Sequence[np.ndarray]) -> Index:
    """For each pattern p, map its distinct `keys[p][i]` to the range from `bounds[p][i]` to `bounds[p][i + 1]`."""
    first_bucket = np.cumsum([0, *(2 * len(own) + 1 for own in keys)])
    index = Index(np.array(offsets, np.int64).reshape(-1, SLOTS), first_bucket, np.zeros(first_bucket[-1], _BUCKET))

    def fill(pattern: int) -> None:
        own = keys[pattern].view()
        own.flags.writeable = False  # like a mapped file's, so that one compilation serves both
        _insert(index, pattern, own, bounds[pattern])

    list(ordered_map(fill, range(len(keys))))
    return index


def room_for(index: Index, rows: int) -> np.ndarray:
    """The array that `look_up` needs for that many rows."""
    return np.empty((rows * len(index.offsets), 2), np.uint64)


@kernel
def look_up(index: Index, cells: np.ndarray, start: int, stop: int, found: np.ndarray) -> int:
    """Lay every pattern over the rows from `start` to `stop` of the grid.

    Fills `found` with the ranges, row by row, and returns their number. A key that is absent gets (0, 0).
    """
    count = unsigned(0)
    for row in range(start, stop):
        for pattern in range(len(index.offsets)):
            key = unsigned(0)
            for slot in range(SLOTS):
                key |= unsigned(cells[unsigned(row * COLUMNS + index.offsets[pattern, slot])]) << unsigned(16 * slot)
            home = _home(index, pattern, key)
            lanes.prefetch(index.buckets, home)
            found[count, 0], found[count, 1] = key, home
            count += unsigned(1)
    count = unsigned(0)
    for _ in range(start, stop):
        for pattern in range(len(index.offsets)):
            bucket = _probe(index, pattern, found[count, 0], signed(found[count, 1]))
            found[count, 0], found[count, 1] = bucket.start, bucket.stop
            count += unsigned(1)
    return signed(count)


@kernel
def _home(index: Index, pattern: int, key: np.uint64) -> int:
    mixed = key * _GOLDEN
    mixed = ((mixed ^ (mixed >> unsigned(32))) * _GOLDEN) >> unsigned(32)
    first = index.first_bucket[pattern]
    return first + signed((mixed * unsigned(index.first_bucket[pattern + 1] - first)) >> unsigned(32))


@kernel
def _probe(index: Index, pattern: int, key: np.uint64, place: int) -> Record:
    """The bucket that holds `key`, or else the free one where it belongs."""
    while (index.buckets[unsigned(place)].key != key) & (index.buckets[unsigned(place)].stop != 0):
        place += 1
        if place == index.first_bucket[pattern + 1]:
            place = index.first_bucket[pattern]
    return index.buckets[unsigned(place)]


@kernel
def _insert(index: Index, pattern: int, keys: np.ndarray, bounds: np.ndarray) -> None:
    for i in range(len(keys)):
        lanes.prefetch(index.buckets, _home(index, pattern, keys[min(i + _AHEAD, len(keys) - 1)]))
        bucket = _probe(index, pattern, keys[i], _home(index, pattern, keys[i]))
        bucket.key, bucket.start, bucket.stop = keys[i], bounds[i], bounds[i + 1]
