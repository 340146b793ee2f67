"""The edit-distance aligner: Wagner and Fischer's table, in Ukkonen's band, over batches of integer sequences."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.native import kernel, threads

CORRECT, SUBSTITUTION, DELETION, INSERTION = range(4)
MAX_LENGTH = 500_000  # fifty hours of words, or ten of characters
MAX_COST = 1000  # so that no total reaches _FAR

_FAR = 2**30
_WHOLE_TABLE = 2**20  # cells; a larger table is kept in part and computed twice
_CHUNK = 4096  # pairs for each task of the pool


class Costs(NamedTuple):
    """What each kind of error costs. sclite's are Costs(4, 3, 3)."""

    substitution: int = 1
    deletion: int = 1
    insertion: int = 1


class Ragged(NamedTuple):
    """Integer sequences in one array: sequence i is items[start[i]:stop[i]]."""

    items: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> "Ragged":
        ends = np.cumsum([0, *map(len, sequences)])
        return cls(np.fromiter(chain.from_iterable(sequences), np.int32, ends[-1]), ends[:-1], ends[1:])

    def row(self, index: int) -> np.ndarray:
        return self.items[self.start[index] : self.stop[index]]


class Alignments(NamedTuple):
    steps: Ragged  # for each pair, its CORRECT, SUBSTITUTION, DELETION and INSERTION steps in order
    counts: np.ndarray  # (pairs, 4) the number of steps of each kind


def align(refs: Ragged, hyps: Ragged, costs: Costs = Costs()) -> Alignments:
    """The cheapest way to turn each reference into its hypothesis.

    Of equally cheap ways, it is the one that from the end backwards prefers an insertion, then a deletion, which
    gives Kaldi's counts. Time grows with length times errors, and memory with the root of length times errors.
    """
    refs, hyps = _checked(refs), _checked(hyps)
    if len(refs.start) != len(hyps.start):
        raise ValueError(f"{len(refs.start)} references cannot be paired with {len(hyps.start)} hypotheses")
    if not all(isinstance(cost, int) and 1 <= cost <= MAX_COST for cost in costs):
        raise InputError(f"edit costs must be whole numbers from 1 to {MAX_COST}, not {tuple(costs)}")
    room = refs.stop - refs.start + hyps.stop - hyps.start
    stop = np.cumsum(room)
    steps = Ragged(np.empty(room.sum(), np.uint8), stop.copy(), stop)
    counts = np.zeros((len(room), 4), np.int64)

    def run(first: int) -> None:
        _align_pairs(refs, hyps, costs, first, min(first + _CHUNK, len(room)), steps, counts)

    list(threads.ordered_map(run, range(0, len(room), _CHUNK)))
    return Alignments(steps, counts)


def _checked(sequences: Ragged) -> Ragged:
    items = np.require(sequences.items, np.int32, ["C", "W"])
    start, stop = (np.require(bounds, np.int64, ["C", "W"]) for bounds in (sequences.start, sequences.stop))
    if start.shape != stop.shape or np.any((start < 0) | (start > stop) | (stop > len(items))):
        raise ValueError("a sequence lies outside its array")
    if (longest := (stop - start).max(initial=0)) > MAX_LENGTH:
        raise InputError(f"an utterance has {longest} tokens, over the limit of {MAX_LENGTH}; score it in parts")
    return Ragged(items, start, stop)


@kernel
def _align_pairs(
    refs: Ragged, hyps: Ragged, costs: Costs, first: int, last: int, steps: Ragged, counts: np.ndarray
) -> None:
    space = np.empty(0, np.int32)
    for pair in range(first, last):
        ref, hyp = refs.items[refs.start[pair] : refs.stop[pair]], hyps.items[hyps.start[pair] : hyps.stop[pair]]
        n, m = len(ref), len(hyp)
        unavoidable = max(n - m, 0) * costs.deletion + max(m - n, 0) * costs.insertion
        slack = 1 + int(np.sqrt(n)) // 2
        while True:
            # Row i of the table holds the costs of ref[:i] against hyp[:j], for j = i + low + k - 1 at place k.
            # The first and last place of a row are a fence. Only `block` rows are kept, and the top of each block.
            low = max(min(m - n, 0) - slack, -n)
            width = min(max(m - n, 0) + slack, m) - low + 3
            block = max(min(n, _WHOLE_TABLE // width), int(np.sqrt(n)), 1)
            blocks = max((n + block - 1) // block, 1)
            if len(space) < (block + 1 + blocks) * width:
                space = np.empty((block + 1 + blocks) * width, np.int32)
            for k in range(width):
                space[k] = (low + k - 1) * costs.insertion if 0 < k < width - 1 and low + k > 0 else _FAR
            rows = 0
            for b in range(blocks):
                for k in range(width):
                    space[k] = space[(block + 1 + b) * width + k] = space[rows * width + k]
                rows = min(block, n - b * block)
                _fill(ref, hyp, costs, b * block, rows, low, width, space)
            # To stray d diagonals from the direct ones takes d more insertions and d more deletions.
            needed = (space[rows * width + m - n - low + 1] - unavoidable) // (costs.insertion + costs.deletion)
            if needed <= slack or width == n + m + 3:
                break
            slack = min(needed, 32 * slack)

        i, j, top, at = n, m, (blocks - 1) * block, steps.stop[pair]
        while i > 0 or j > 0:
            if i == top and top > 0:
                top -= block
                for k in range(width):
                    space[k] = space[(block + 1 + top // block) * width + k]
                _fill(ref, hyp, costs, top, block, low, width, space)
            cell = (i - top) * width + j - i - low + 1
            if i == 0 or space[cell] == space[cell - 1] + costs.insertion:
                step, j = INSERTION, j - 1
            elif space[cell] == space[cell - width + 1] + costs.deletion:
                step, i = DELETION, i - 1
            else:
                step, i, j = CORRECT if ref[i - 1] == hyp[j - 1] else SUBSTITUTION, i - 1, j - 1
            at -= 1
            steps.items[at] = step
            counts[pair, step] += 1
        steps.start[pair] = at


@kernel
def _fill(
    ref: np.ndarray, hyp: np.ndarray, costs: Costs, top: int, rows: int, low: int, width: int, table: np.ndarray
) -> None:
    """Compute rows top + 1 to top + rows from row `top`, which stands first in the flat `table`."""
    one = np.uint64(1)  # unsigned indices spare the checks for negative ones
    for row in range(1, rows + 1):
        i, here = top + row, row * width
        begin, end = max(1, 2 - i - low), min(width - 1, len(hyp) + 2 - i - low)  # the places with 1 <= j <= m
        left = i * costs.deletion if begin > 1 else _FAR
        table[here + max(begin - 2, 0)] = table[here + end] = _FAR
        table[here + begin - 1] = left
        word, column = ref[i - 1], np.uint64(i + low + begin - 2)
        for above in range(np.uint64(here - width + begin), np.uint64(here - width + end)):
            diagonal = table[above] + costs.substitution * (word != hyp[column])
            left = min(left + costs.insertion, min(diagonal, table[above + one] + costs.deletion))
            table[above + np.uint64(width)] = left
            column += one
