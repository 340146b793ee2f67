"""One stream of a voice: decision trees from a phone's context to the Gaussian of each of its states.

A stream may have several sets of trees, grown on different samples, and then a state takes the average of their
leaves (Black and Muthukumar, 2015). Statistics are laid out as in `seqkit.acoustic.growing`.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.tree import Tree, find_leaves
from seqkit.features.matrices import kernel_input
from seqkit.native import kernel

STATES = 5
_PRIOR_FRAMES = 0.1  # of the whole stream's statistics in each leaf, so that a leaf without data has a Gaussian too


class Gaussians(NamedTuple):
    """Each field is (states, dim) float32."""

    mean: np.ndarray
    log_variance: np.ndarray
    presence: np.ndarray | None = None  # in a multi-space stream, the probability that a dimension has a value

    def weights(self) -> np.ndarray:
        """(states, width): the log-likelihood of a frame is its row of `terms` times the state's row of these."""
        precision = np.exp(-self.log_variance)
        constant = -0.5 * (self.mean**2 * precision + self.log_variance + np.float32(np.log(2 * np.pi)))
        linear, square = self.mean * precision, -0.5 * precision
        if self.presence is None:
            return np.column_stack([constant.sum(axis=1), linear, square])
        absent = np.log1p(-self.presence)
        return np.column_stack([absent.sum(axis=1), linear, square, constant + np.log(self.presence) - absent])


def terms(values: np.ndarray, present: np.ndarray | None = None) -> np.ndarray:
    """(frames, width) float32: what each frame adds to the statistics. `present` makes them multi-space."""
    values = values if present is None else values * present
    parts = [np.ones((len(values), 1)), values, values**2, *([] if present is None else [present])]
    return np.hstack(parts, dtype=np.float32)


class Stream(NamedTuple):
    tree: Tree  # its roots are those of the first set, then those of the second, and so on
    sets: int
    roots: int  # in a set: one for each state, or a single one whose leaves hold all the states
    table: np.ndarray  # (leaves, 2 or 3, dim) float32: the fields of `Gaussians`

    def leaves(self, contexts: np.ndarray) -> np.ndarray:
        """(phones * roots, sets) int32."""
        found = find_leaves(self.tree, self.sets * self.roots, contexts)
        return found.reshape(-1, self.sets, self.roots).transpose(0, 2, 1).reshape(-1, self.sets).copy()

    def average(self, leaves: np.ndarray) -> Gaussians:
        """The Gaussian of each state, from what `leaves` found."""
        mixed = np.zeros((len(leaves), *self.table.shape[1:]), np.float32)
        _average(kernel_input(self.table).reshape(len(self.table), -1), leaves, mixed.reshape(len(leaves), -1))
        states = len(leaves) // self.roots * STATES
        return Gaussians(*(mixed[:, field].reshape(states, -1) for field in range(mixed.shape[1])))

    def gaussians(self, contexts: np.ndarray) -> Gaussians:
        """The Gaussian of each state of each phone in `contexts`, which is (phones, features)."""
        return self.average(self.leaves(contexts))


def sum_by_leaf(leaves: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """Add each of `rows` to the `sums` of its leaves, which are (rows, sets)."""
    if len(leaves) != len(rows) or rows.shape[1] != sums.shape[1] or leaves.max(initial=-1) >= len(sums):
        raise ValueError("the leaves, the rows and the sums do not fit each other")
    _sum_by_leaf(np.array(leaves, np.int32, order="C"), np.require(rows, np.float32, ["C", "W"]), sums)


def estimate(stats: np.ndarray, dim: int, variance_floor: np.ndarray) -> np.ndarray:
    """A stream's table from the statistics of its leaves."""
    whole = stats.sum(axis=0)
    mean, variance, presence = moments(stats + whole * (_PRIOR_FRAMES / whole[0]), dim)
    fields = [mean, np.log(np.maximum(variance, variance_floor))]
    if stats.shape[1] > 1 + 2 * dim:
        fields.append(presence.clip(1e-3, 1 - 1e-3))  # a pitch tracker's errors must not force the alignment
    return np.stack(fields, axis=1).astype(np.float32)


def moments(stats: np.ndarray, dim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the variance and the share of frames with a value, for each row of statistics."""
    count, sums, squares, present = np.split(stats, [1, 1 + dim, 1 + 2 * dim], axis=-1)
    present = np.maximum(present if present.size else count, 1e-30)
    mean = sums / present
    return mean, squares / present - mean**2, present / count


@kernel
def _average(table: np.ndarray, leaves: np.ndarray, mixed: np.ndarray) -> None:
    share = np.float32(1 / leaves.shape[1])
    for row in range(len(leaves)):
        for leaf in leaves[row]:
            for k in range(table.shape[1]):
                mixed[row, k] += share * table[leaf, k]


@kernel
def _sum_by_leaf(leaves: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(leaves)):
        for leaf in leaves[row]:
            for k in range(rows.shape[1]):
                sums[leaf, k] += rows[row, k]
