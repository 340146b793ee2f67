"""Principal component analysis."""

from collections.abc import Iterable

import numpy as np

from seqkit.errors import InputError
from seqkit.native.threads import ordered_map


def mean_and_covariance(blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Of all the rows of (frames, dim) blocks, in one pass and in float64."""
    blocks = filter(len, blocks)
    first = next(blocks, np.zeros((0, 0)))
    # Sums about a point among the data lose nothing to a large mean.
    origin = first.sum(axis=0, dtype=np.float64) / max(len(first), 1)

    def moments(block: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        centred = block - origin
        return len(block), centred.sum(axis=0), centred.T @ centred

    count, sums, scatter = moments(first)
    for more, more_sums, more_scatter in ordered_map(moments, blocks):
        count, sums, scatter = count + more, sums + more_sums, scatter + more_scatter
    if count < 2:
        raise InputError("a transform needs two frames or more")
    return origin + sums / count, scatter / count - np.outer(sums, sums) / count**2


def principal_axes(covariance: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Variances, largest first, and their axes as rows. Those up to `least` times the largest are left out."""
    variance, axes = np.linalg.eigh(covariance)
    keep = np.flatnonzero(variance > max(least * variance[-1], 0))[::-1]
    return variance[keep], axes.T[keep]


def whitening(covariance: np.ndarray, least: float) -> np.ndarray:
    """Rows that turn `covariance` into the identity, without the directions in which it is all but zero."""
    variance, axes = principal_axes(covariance, least)
    return axes / np.sqrt(variance)[:, None]


def leading(rows: np.ndarray, dim: int) -> np.ndarray:
    """The first `dim` of the directions in which the data vary."""
    if dim > len(rows):
        raise InputError(f"--dim is {dim}, but the frames vary in only {len(rows)} directions; lower it")
    return rows[:dim]


def with_fixed_signs(rows: np.ndarray) -> np.ndarray:
    """Each row with its largest weight positive, whichever sign LAPACK chose."""
    return rows * np.sign(rows[np.arange(len(rows)), abs(rows).argmax(axis=1)])[:, None]


def centring(rows: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """[A b] in float32, which sends `mean` to zero."""
    rows = with_fixed_signs(rows)
    return np.column_stack([rows, -rows @ mean]).astype(np.float32, order="C")


def pca(blocks: Iterable[np.ndarray], dim: int, *, normalize_variance: bool = False) -> np.ndarray:
    """The (dim, n + 1) affine projection of (frames, n) blocks on their leading axes, perhaps scaled to variance 1."""
    mean, covariance = mean_and_covariance(blocks)
    rows = whitening(covariance, 1e-12) if normalize_variance else principal_axes(covariance, 1e-12)[1]
    return centring(leading(rows, dim), mean)
