"""Heteroscedastic LDA: Kumar and Andreou (1998), by the row updates of Gales (1999), smoothed as in Burget (2004).

It seeks the square matrix under which the frames are likeliest, when each class has its own diagonal Gaussian in the
first `dim` dimensions and all share one in the others, which are then dropped.
"""

from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.native.threads import single_threaded_blas
from seqkit.transforms.constrained import RowStatistics, maximise
from seqkit.transforms.pca import centring, leading, whitening

MAX_VALUES = 1 << 27  # of the statistics: a gigabyte


class ClassCovariances(NamedTuple):
    count: np.ndarray  # type: ignore[assignment]  # (classes,)
    sums: np.ndarray  # (classes, n)
    scatter: np.ndarray  # (classes, n (n + 1) / 2): the lower triangle of the sum of x x'

    @classmethod
    def empty(cls, classes: int, n: int) -> "ClassCovariances":
        if classes * n * (n + 1) // 2 > MAX_VALUES:
            raise InputError(
                f"HLDA would need {classes * n * (n + 1) * 4 / 2**30:.1f} GB for {classes} classes of {n} dimensions; "
                "lower --splice, or take the classes from a model with fewer states"
            )
        return cls(np.zeros(classes), np.zeros((classes, n)), np.zeros((classes, n * (n + 1) // 2)))

    def add(self, frames: np.ndarray, classes: np.ndarray) -> None:
        """`frames` is (frames, n) and `classes` (frames,)."""
        order, lower = np.argsort(classes, kind="stable"), np.flatnonzero(np.tri(frames.shape[1]))
        found, first = np.unique(classes[order], return_index=True)
        for number, rows in zip(found, np.split(order, first[1:]), strict=False):
            own = frames[rows].astype(np.float64)
            self.count[number] += len(own)
            self.sums[number] += own.sum(axis=0)
            self.scatter[number] += (own.T @ own).take(lower)


class Hlda(NamedTuple):
    matrix: np.ndarray  # (dim, n + 1) float32, to zero mean and unit variance within the classes
    objective: list[float]  # log-likelihood a frame above one full Gaussian's: at the start, then after each iteration


def hlda(
    stats: ClassCovariances,
    dim: int,
    *,
    smoothing: float = defaults.HLDA_SMOOTHING,
    num_iters: int = defaults.HLDA_ITERS,
) -> Hlda:
    """Start from LDA and improve on it `num_iters` times. Columns that repeat others, or are constant, do no harm."""
    count, sums, within = (part[stats.count > 0] for part in stats)
    if len(count) < 2:
        raise InputError("HLDA needs frames of two classes or more; is any frame aligned to speech?")
    share, (i, j) = count / count.sum(), np.tril_indices(sums.shape[1])
    mean = sums.sum(axis=0) / count.sum()
    with single_threaded_blas():
        total = _unpacked(within.sum(axis=0) / count.sum(), i, j) - np.outer(mean, mean)
        for scatter, own, frames in zip(within, sums, count, strict=True):  # in place, as there may be a gigabyte
            scatter -= own[i] * own[j] / frames
        pooled = within.sum(axis=0) / count.sum()
        # A trace of the total keeps a class that is constant in some direction from being infinitely likely.
        within += smoothing * pooled
        within /= (count + smoothing)[:, None]
        within += 1e-6 * total[i, j]

        scale = 1 / np.sqrt(np.maximum(np.diag(total), 1e-6 * mean**2 + 1e-30))
        white = whitening(total * np.outer(scale, scale), 1e-7) * scale
        leading(white, dim)  # refuses a `dim` that the data cannot fill
        turn = np.linalg.eigh(white @ _unpacked(share @ within, i, j) @ white.T)[1].T  # LDA
        objective, twice = [], np.where(i == j, 1.0, 2.0)
        for iteration in range(num_iters + 1):
            # `turn` acts on whitened frames, so rows of unit length have unit variance over all the data.
            turn = turn / np.linalg.norm(turn, axis=1, keepdims=True)
            rows = turn @ white
            variance = within @ (rows[:, i] * rows[:, j] * twice).T
            # A dropped row may come to fit the classes better than a kept one, and no gradual step would swap them.
            best = np.argsort(share @ np.log(variance), kind="stable")
            turn, rows, variance = turn[best], rows[best], variance[:, best[:dim]]
            objective.append(float(np.linalg.slogdet(turn)[1] - share @ np.log(variance).sum(axis=1) / 2))
            if iteration < num_iters:
                quadratic = np.tile(turn @ turn.T, (len(turn), 1, 1))
                quadratic[:dim] = rows @ _unpacked((share[:, None] / variance).T @ within, i, j) @ rows.T
                turn = maximise(RowStatistics(1.0, np.zeros(turn.shape), quadratic), sweeps=10) @ turn
    return Hlda(centring(rows[:dim] / np.sqrt(share @ variance)[:, None], mean), objective)


def _unpacked(triangles: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    full = np.empty((*triangles.shape[:-1], i[-1] + 1, i[-1] + 1))
    full[..., i, j] = full[..., j, i] = triangles
    return full
