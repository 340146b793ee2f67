"""Decision trees that tie contexts together: Young, Odell and Woodland (1994).

A context is a row of small integers, its features. A question asks whether one feature is in a set of values.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import signed, unsigned


class Questions(NamedTuple):
    feature: np.ndarray  # (questions,) int32, ascending
    members: np.ndarray  # (questions, values) bool


class Tree(NamedTuple):
    """A forest whose roots are its first nodes. Children come after their parents."""

    questions: Questions
    question: np.ndarray  # (nodes,) int32, or -1 at a leaf
    child: np.ndarray  # (nodes,) int32: the node for yes, with that for no behind it; at a leaf, the leaf's number

    @property
    def leaves(self) -> int:
        return int((self.question < 0).sum())


def stumps(roots: int) -> Tree:
    """The forest that asks nothing."""
    questions = Questions(np.empty(0, np.int32), np.empty((0, 0), bool))
    return Tree(questions, np.full(roots, -1, np.int32), np.arange(roots, dtype=np.int32))


def is_sound(tree: Tree, roots: int, features: int, values: int) -> bool:
    """Whether every walk from a root stays inside the arrays and ends at a leaf."""
    asks, (feature, members) = tree.question >= 0, tree.questions
    return bool(
        roots <= len(asks)
        and (tree.question < len(feature)).all()
        and ((feature >= 0) & (feature < features)).all()
        and (members.shape[1] >= values or not asks.any())
        and ((tree.child[asks] > np.flatnonzero(asks)) & (tree.child[asks] < len(asks) - 1)).all()
        and np.array_equal(np.sort(tree.child[asks]), np.arange(roots, len(asks), 2))
        and np.array_equal(np.sort(tree.child[~asks]), np.arange(tree.leaves))
    )


def roots_of_leaves(tree: Tree) -> np.ndarray:
    """(leaves,) the root above each."""
    root, asks = np.arange(len(tree.child)), tree.question >= 0
    for node, child in zip(np.flatnonzero(asks).tolist(), tree.child[asks].tolist(), strict=True):
        root[child] = root[child + 1] = root[node]
    return root[~asks][np.argsort(tree.child[~asks])]


@kernel
def find_leaf(tree: Tree, root: int, context: np.ndarray | tuple[int, ...]) -> int:
    node = signed(root)
    while tree.question[node] >= 0:
        question = tree.question[node]
        node = tree.child[node] + (not tree.questions.members[question, context[tree.questions.feature[question]]])
    return tree.child[node]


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
) -> tuple[Tree, np.ndarray]:
    """Split, best gain in likelihood first, until there are `leaves` or no split leaves `min_count` frames each side.

    Row i of `contexts`, (seen, features), belongs under `root[i]` and has the Gaussian statistics `stats[i]`.
    Returns the tree and the statistics of each leaf.
    """
    contexts, floor = np.array(contexts, np.int32, order="C"), np.array(variance_floor, np.float64)
    by_root = np.argsort(root, kind="stable")
    held = np.split(by_root, np.searchsorted(root[by_root], np.arange(1, roots)))
    question, child = [-1] * roots, [0] * roots
    totals: list[np.ndarray] = []
    candidates: list[tuple[float, int, int]] = []

    def consider(node: int) -> None:
        gains, total = np.zeros(len(questions.feature)), np.zeros(stats.shape[1])
        _gains(stats, contexts, held[node], questions, floor, float(min_count), total, gains)
        totals.append(total)
        if gains.max(initial=0) > 1e-6:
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
def _add(total: np.ndarray, part: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += part[k]


@kernel
def _gains(
    stats: np.ndarray,
    contexts: np.ndarray,
    rows: np.ndarray,
    questions: Questions,
    floor: np.ndarray,
    min_count: float,
    total: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Sum the statistics of `rows` into `total`, and find what each question would gain on them."""
    for row in rows:
        _add(total, stats[row])
    if total[0] < 2 * min_count:
        return
    before = pooled_likelihood(total, total, 0.0, floor)
    by_value, yes = np.empty((questions.members.shape[1], len(total))), np.empty(len(total))
    for q in range(len(gains)):
        feature = questions.feature[q]
        if q == 0 or feature != questions.feature[q - 1]:
            by_value[:] = 0
            for row in rows:
                _add(by_value[contexts[row, feature]], stats[row])
        count = 0.0
        for value in range(len(by_value)):
            count += by_value[value, 0] * questions.members[q, value]
        if min(count, total[0] - count) >= max(min_count, 1e-6):
            yes[:] = 0
            for value in range(len(by_value)):
                if questions.members[q, value] and by_value[value, 0] > 0:
                    _add(yes, by_value[value])
            gains[q] = pooled_likelihood(yes, yes, 0.0, floor) + pooled_likelihood(total, yes, -1.0, floor) - before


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
