"""The edit-distance aligner, over batches of integer sequences. These may hold the marks of `networks`."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.native import kernel, threads
from seqkit.native.casts import unsigned
from seqkit.ragged import offsets
from seqkit.scoring.edit_table import (
    CORRECT,
    DELETION,
    INSERTION,
    JOINED,
    PASSED,
    SUBSTITUTION,
    Band,
    Costs,
    Problem,
    cost_at,
    fill,
    last_step,
)
from seqkit.scoring.networks import Network, find_odd, lay_out

__all__ = ["CORRECT", "DELETION", "INSERTION", "PASSED", "SUBSTITUTION", "Costs", "Ragged", "align"]

MAX_LENGTH = 500_000  # fifty hours of words, or ten of characters
MAX_COST = 16  # so that float32 holds every total exactly
SCLITE = Costs(4, 3, 3, optional=2, pairs_first=True)

_WHOLE_TABLE = 2**18  # cells; a larger table is kept in part, and the rest computed again where the path runs
_TABLE_SIZES = 2**19, 2**24, 2**29  # cells to try with; only those that are used take memory
_CHUNK = 4096  # pairs for each task of the pool
_UNMATCHED, _TOO_LARGE = 1, 2


class Ragged(NamedTuple):
    """Integer sequences in one array: sequence i is items[start[i]:stop[i]]."""

    items: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> "Ragged":
        ends = offsets(list(map(len, sequences)))
        return cls(np.fromiter(chain.from_iterable(sequences), np.int32, ends[-1]), ends[:-1], ends[1:])

    def row(self, index: int) -> np.ndarray:
        return self.items[self.start[index] : self.stop[index]]


class Alignments(NamedTuple):
    steps: Ragged  # for each pair, its CORRECT, SUBSTITUTION, DELETION and INSERTION steps, and PASSED for a NO_WORD
    counts: np.ndarray  # (pairs, 4) the number of steps of each of the first four kinds
    where: np.ndarray  # (steps, 2) with `locate`: each step's index in the items of either side, or -1

    def located(self, index: int) -> list[list[int]]:
        return self.where[self.steps.start[index] : self.steps.stop[index]].tolist()


def align(
    refs: Ragged, hyps: Ragged, costs: Costs = Costs(), *, alike: Iterable[tuple[int, int]] = (), locate: bool = False
) -> Alignments:
    """The cheapest way to turn each reference into its hypothesis. The pairs of words in `alike` count as equal.

    The default costs give Kaldi's counts, and `SCLITE` gives sclite's. Time grows with length times errors, and
    memory with the root of length times errors.
    """
    refs, hyps = _checked(refs), _checked(hyps)
    if len(refs.start) != len(hyps.start):
        raise ValueError(f"{len(refs.start)} references cannot be paired with {len(hyps.start)} hypotheses")
    if not all(isinstance(cost, int) and 0 <= cost <= MAX_COST for cost in costs) or 0 in costs[:3]:
        raise InputError(f"edit costs must be whole numbers from 1 to {MAX_COST}, not {costs[:3]}")
    pairs = np.array(sorted((said << 32) + heard for said, heard in alike), np.int64)
    room = refs.stop - refs.start + hyps.stop - hyps.start
    stop = np.cumsum(room)
    steps = Ragged(np.empty(room.sum(), np.uint8), stop.copy(), stop)
    where = np.empty((len(steps.items) if locate else 0, 2), np.int32)
    result = Alignments(steps, np.zeros((len(room), 4), np.int64), where)

    def run(first: int) -> int:
        last = min(first + _CHUNK, len(room))
        places = room[first:last].max() + 1
        backwards, next_odd = np.empty(places, np.int32), np.empty((2, places + 1), np.int32)
        problem = Problem(Network.empty(places), Network.empty(places), backwards, next_odd, costs, pairs)
        groups = np.empty((places, 2), np.int64)
        for cells in _TABLE_SIZES:
            fault = _align_pairs(refs, hyps, first, last, problem, groups, np.empty(cells, np.float32), result)
            if fault != _TOO_LARGE:
                break
        return fault

    faults = set(threads.ordered_map(run, range(0, len(room), _CHUNK)))
    if _UNMATCHED in faults:
        raise InputError("an utterance has marks for alternatives that do not match; close each group that is opened")
    if _TOO_LARGE in faults:
        raise InputError("an utterance is so long and so unlike its partner that it needs over 2 GB; score it in parts")
    return result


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
    refs: Ragged,
    hyps: Ragged,
    first: int,
    last: int,
    problem: Problem,
    groups: np.ndarray,
    table: np.ndarray,
    result: Alignments,
) -> int:
    costs = problem.costs
    for pair in range(first, last):
        n, ref_reach, ref_loose = lay_out(refs.items, refs.start[pair], refs.stop[pair], problem.ref, groups)
        m, hyp_reach, hyp_loose = lay_out(hyps.items, hyps.start[pair], hyps.stop[pair], problem.hyp, groups)
        if n < 0 or m < 0:
            return _UNMATCHED
        for j in range(m + 1):
            problem.backwards[unsigned(m - j)] = problem.hyp.word[unsigned(j)]
        plain, reach = ref_loose + hyp_loose + len(problem.alike) == 0, ref_reach + hyp_reach
        if not plain:
            find_odd(problem.ref, n, len(problem.alike) > 0, problem.next_odd, 0)
            find_odd(problem.hyp, m, False, problem.next_odd, 1)

        # To stray d diagonals from the direct ones costs d more insertions and d more deletions than this.
        least = (max(n - m, 0) - ref_loose) * costs.deletion + (max(m - n, 0) - hyp_loose) * costs.insertion
        slack = reach + int(np.sqrt(n)) // 2
        while True:
            band = _band(n, m, slack, reach)
            block = band.rows - reach  # rows that are computed at a time, from the `reach` rows before them
            blocks = (n + m) // block + 1
            if (band.rows + (blocks - 1) * reach) * band.width > len(table):
                return _TOO_LARGE
            for number in range(blocks):
                _checkpoint(table, band, number, reach, True)
                fill(problem, table, band, plain, number * block, min((number + 1) * block, n + m + 1), n, m)
            needed = (int(min(cost_at(table, band, n, m), 2.0**30)) - least) // (costs.insertion + costs.deletion)
            if min(needed, n, m) <= slack:
                break
            slack = min(needed, 64 * slack)

        i, j, top, at = n, m, (blocks - 1) * block, result.steps.stop[pair]
        for kind in range(4):
            result.counts[pair, kind] = 0
        while i > 0 or j > 0:
            if i + j < top:
                top -= block
                _checkpoint(table, band, top // block, reach, False)
                fill(problem, table, band, plain, top, i + j, i, j)
            _, step, up, left = last_step(problem, table, band, i, j)
            if step != JOINED:
                at -= 1
                result.steps.items[at] = step
                if step != PASSED:
                    result.counts[pair, step] += 1
                if len(result.where):
                    result.where[at, 0] = problem.ref.item[i] if up < i else -1
                    result.where[at, 1] = problem.hyp.item[j] if left < j else -1
            i, j = up, left
        result.steps.start[pair] = at
    return 0


@kernel
def _band(n: int, m: int, slack: int, reach: int) -> Band:
    """The band `slack` diagonals beyond the direct ones, with about as many rows in its ring as in its checkpoints."""
    low, high = min(m - n, 0) - slack, max(m - n, 0) + slack
    width = min((high - low) // 2, n, m) + 3
    wanted = min(n + m + 1, max(_WHOLE_TABLE // width, int(np.sqrt((n + m) * reach))))
    rows = 4
    while rows < max(wanted, reach) + reach:
        rows *= 2
    return Band(n, m, low, high, width, rows)


@kernel
def _checkpoint(table: np.ndarray, band: Band, block: int, reach: int, save: bool) -> None:
    """Copy the `reach` rows before a block from the ring to their store behind it, or back."""
    for row in range(reach if block else 0):
        ring = ((block * (band.rows - reach) - 1 - row) & (band.rows - 1)) * band.width
        store = (band.rows + (block - 1) * reach + row) * band.width
        source, target = (ring, store) if save else (store, ring)
        for k in range(band.width):
            table[unsigned(target + k)] = table[unsigned(source + k)]
