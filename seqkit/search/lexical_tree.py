"""The lexicon as a prefix tree of HMMs, with the tables that give word edges their cross-word context.

A phone's HMM depends on the next phone, so the tree holds each word up to its last phone but one. The last phone fans
out into one variant for each group of first phones that may follow, and the first phone has an HMM for each phone that
may come before. Pronunciations are ranked depth first, so those under any branch are a range of ranks.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import BEGIN, END, INSIDE, PAUSE, SECOND, SECOND_LAST, SILENCE, SINGLE, Triphones
from seqkit.ragged import offsets
from seqkit.search.units import Units


class LexicalTree(NamedTuple):
    """Branch p is the root of the words that begin with phone p, and has no HMM. All arrays but `hmms` are int32."""

    hmms: np.ndarray  # (hmms,) HMM records
    pause_hmm: int
    first_child: np.ndarray  # (branches + 1,)
    hmm: np.ndarray  # (branches,) for those below the first phone
    first_hmm: np.ndarray  # (left classes, children of roots)
    low: np.ndarray  # (branches,) the ranks low:high lie under a branch, and low:ending have only their last phone left
    ending: np.ndarray
    high: np.ndarray
    fan: np.ndarray  # (ranks,) that of the last phone. For a word of one phone, add the left class
    last_class: np.ndarray  # (ranks,) the left class that the word gives the next one. That of silence is 0
    first_variant: np.ndarray  # (fans + 1,)
    variant_hmm: np.ndarray  # (variants,)
    first_right: np.ndarray  # (variants + 1,)
    right: np.ndarray  # the phones that may follow a variant, ascending, so silence comes first


def build_tree(units: Units, first_phone: np.ndarray, phones: np.ndarray) -> tuple[LexicalTree, np.ndarray]:
    """The tree of the pronunciations phones[first_phone[i]:first_phone[i + 1]], and which of them has each rank."""
    start, length = first_phone[:-1], np.diff(first_phone)
    lefts, left_class = np.unique(units.left_context, return_inverse=True)
    roots = len(left_class)

    def codes(*fields: np.ndarray | int) -> np.ndarray:
        """For the fields of `Triphones`, broadcast against each other."""
        arrays = np.broadcast_arrays(*map(np.atleast_1d, fields))
        return units.codes(Triphones(*(array.ravel() for array in arrays))).reshape(arrays[0].shape)

    # Two beginnings share a branch if their first HMMs agree after every left context.
    growing = np.flatnonzero(length > 1)
    pairs, pair = _distinct_rows(
        np.stack([phones[start[growing]], phones[start[growing] + 1], length[growing] == 2], axis=1)
    )
    first, second, is_pair = pairs.T[:, :, None]
    openings, opening = _distinct_rows(codes(lefts, first, second, BEGIN, SECOND_LAST * is_pair))

    branch = phones[start].astype(np.int64)  # the deepest so far of each pronunciation
    parents, labels, count = [np.full(roots, -1)], [np.zeros(roots, np.int64)], roots
    for depth in range(1, max(length.max(), 2)):
        growing = growing[length[growing] > depth]
        at = start[growing] + depth - 1
        near = SECOND * (depth == 2) + SECOND_LAST * (length[growing] == depth + 1)
        label = opening[pair] if depth == 1 else codes(phones[at - 1], phones[at], phones[at + 1], INSIDE, near)
        kinds, kind = np.unique(label, return_inverse=True)
        new, which = np.unique(branch[growing] * len(kinds) + kind, return_inverse=True)
        branch[growing] = count + which
        parents.append(new // max(len(kinds), 1))
        labels.append(kinds[new % max(len(kinds), 1)])
        count += len(new)
    low, ending, high = _rank_ranges(parents, np.bincount(branch, minlength=count))
    order = np.argsort(low[branch], kind="stable")

    # A word of one phone has a fan for every left class, and these are neighbours.
    last, single = phones[first_phone[1:] - 1], length == 1
    before = np.where(single, 0, left_class[phones[first_phone[1:] - 2 + single]])
    endings, fan = _distinct_rows(np.stack([single, length == 2, last, before], axis=1))
    copies = np.where(endings[:, 0], len(lefts), 1)
    first_fan = offsets(copies)
    is_single, is_pair, phone, before = np.repeat(endings, copies, axis=0).T[:, :, None]
    before = before + (np.arange(first_fan[-1]) - np.repeat(first_fan[:-1], copies))[:, None]
    rights = np.flatnonzero(np.bincount(np.append(phones[start], SILENCE)))
    closings = codes(lefts[before], phone, rights, np.where(is_single, SINGLE, END), SECOND * is_pair)
    by_code = np.argsort(closings, axis=1, kind="stable")
    closings = np.take_along_axis(closings, by_code, axis=1)
    is_new = np.diff(closings, axis=1, prepend=-1) != 0

    used = [codes(SILENCE, SILENCE, SILENCE, PAUSE, 0), openings[labels[1]].T, closings[is_new], *labels[2:]]
    known, numbers = np.unique(np.concatenate([part.ravel() for part in used]), return_inverse=True)
    pause, first_hmm, variant_hmm, *inner = np.split(numbers, offsets([part.size for part in used])[1:-1])
    arrays = {
        "first_child": np.searchsorted(np.concatenate(parents), np.arange(count + 1)),
        "hmm": np.concatenate([np.full(roots + len(labels[1]), -1), *inner]),
        "first_hmm": first_hmm.reshape(len(lefts), -1),
        "low": low,
        "ending": ending,
        "high": high,
        "fan": first_fan[fan][order],
        "last_class": left_class[last][order],
        "first_variant": offsets(is_new.sum(axis=1)),
        "variant_hmm": variant_hmm,
        "first_right": np.append(np.flatnonzero(is_new), is_new.size),
        "right": rights[by_code].ravel(),
    }
    arrays = {name: np.array(array, np.int32, order="C") for name, array in arrays.items()}
    return LexicalTree(units.hmms(known), int(pause[0]), **arrays), order


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(rows, axis=0, return_inverse=True)`, many times faster."""
    order = np.lexsort(rows.T[::-1])
    rows = rows[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    inverse = np.empty(len(rows), np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    return rows[is_new], inverse


def _rank_ranges(parents: list[np.ndarray], ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`parents` lists those of each level's branches, and `ends` counts the pronunciations that stop at each branch."""
    first = offsets([len(level) for level in parents])
    levels = [slice(*first[depth : depth + 2]) for depth in range(len(parents))]
    size = ends.copy()
    for level, parent in zip(levels[:0:-1], parents[:0:-1], strict=True):
        np.add.at(size, parent, size[level].copy())
    low = np.empty_like(size)
    low[levels[0]] = offsets(size[levels[0]])[:-1]
    for level, parent in zip(levels[1:], parents[1:], strict=True):
        earlier = offsets(size[level])[:-1]
        low[level] = low[parent] + ends[parent] + earlier - earlier[np.searchsorted(parent, parent)]
    return low, low + ends, low + size
