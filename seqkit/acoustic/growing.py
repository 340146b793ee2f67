"""Growing trees from statistics (Young, Odell and Woodland, 1994), and clustering, which finds their questions.

A row of statistics has a count, and a sum and a sum of squares for each dimension. Where dimensions may be absent, as
F0 is in unvoiced frames, it ends with a count for each, and is that of a multi-space distribution (Tokuda, 2002).
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.tree import Questions, Tree
from seqkit.native import kernel
from seqkit.native.casts import unsigned


def grow(
    roots: int,
    root: np.ndarray,
    contexts: np.ndarray,
    stats: np.ndarray,
    questions: Questions,
    *,
    leaves: int,
    variance_floor: np.ndarray,
    min_count: float,
    min_gain: float = 1e-6,
) -> tuple[Tree, np.ndarray]:
    """Split, best gain in likelihood first, up to `leaves`. A split needs `min_gain`, and `min_count` frames each side.

    Row i of `contexts`, (seen, features), belongs under `root[i]`, or nowhere for -1, and has statistics `stats[i]`.
    Returns the tree and the statistics of each leaf.
    """
    contexts, floor = np.require(contexts, np.int32, ["C", "W"]), np.array(variance_floor, np.float64)
    by_root = np.argsort(root, kind="stable")
    held = np.split(by_root, np.searchsorted(root[by_root], np.arange(roots)))[1:]
    bins = _bins(questions, contexts.shape[1], stats.shape[1])
    question, child = [-1] * roots, [0] * roots
    totals: list[np.ndarray] = []
    candidates: list[tuple[float, int, int]] = []

    def consider(node: int) -> None:
        gains, total = np.zeros(len(questions.feature)), np.zeros(stats.shape[1])
        _gains(stats, contexts, held[node], questions, bins, floor, float(min_count), total, gains)
        totals.append(total)
        if gains.max(initial=0) > min_gain:
            heapq.heappush(candidates, (-gains.max(), node, int(gains.argmax())))

    for node in range(roots):
        consider(node)
    for _ in range(leaves - roots):
        if not candidates:
            break
        _, node, asked = heapq.heappop(candidates)
        question[node], child[node] = asked, len(held)
        yes = questions.members[asked, contexts[held[node], questions.feature[asked]]]
        for side in (yes, ~yes):
            held.append(held[node][side])
            question.append(-1)
            child.append(0)
            consider(len(held) - 1)

    tree = Tree(questions, np.array(question, np.int32), np.array(child, np.int32))
    ends = np.flatnonzero(tree.question < 0)
    tree.child[ends] = np.arange(len(ends))
    return tree, np.array(totals)[ends]


@kernel
def pooled_likelihood(a: np.ndarray, b: np.ndarray, sign: float, floor: np.ndarray) -> float:
    """Log-likelihood of the frames in the statistics a + sign * b under their own Gaussian, less a constant a frame."""
    dim, count = len(floor), a[0] + sign * b[0]
    if count < 1e-6:
        return 0.0
    if len(a) > 1 + 2 * dim:
        return _multi_space_likelihood(a, b, sign, floor)
    a_sums, b_sums, a_squares, b_squares = a[1:], b[1:], a[1 + dim :], b[1 + dim :]
    share, loglike = 1 / count, 0.0
    for start in range(0, dim, 20):  # one log for twenty variances, whose product stays in range
        product = 1.0
        for d in range(unsigned(start), unsigned(min(start + 20, dim))):
            mean = (a_sums[d] + sign * b_sums[d]) * share
            product *= max((a_squares[d] + sign * b_squares[d]) * share - mean * mean, floor[d])
        loglike -= 0.5 * count * math.log(product)
    return loglike


@kernel
def _multi_space_likelihood(a: np.ndarray, b: np.ndarray, sign: float, floor: np.ndarray) -> float:
    dim, count, loglike = len(floor), a[0] + sign * b[0], 0.0
    for d in range(dim):
        present = a[1 + 2 * dim + d] + sign * b[1 + 2 * dim + d]
        if count - present > 1e-6:
            loglike += (count - present) * math.log(1 - present / count)
        if present > 1e-6:
            mean = (a[1 + d] + sign * b[1 + d]) / present
            variance = max((a[1 + dim + d] + sign * b[1 + dim + d]) / present - mean * mean, floor[d])
            loglike += present * (math.log(present / count) - 0.5 * math.log(variance))
    return loglike


@kernel
def _add(total: np.ndarray, part: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += part[k]


class _Bins(NamedTuple):
    """Room for the statistics of each value of each feature to which some question says yes."""

    number: np.ndarray  # (features, values) its row of `stats`, or -1
    stats: np.ndarray
    found: np.ndarray  # (features,) how many of its values the node at hand has
    values: np.ndarray  # (features, values) which they are, in the first so many places


def _bins(questions: Questions, features: int, width: int) -> _Bins:
    asked = np.zeros((features, questions.members.shape[1]), bool)
    np.logical_or.at(asked, questions.feature, questions.members)
    number = np.where(asked, asked.cumsum().reshape(asked.shape) - 1, -1)
    return _Bins(number, np.empty((asked.sum(), width)), np.zeros(features, np.int64), np.zeros_like(number))


@kernel
def _gains(
    stats: np.ndarray,
    contexts: np.ndarray,
    rows: np.ndarray,
    questions: Questions,
    bins: _Bins,
    floor: np.ndarray,
    min_count: float,
    total: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Sum the statistics of `rows` into `total`, and find what each question would gain on them."""
    for row in rows:
        _add(total, stats[row])
    if total[0] < 2 * min_count or not len(gains):
        return
    _fill_bins(stats, contexts, rows, bins)
    before, yes = pooled_likelihood(total, total, 0.0, floor), np.empty(len(total))
    for q in range(len(gains)):
        feature = questions.feature[q]
        members, numbers, count = questions.members[q], bins.number[feature], 0.0
        values = bins.values[feature, : bins.found[feature]]
        for value in values:
            if members[value]:
                count += bins.stats[numbers[value], 0]
        if min(count, total[0] - count) >= max(min_count, 1e-6):
            yes[:] = 0
            for value in values:
                if members[value] and bins.stats[numbers[value], 0] > 0:
                    _add(yes, bins.stats[numbers[value]])
            gains[q] = pooled_likelihood(yes, yes, 0.0, floor) + pooled_likelihood(total, yes, -1.0, floor) - before


