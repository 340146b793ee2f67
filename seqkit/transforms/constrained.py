"""Feature transforms that maximise the likelihood of diagonal Gaussians, row by row: Gales (1998, 1999).

MLLT and fMLLR both maximise count * log |det A| + the sum over rows i of w_i k_i' - w_i G_i w_i' / 2, where the rows
w_i are those of A, with an offset behind them for fMLLR.
"""

import math
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel, lanes
from seqkit.native.threads import single_threaded_blas


class RowStatistics(NamedTuple):
    count: float  # type: ignore[assignment]
    linear: np.ndarray  # (dim, columns) the k_i
    quadratic: np.ndarray  # (dim, columns, columns) the G_i

    def plus(self, other: "RowStatistics", weight: float = 1.0) -> "RowStatistics":
        linear, quadratic = self.linear + weight * other.linear, self.quadratic + weight * other.quadratic
        return RowStatistics(self.count + weight * other.count, linear, quadratic)


def weighted_scatter(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column i of `weights`, (n, dim), the sum of weights[t, i] v_t v_t' over `vectors`, (n, columns)."""
    vectors, weights, columns = np.asarray(vectors, np.float32), np.asarray(weights, np.float32), vectors.shape[1]
    lower = np.tril_indices(columns)
    total, products = np.zeros((len(lower[0]), weights.shape[1])), lanes.zeros(len(lower[0]), 256)
    with single_threaded_blas():  # or the float32 sums would depend on the cores, outside the pool
        for start in range(0, len(vectors), products.shape[1]):
            block = slice(start, start + products.shape[1])
            across = vectors[block].T.copy()
            _products(across, products)
            total += products[:, : across.shape[1]] @ weights[block]
    scatter = np.empty((weights.shape[1], columns, columns))
    scatter[:, lower[0], lower[1]] = scatter[:, lower[1], lower[0]] = total.T
    return scatter


@kernel
def _products(rows: np.ndarray, out: np.ndarray) -> None:
    """The product of each pair of rows, in the order of `np.tril_indices`."""
    for i in range(len(rows)):
        for j in range(i + 1):
            one, other, product = rows[i], rows[j], out[i * (i + 1) // 2 + j]
            for t in range(len(one)):
                product[t] = one[t] * other[t]


def objective(stats: RowStatistics, matrix: np.ndarray) -> float:
    """The function above, for each frame."""
    quadratic = np.einsum("ij,ijk,ik->", matrix, stats.quadratic, matrix)
    determinant = np.linalg.slogdet(matrix[:, : len(matrix)])[1]
    return float(determinant + ((matrix * stats.linear).sum() - quadratic / 2) / stats.count)


def maximise(stats: RowStatistics, *, sweeps: int = 40) -> np.ndarray:
    """The best (dim, columns) matrix that `sweeps` passes over the rows reach, starting from the identity."""
    dim, columns = stats.linear.shape
    matrix = np.eye(dim, columns)
    # A ridge towards the identity, far too weak to matter unless some direction has no data at all.
    ridge = 1e-7 * np.trace(stats.quadratic, axis1=1, axis2=2)[:, None] / columns + 1e-30
    inverses = np.linalg.inv(stats.quadratic + ridge[:, :, None] * np.eye(columns))
    optima = np.einsum("ijk,ik->ij", inverses, stats.linear + ridge * matrix)
    _sweep(float(stats.count), inverses, optima, sweeps, matrix, np.eye(dim))
    return matrix if np.isfinite(matrix).all() else np.eye(dim, columns)


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(min(len(a), len(b))):
        total += a[i] * b[i]
    return total


@kernel
def _sweep(
    count: float, inverses: np.ndarray, optima: np.ndarray, sweeps: int, matrix: np.ndarray, cofactors: np.ndarray
) -> None:
    """`optima` are the best rows were there no determinant, and `cofactors` is the inverse of A, transposed."""
    dim, columns = matrix.shape
    direction = np.empty(columns)
    for _ in range(sweeps):
        for i in range(dim):
            cofactor, row = cofactors[i], matrix[i]
            for j in range(columns):
                direction[j] = _dot(inverses[i, j], cofactor)
            a, b = _dot(direction, cofactor), _dot(optima[i], cofactor)
            root = math.sqrt(b * b + 4 * a * count)
            step = 2 * count / (b + root) if b >= 0 else 2 * count / (b - root)  # of the two, the one nearer zero
            for j in range(columns):
                row[j] = optima[i, j] + step * direction[j]
            # Sherman-Morrison: the new row meets its own cofactors in 1, and all others in 0.
            growth = _dot(row, cofactor)
            for j in range(dim):
                cofactor[j] /= growth
            for other in range(dim):
                if other != i:
                    changed = cofactors[other]
                    overlap = _dot(row, changed)
                    for j in range(dim):
                        changed[j] -= overlap * cofactor[j]
