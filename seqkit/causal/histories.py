"""How often each symbol follows each history. Only what was seen is stored, whatever the alphabet and the length."""

from typing import NamedTuple

import numpy as np

from seqkit.causal.machine import find_history
from seqkit.causal.options import MAX_HISTORIES
from seqkit.errors import InputError
from seqkit.native import kernel
from seqkit.native.casts import signed, unsigned

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_KEY, _COUNT, _AT = range(3)
_FULL = -1


class Level(NamedTuple):
    """The histories of one length in lexicographic order, and as arcs the symbols that followed each."""

    length: int
    parent: np.ndarray  # (histories,) in the level before: the history without its oldest symbol
    oldest: np.ndarray  # (histories,)
    total: np.ndarray  # (histories,) the sum of its arcs' counts
    first: np.ndarray  # (histories + 1,) the arcs of h are first[h]:first[h + 1], in order of symbol
    symbol: np.ndarray  # (arcs,) int32
    counts: np.ndarray  # (arcs,)
    at: np.ndarray  # (arcs,) one place in the data where the symbol follows the history

    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.total)), np.diff(self.first))

    def rows(self, ids: np.ndarray) -> np.ndarray:
        """The histories spelled out, (histories, length), oldest symbol first."""
        return np.lib.stride_tricks.sliding_window_view(ids, self.length)[self.at[self.first[:-1]] - self.length]

    def counts_of(self, history: np.ndarray, symbol: np.ndarray) -> np.ndarray:
        """n(history, symbol), which is 0 for the history -1."""
        keys, wanted = self.sources() << 32 | self.symbol, history << 32 | symbol
        arc = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[arc] == wanted, self.counts[arc], 0)


def count_histories(ids: np.ndarray, bounds: np.ndarray, symbols: int, max_length: int) -> list[Level]:
    """The levels 0 to `max_length`. In each sequence the first `max_length` symbols serve only as history."""
    at, count = _windows(ids, bounds, symbols, max_length)
    digit = np.min_scalar_type(symbols)  # numpy sorts short integers by radix
    order = np.argsort(ids[at].astype(digit), kind="stable")
    at, count, history = at[order], count[order], np.zeros(len(at), np.int32)
    symbol, oldest = ids[at], np.zeros(len(at), digit)
    levels: list[Level] = []
    for length in range(max_length + 1):
        if length:  # a stable sort by one older symbol keeps the windows in order of history, and then of symbol
            oldest = ids[at - length].astype(digit)
            order = np.argsort(oldest, kind="stable")
            at, count, symbol, history, oldest = (array[order] for array in (at, count, symbol, history, oldest))
        new = _changes(oldest) | _changes(history)
        starts, arcs = np.flatnonzero(new), np.flatnonzero(new | _changes(symbol))
        first = np.append(np.flatnonzero(new[arcs]), len(arcs))
        total, counts = np.add.reduceat(count, starts), np.add.reduceat(count, arcs)
        levels.append(Level(length, history[starts], oldest[starts], total, first, symbol[arcs], counts, at[arcs]))
        history = np.cumsum(new, dtype=np.int32) - 1
        if sum(len(level.total) for level in levels) + (max_length - length) * len(starts) > MAX_HISTORIES:
            raise InputError(f"there would be over {MAX_HISTORIES:,} histories; choose a smaller --max-length")
    return levels


def locate(rows: np.ndarray, ids: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which of a level's `rows` comes just before each of the places `ends`, or -1."""
    found = np.empty(len(ends), np.int64)
    _locate(rows, ids, ends, found)
    return found


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])


def _windows(ids: np.ndarray, bounds: np.ndarray, symbols: int, max_length: int) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct run of `max_length` + 1 symbols, where one ends and how many there are."""
    base = symbols | 1  # odd, so that no symbol is shifted out of a key that overflows
    exact = base ** (max_length + 1) <= 2**64
    leading = (base**max_length + 2**63) % 2**64 - 2**63
    bits = 13
    while _count(ids, bounds, max_length, base, leading, exact, bits, table := np.zeros((1 << bits, 3), int)) == _FULL:
        bits = min(bits + 3, len(ids).bit_length() + 1)
    table = table[table[:, _COUNT] > 0]
    return table[:, _AT].copy(), table[:, _COUNT].copy()


@kernel
def slot_of(key: int, bits: int) -> int:
    """Where to start looking for a key in a hash table of 2**bits slots."""
    return signed((unsigned(key) * _GOLDEN) >> unsigned(64 - bits))


@kernel
def _same_window(ids: np.ndarray, one: int, other: int, max_length: int) -> bool:
    back = 0
    while back <= max_length and ids[one - back] == ids[other - back]:
        back += 1
    return back > max_length


@kernel
def _count(
    ids: np.ndarray,
    bounds: np.ndarray,
    max_length: int,
    base: int,
    leading: int,
    exact: bool,
    bits: int,
    table: np.ndarray,
) -> int:
    """Fill a hash table whose keys are the windows as numbers in `base`. Unless `exact`, two may share a key."""
    room = len(table) // 2
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        key = unsigned(0)
        for t in range(start, min(start + max_length, end)):
            key = key * unsigned(base) + unsigned(ids[t])
        for t in range(start + max_length, end):
            key = key * unsigned(base) + unsigned(ids[unsigned(t)])
            slot = unsigned(slot_of(signed(key), bits))
            while table[slot, _COUNT] and not (
                table[slot, _KEY] == signed(key) and (exact or _same_window(ids, table[slot, _AT], t, max_length))
            ):
                slot = (slot + unsigned(1)) & unsigned(len(table) - 1)
            if not table[slot, _COUNT]:
                if not room:
                    return _FULL
                table[slot, _KEY], table[slot, _AT], room = signed(key), t, room - 1
            table[slot, _COUNT] += 1
            key -= unsigned(leading) * unsigned(ids[unsigned(t - max_length)])
    return 0


@kernel
def _locate(rows: np.ndarray, ids: np.ndarray, ends: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(ends)):
        found[i] = find_history(rows, ids, ends[i])
