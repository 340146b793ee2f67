"""Wagner and Fischer's table for two networks, within Ukkonen's band.

Cell (i, j) holds the cost of the reference up to place i against the hypothesis up to place j. A row of the table is
an antidiagonal, the cells with one value of i + j. These do not depend on each other, so they fill SIMD registers.
"""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import float32, signed, unsigned
from seqkit.scoring.networks import JOIN, NO_WORD, Network

CORRECT, SUBSTITUTION, DELETION, INSERTION, PASSED, JOINED = range(6)

_NEVER = np.float32(np.inf)
_PASSING = np.float32(0.001)  # of a NO_WORD: among equals, the branch with words wins


class Costs(NamedTuple):
    """What each kind of step costs, and which wins a tie."""

    substitution: int = 1
    deletion: int = 1
    insertion: int = 1
    optional: int = 0  # leaving out an optional word, which counts as correct
    vacancy: int = 0  # putting a word in the place of a NO_WORD; 0 forbids it
    pairs_first: bool = False  # from the end backwards: pair, insertion, deletion; or else insertion, deletion, pair


class Problem(NamedTuple):
    ref: Network
    hyp: Network
    backwards: np.ndarray  # the hypothesis's words from place m down to 0
    next_odd: np.ndarray  # (2, places + 1) from `find_odd`, for either side
    costs: Costs
    alike: np.ndarray  # sorted; (ref word << 32) + hyp word for those that match though they differ


class Band(NamedTuple):
    """The cells with low <= j - i <= high, i <= n and j <= m. Rows are kept in a ring, with a fence at either end."""

    n: int
    m: int
    low: int
    high: int
    width: int
    rows: int  # a power of two


@kernel
def _row(band: Band, total: int) -> tuple[int, int, int]:
    """The first and last i of the cells with i + j = total, and what to add to i to find one."""
    first = max((total - band.high + 1) >> 1, total - band.m, 0)
    last = min((total - band.low) >> 1, band.n, total)
    return first, last, (total & (band.rows - 1)) * band.width + 1 - first


@kernel
def cost_at(table: np.ndarray, band: Band, i: int, j: int) -> float:
    first, last, offset = _row(band, i + j)
    return table[unsigned(offset + i)] if first <= i <= last else _NEVER  # type: ignore[return-value]


@kernel
def _alone(network: Network, place: int, step: int, cost: int, optional: int) -> tuple[float, int]:
    """The cost and kind of the step that gives this place no partner."""
    if network.word[unsigned(place)] == NO_WORD:
        return _PASSING, PASSED  # type: ignore[return-value]
    return (float32(optional), CORRECT) if network.other[unsigned(place)] else (float32(cost), step)


@kernel
def _paired(problem: Problem, said: int, heard: int) -> tuple[float, int]:
    if said == NO_WORD or heard == NO_WORD:
        return (float32(problem.costs.vacancy) if problem.costs.vacancy else _NEVER), SUBSTITUTION  # type: ignore[return-value]
    same = said == heard
    if len(problem.alike) and not same:
        pair = (signed(said) << 32) + heard
        same = problem.alike[min(np.searchsorted(problem.alike, pair), len(problem.alike) - 1)] == pair
    return (float32(0), CORRECT) if same else (float32(problem.costs.substitution), SUBSTITUTION)


@kernel
def last_step(problem: Problem, table: np.ndarray, band: Band, i: int, j: int) -> tuple[float, int, int, int]:
    """The cheapest way into cell (i, j): its total cost, the kind of its last step, and the cell before that."""
    ref, hyp, costs = problem.ref, problem.hyp, problem.costs
    said, up = ref.word[unsigned(i)], signed(ref.before[unsigned(i)])
    heard, left = hyp.word[unsigned(j)], signed(hyp.before[unsigned(j)])
    if said == JOIN or heard == JOIN:
        first = (up, j) if said == JOIN else (i, left)
        second = (signed(ref.other[i]), j) if said == JOIN else (i, signed(hyp.other[j]))
        one, other = cost_at(table, band, first[0], first[1]), cost_at(table, band, second[0], second[1])
        return (one, JOINED, first[0], first[1]) if one <= other else (other, JOINED, second[0], second[1])
    inserting, insertion = _alone(hyp, j, INSERTION, costs.insertion, costs.optional)
    deleting, deletion = _alone(ref, i, DELETION, costs.deletion, costs.optional)
    pairing, pair = _paired(problem, said, heard)
    inserting += cost_at(table, band, i, left)
    deleting += cost_at(table, band, up, j)
    pairing += cost_at(table, band, up, left)
    gap = min(inserting, deleting)
    if pairing < gap or (pairing == gap and costs.pairs_first):
        return pairing, pair, up, left
    return (inserting, insertion, i, left) if inserting <= deleting else (deleting, deletion, up, j)


@kernel
def fill(problem: Problem, table: np.ndarray, band: Band, plain: bool, top: int, bottom: int, n: int, m: int) -> None:
    """Compute the rows from `top` to before `bottom`, as far as they lead to cell (n, m)."""
    said, heard, costs = problem.ref.word, problem.backwards, problem.costs
    substitution, deletion, insertion = float32(costs.substitution), float32(costs.deletion), float32(costs.insertion)
    one_back, two_back = _row(band, top - 1)[2], _row(band, top - 2)[2]
    if top == 0:
        table[one_back - 1] = table[one_back] = _NEVER
    for total in range(top, bottom):
        first, last, here = _row(band, total)
        table[unsigned(here + first - 1)] = table[unsigned(here + last + 1)] = _NEVER
        first, last = max(first, total - m), min(last, n)
        for i in range(first, last + 1):  # between two usual places, `last_step` comes down to this
            differ = said[unsigned(i)] != heard[unsigned(band.m - total + i)]
            pairing = table[unsigned(two_back + i - 1)] + (substitution if differ else float32(0))
            gap = min(table[unsigned(one_back + i)] + insertion, table[unsigned(one_back + i - 1)] + deletion)
            table[unsigned(here + i)] = min(pairing, gap)
        for side in range(0 if plain or first > last else 2):
            place, stop = (total - last, total - first) if side else (first, last)
            while problem.next_odd[side, place] <= stop:
                place = problem.next_odd[side, place] + 1
                i = total + 1 - place if side else place - 1
                table[unsigned(here + i)] = last_step(problem, table, band, i, total - i)[0]
        if total == 0:
            table[here] = 0
        one_back, two_back = here, one_back
