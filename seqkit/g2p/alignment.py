"""Shares out each word's phones among its letters, by EM over all ways to do so (Jiampojamarn and others, 2007).

A graphone is one letter and the phones that it stands for, perhaps none. Every way to align a word then has as many
graphones as the word has letters, so the likelihood has no bias towards long ones.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import unsigned
from seqkit.native.threads import ordered_map

ITERATIONS = 10
UNEVEN = 0.1  # the weight of a graphone, for each phone more or fewer than one

_BLOCK = 2048  # words
_FLOOR = 1e-30


class Spellings(NamedTuple):
    """Entries as flat arrays. Entry e has the letters first_letter[e]:first_letter[e + 1], and its phones likewise."""

    letters: np.ndarray  # int64 ids
    first_letter: np.ndarray  # (entries + 1,)
    phones: np.ndarray  # int64 ids
    first_phone: np.ndarray  # (entries + 1,)
    widths: np.ndarray  # (entries,) the most phones for one letter; enough for all the entry's phones


class Lattices(NamedTuple):
    """The alignments of some entries. A node counts the letters and phones so far. Arcs come in order of letters."""

    first_arc: np.ndarray  # (entries + 1,)
    source: np.ndarray  # (arcs,) uint16; each entry starts at node 0, and ends where its last arc does
    target: np.ndarray  # (arcs,) uint16
    graphone: np.ndarray  # (arcs,) uint32


def align(entries: Spellings) -> tuple[np.ndarray, list[tuple[int, tuple[int, ...]]]]:
    """The graphone of each letter in `entries`, and the letter and phones of each graphone, sorted by letter."""
    runs, starts, lengths = _number_runs(entries.phones, int(entries.widths.max()))
    spans = pairwise([*range(0, len(entries.widths), _BLOCK), len(entries.widths)])
    built = list(ordered_map(lambda span: _lattices(entries, runs, len(starts), *span), spans))
    keys = np.unique(np.concatenate([own for _, own in built]))
    for block, own in built:
        block.graphone[:] = np.searchsorted(keys, own)[block.graphone]
    blocks = [block for block, _ in built]
    letter, run = np.divmod(keys, len(starts))

    prior = UNEVEN ** np.abs(lengths[run] - 1.0)
    weights = prior
    for _ in range(ITERATIONS):
        counts = _expected_counts(blocks, weights) + _FLOOR
        weights = prior * counts / np.bincount(letter, counts)[letter]

    path = np.empty(len(entries.letters), np.int64)
    for index, block in enumerate(blocks):
        _best_paths(block, np.log(weights), entries.first_letter[index * _BLOCK :], path)
    used, path = np.unique(path, return_inverse=True)
    said = [tuple(entries.phones[starts[r] : starts[r] + lengths[r]].tolist()) for r in run[used]]
    return path, list(zip(letter[used].tolist(), said, strict=True))


def _number_runs(phones: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct runs of phones. Returns the numbers by (length, start), and each one's start and length."""
    runs = np.zeros((longest + 1, len(phones) + 1), np.int32)
    padded, base = np.pad(phones, (0, longest)), phones.max() + 1
    starts = [np.zeros(1, np.int64)]
    for length in range(1, longest + 1):
        keys = runs[length - 1] * base + padded[length - 1 : length + len(phones)]
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        runs[length] = sum(map(len, starts)) + numbers
        starts.append(first)
    return runs, np.concatenate(starts), np.repeat(np.arange(longest + 1), list(map(len, starts)))


