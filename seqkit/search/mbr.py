"""Minimum Bayes risk decoding and word confidences (Xu, Povey, Mangu and Zhu, 2011)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.native import kernel
from seqkit.search.lattice import NO_WORD, Lattice, Weights, arc_scores, best_path, forward_backward, own_words

MAX_CELLS = 2**26  # nodes times positions, at 16 bytes each
PIECE_WORDS = 100
_MAX_ROUNDS = 100
_INSERTION = 1.00001  # a little dearer than a substitution, so that words fall into the gaps kept for them


class Hypothesis(NamedTuple):
    word: np.ndarray  # (words,)
    start: np.ndarray  # (words,) in frames
    end: np.ndarray
    confidence: np.ndarray  # (words,) the posterior of the word in its place


def decode_words(lattice: Lattice, weights: Weights, *, mbr: bool = True) -> Hypothesis:
    """The word string with the fewest expected errors, found from the best path; or, without `mbr`, that path's."""
    parts = [_decode_piece(piece, weights, mbr) for piece in _pieces(lattice, weights)]
    found = Hypothesis._make(map(np.concatenate, zip(*parts, strict=True)))
    # Mean times can overlap, so neighbours meet half way.
    meeting = (found.end[:-1] + found.start[1:]) / 2
    found.end[:-1], found.start[1:] = np.minimum(found.end[:-1], meeting), np.maximum(found.start[1:], meeting)
    times = np.maximum.accumulate(np.column_stack([found.start, found.end]).ravel())
    return found._replace(start=times[::2], end=times[1::2])


def _pieces(lattice: Lattice, weights: Weights) -> Iterator[Lattice]:
    """Work grows with nodes times words, so a long recording is cut at nodes that every path passes."""
    path = best_path(lattice, weights)
    if len(path) < 2 * PIECE_WORDS:
        yield lattice
        return
    furthest = np.maximum.accumulate(lattice.target)
    cuts = 1 + np.flatnonzero((furthest[:-1] == lattice.source[1:]) & (lattice.source[:-1] < lattice.source[1:]))
    stretch = np.searchsorted(path[lattice.word[path] != NO_WORD], cuts) // PIECE_WORDS
    for low, high in pairwise([0, *cuts[np.diff(stretch, prepend=0) > 0].tolist(), len(furthest)]):
        arcs, base = slice(low, high), lattice.source[low]
        time = lattice.time[base : furthest[high - 1] + 1]
        yield Lattice(time, lattice.source[arcs] - base, lattice.target[arcs] - base, *(c[arcs] for c in lattice[3:]))


def _decode_piece(lattice: Lattice, weights: Weights, mbr: bool) -> Hypothesis:
    lattice, ids = own_words(lattice)
    scores = arc_scores(lattice, weights)
    forward, _ = forward_backward(lattice, scores)
    arriving = forward[lattice.source] + scores
    share = np.exp(arriving - np.where(arriving > -np.inf, forward[lattice.target], 0))  # of its target's paths
    path = best_path(lattice, weights)
    path = path[lattice.word[path] != NO_WORD]
    words = lattice.word[path]
    for rounds_left in range(_MAX_ROUNDS, -1, -1):
        slots = np.full(2 * len(words) + 1, NO_WORD, np.int32)  # a gap on each side of each word
        slots[1::2] = words
        if max(len(lattice.time), len(ids)) * len(slots) > MAX_CELLS:
            raise UtteranceError("its lattice is too large for confidences; shrink it with `seqkit lattice prune`")
        mass, times = np.zeros((len(slots), len(ids) + 1)), np.zeros((len(slots), 2))  # NO_WORD is the last column
        _align(lattice, share, slots, mass, times)
        held = mass[np.arange(len(slots)), slots]
        better = mass.max(axis=1) > held + 1e-9
        if not (mbr and rounds_left and better.any()):
            break
        slots[better] = mass.argmax(axis=1)[better]
        words = slots[(slots != NO_WORD) & (slots != len(ids))]
    if mbr:
        start, end = times[1::2].T / np.maximum(held[1::2], 1e-300)
    else:
        start, end = lattice.time[np.stack([lattice.source[path], lattice.target[path]])].astype(np.float64)
    return Hypothesis(ids[words], start, end, np.minimum(held[1::2], 1))


@kernel
def _align(lattice: Lattice, share: np.ndarray, slots: np.ndarray, mass: np.ndarray, times: np.ndarray) -> None:
    """Add up the posterior of each word in each slot, and the start and end of the slot's own word, so weighted."""
    size = len(slots) + 1
    risk = np.zeros((len(lattice.time), size))  # expected edit distance of the paths to a node from the first q slots
    for q in range(1, size):
        risk[0, q] = risk[0, q - 1] + (slots[q - 1] != NO_WORD)
    row = np.empty(size)
    for arc in range(len(share)):
        _extend(risk[lattice.source[arc]], lattice.word[arc], slots, row, size)
        after = risk[lattice.target[arc]]
        for q in range(size):
            after[q] += share[arc] * row[q]

    flow = np.zeros((len(lattice.time), size))
    flow[-1, -1] = 1.0
    for arc in range(len(share) - 1, -1, -1):
        source, target, word = lattice.source[arc], lattice.target[arc], lattice.word[arc]
        top = size
        while top and flow[target, top - 1] == 0:
            top -= 1
        _extend(risk[source], word, slots, row, top)
        carried = 0.0
        for q in range(top - 1, -1, -1):
            carried += share[arc] * flow[target, q]
            if carried == 0:
                continue
            if q and row[q] >= risk[source, q - 1] + (word != slots[q - 1]) - 1e-12:
                flow[source, q - 1] += carried
                mass[q - 1, word] += carried
                if word == slots[q - 1]:
                    times[q - 1, 0] += carried * lattice.time[source]
                    times[q - 1, 1] += carried * lattice.time[target]
                carried = 0.0
            elif not q or row[q] >= risk[source, q] + _INSERTION * (word != NO_WORD) - 1e-12:
                flow[source, q] += carried
                carried = 0.0
            else:
                mass[q - 1, NO_WORD] += carried
    carried = 0.0
    for q in range(size - 1, 0, -1):
        carried += flow[0, q]
        mass[q - 1, NO_WORD] += carried


@kernel
def _extend(before: np.ndarray, word: int, slots: np.ndarray, row: np.ndarray, size: int) -> None:
    """One row of the edit-distance table, from the row before `word`."""
    insertion = _INSERTION * (word != NO_WORD)
    row[0] = cost = before[0] + insertion
    for q in range(1, size):
        taken = min(before[q - 1] + (word != slots[q - 1]), before[q] + insertion)
        row[q] = cost = min(taken, cost + (slots[q - 1] != NO_WORD))