@kernel
def _fill_bins(stats: np.ndarray, contexts: np.ndarray, rows: np.ndarray, bins: _Bins) -> None:
    """Most nodes have few rows, so only the bins of the values that occur are cleared, filled and listed."""
    used = np.zeros(len(bins.stats), np.bool_)
    for row in rows:
        for feature in range(contexts.shape[1]):
            number = bins.number[feature, contexts[row, feature]]
            if number >= 0:
                if not used[number]:
                    used[number] = True
                    bins.stats[number] = 0
                _add(bins.stats[number], stats[row])
    for feature in range(len(bins.number)):
        found = 0
        for value in range(bins.number.shape[1]):
            if bins.number[feature, value] >= 0 and used[bins.number[feature, value]]:
                bins.values[feature, found] = value
                found += 1
        bins.found[feature] = found


def cluster(stats: np.ndarray, variance_floor: np.ndarray) -> np.ndarray:
    """Join the rows of `stats` bottom up, by least loss of likelihood. Returns every set on the way, (sets, rows)."""
    rows = len(stats)
    sets = np.zeros((2 * rows - 1, rows), bool)
    sets[:rows] = np.eye(rows, dtype=bool)
    pooled = np.concatenate([stats, np.zeros((rows - 1, stats.shape[1]))])
    _agglomerate(pooled, np.array(variance_floor, np.float64), np.full((len(sets), len(sets)), np.inf), sets)
    return sets[:-1]


@kernel
def _agglomerate(stats: np.ndarray, floor: np.ndarray, loss: np.ndarray, sets: np.ndarray) -> None:
    rows = sets.shape[1]
    alive, own = np.ones(len(sets), np.bool_), np.empty(len(sets))
    for new in range(len(sets)):
        if new >= rows:
            least, first, second = np.inf, 0, 0
            for i in range(new):
                for j in range(i if alive[i] else 0):
                    if alive[j] and loss[i, j] < least:
                        least, first, second = loss[i, j], i, j
            for old in (first, second):
                alive[old] = False
                _add(stats[new], stats[old])
                for row in range(rows):
                    sets[new, row] |= sets[old, row]
        own[new] = pooled_likelihood(stats[new], stats[new], 0.0, floor)
        for old in range(new):
            if alive[old]:
                loss[new, old] = own[new] + own[old] - pooled_likelihood(stats[new], stats[old], 1.0, floor)