def _lattices(entries: Spellings, runs: np.ndarray, base: int, start: int, stop: int) -> tuple[Lattices, np.ndarray]:
    """The lattices of entries start:stop, whose graphones index the keys (letter * base + run) that come with them."""
    letters, phones = (np.diff(first[start : stop + 1]) for first in (entries.first_letter, entries.first_phone))
    room = int((letters * (phones + 1) * (entries.widths[start:stop] + 1)).sum())
    source, target = np.empty((2, room), np.uint16)
    lattices = Lattices(np.zeros(stop - start + 1, np.int64), source, target, np.empty(0, np.uint32))
    keys = np.empty(room, np.int64)
    arcs = int(_list_arcs(entries, runs, base, start, lattices, keys))
    keys, graphone = np.unique(keys[:arcs], return_inverse=True)
    return Lattices(lattices.first_arc, source[:arcs].copy(), target[:arcs].copy(), graphone.astype(np.uint32)), keys


def _expected_counts(blocks: list[Lattices], weights: np.ndarray) -> np.ndarray:
    def count(block: Lattices) -> np.ndarray:
        _forward_backward(block, weights, counts := np.zeros(len(weights)))
        return counts

    return sum(ordered_map(count, blocks), np.zeros(len(weights)))


@kernel
def _list_arcs(entries: Spellings, runs: np.ndarray, base: int, start: int, out: Lattices, keys: np.ndarray) -> int:
    arc = 0
    for index in range(len(out.first_arc) - 1):
        entry = start + index
        first_letter, first_phone, width = (
            entries.first_letter[entry],
            entries.first_phone[entry],
            entries.widths[entry],
        )
        letters, phones = entries.first_letter[entry + 1] - first_letter, entries.first_phone[entry + 1] - first_phone
        for i in range(letters):
            needed = max(0, phones - (letters - 1 - i) * width)  # after this letter, if the rest are to finish the word
            for j in range(max(0, needed - width), min(phones, i * width) + 1):
                for end in range(max(j, needed), min(j + width, phones) + 1):
                    out.source[arc], out.target[arc] = i * (phones + 1) + j, (i + 1) * (phones + 1) + end
                    keys[arc] = entries.letters[first_letter + i] * base + runs[end - j, first_phone + j]
                    arc += 1
        out.first_arc[index + 1] = arc
    return arc


@kernel
def _forward_backward(lattices: Lattices, weights: np.ndarray, counts: np.ndarray) -> None:
    first_arc, source, target, graphone = lattices
    forward, backward = np.empty(1 << 16), np.empty(1 << 16)
    for entry in range(len(first_arc) - 1):
        start, stop = first_arc[entry], first_arc[entry + 1]
        last = target[stop - 1]
        for node in range(last + 1):
            forward[node] = backward[node] = 0.0
        forward[0] = 1.0
        for arc in range(unsigned(start), unsigned(stop)):
            forward[target[arc]] += forward[source[arc]] * weights[graphone[arc]]
        if forward[last] < 1e-250:  # too odd an entry to learn from, and its counts could overflow
            continue
        backward[last] = 1 / forward[last]
        for arc in range(stop - 1, start - 1, -1):
            onward = weights[graphone[arc]] * backward[target[arc]]
            backward[source[arc]] += onward
            counts[graphone[arc]] += forward[source[arc]] * onward


@kernel
def _best_paths(lattices: Lattices, logs: np.ndarray, first_letter: np.ndarray, path: np.ndarray) -> None:
    first_arc, source, target, graphone = lattices
    score, came_by = np.empty(1 << 16), np.empty(1 << 16, np.int64)
    for entry in range(len(first_arc) - 1):
        node = target[first_arc[entry + 1] - 1]
        for other in range(node + 1):
            score[other] = -np.inf
        score[0] = 0.0
        for arc in range(first_arc[entry], first_arc[entry + 1]):
            candidate = score[source[arc]] + logs[graphone[arc]]
            # The two ways to align a double letter tie. Rounding must not choose, or the n-grams would be split.
            if candidate > score[target[arc]] + 1e-9:
                score[target[arc]], came_by[target[arc]] = candidate, arc
        for letter in range(first_letter[entry + 1] - 1, first_letter[entry] - 1, -1):
            path[letter], node = graphone[came_by[node]], source[came_by[node]]
