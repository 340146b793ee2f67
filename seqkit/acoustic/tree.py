"""Decision trees that tie contexts together. `growing` learns them.

A context is a row of small integers, its features. A question asks whether one feature is in a set of values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import signed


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


def find_leaves(tree: Tree, roots: int, contexts: np.ndarray) -> np.ndarray:
    """(contexts, roots) int32: the leaf that each context reaches under each root."""
    feature, members = tree.questions
    contexts, leaves = np.require(contexts, np.int32, ["C", "W"]), np.empty((len(contexts), roots), np.int32)
    known = not contexts.size or 0 <= contexts.min() <= contexts.max() < members.shape[1]
    if len(feature) and not (known and feature.max() < contexts.shape[1]):
        raise ValueError("the contexts do not fit the questions")
    _find_leaves(tree, contexts, leaves)
    return leaves


@kernel
def _find_leaves(tree: Tree, contexts: np.ndarray, leaves: np.ndarray) -> None:
    for root in range(leaves.shape[1]):
        for row in range(len(leaves)):
            leaves[row, root] = find_leaf(tree, root, contexts[row])


def join(trees: Sequence[Tree], questions: Questions) -> Tree:
    """One forest from trees of one root each that ask these `questions`. Their leaves are numbered on in turn."""
    nodes, leaves, children = len(trees), 0, []
    for tree in trees:
        children.append(tree.child + np.where(tree.question < 0, leaves, nodes - 1))
        nodes, leaves = nodes + len(tree.child) - 1, leaves + tree.leaves

    def roots_first(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([part[:1] for part in parts] + [part[1:] for part in parts], dtype=np.int32)

    return Tree(questions, roots_first([tree.question for tree in trees]), roots_first(children))
