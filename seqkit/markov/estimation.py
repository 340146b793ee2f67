"""The M step for mixtures, and growing them by splitting."""

import numpy as np

from seqkit.markov.mixtures import Mixtures
from seqkit.native import kernel
from seqkit.ragged import offsets

MIN_WEIGHT = 1e-5


def pdf_counts(mixtures: Mixtures, stats: np.ndarray) -> np.ndarray:
    """(pdfs,) the frames that each pdf had."""
    return np.add.reduceat(stats[:, 0], mixtures.first[:-1])


def reestimate(
    mixtures: Mixtures,
    stats: np.ndarray,
    variance_floor: np.ndarray,
    *,
    min_count: float = 10,
    remove: bool = True,
    smoothing: float = 0,
) -> Mixtures:
    """The maximum-likelihood mixtures for `stats` from `accumulate`.

    A Gaussian with fewer than `min_count` frames keeps its mean and variance. Under `remove` it is dropped instead,
    unless it is the heaviest of its pdf. A pdf without any data stays as it was. `smoothing` adds to each variance
    that many frames of its pdf's average one: the likelihood is then a little lower, but higher on new data.
    """
    if stats.shape != (len(mixtures.weight), 1 + 2 * mixtures.dim):
        raise ValueError("the statistics are not those of these mixtures")
    count, pdf, mean, variance = stats[:, 0], mixtures.pdf, mixtures.mean.copy(), mixtures.variance.copy()
    starved, floor = (count < min_count) | (count <= 0), np.full(mixtures.dim, variance_floor, np.float64)
    _estimate(stats, mixtures.first.copy(), starved, floor, float(smoothing), mean, variance)

    total = pdf_counts(mixtures, stats)[pdf]
    weight = np.where(total > 0, np.maximum(count / np.maximum(total, 1e-30), MIN_WEIGHT), mixtures.weight)
    if remove and starved.any():
        keep = ~starved | (count == np.maximum.reduceat(count, mixtures.first[:-1])[pdf])
        pdf, weight, mean, variance = pdf[keep], weight[keep], mean[keep], variance[keep]
    weight /= np.bincount(pdf, weight)[pdf]
    return Mixtures(offsets(np.bincount(pdf)).astype(np.int32), weight.astype(np.float32), mean, variance)


@kernel
def _estimate(
    stats: np.ndarray,
    first: np.ndarray,
    starved: np.ndarray,
    floor: np.ndarray,
    smoothing: float,
    mean: np.ndarray,
    variance: np.ndarray,
) -> None:
    dim = len(floor)
    pooled = np.empty(dim)
    for pdf in range(len(first) - 1):
        pooled[:], total = 0, 0.0
        for g in range(first[pdf], first[pdf + 1]):
            if not starved[g]:
                count, sums, squares = stats[g, 0], stats[g, 1:], stats[g, 1 + dim :]
                total += count
                for d in range(dim):
                    pooled[d] += squares[d] - sums[d] * sums[d] * (1 / count)
        for g in range(first[pdf], first[pdf + 1]):
            if not starved[g]:
                count, sums, squares = stats[g, 0], stats[g, 1:], stats[g, 1 + dim :]
                for d in range(dim):
                    mean[g, d] = centre = sums[d] * (1 / count)
                    scatter = squares[d] - sums[d] * centre + pooled[d] * (smoothing / total)
                    variance[g, d] = max(scatter * (1 / (count + smoothing)), floor[d])


def share_out(claims: np.ndarray, total: int, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `claims` that add up to `total`, as far as the bounds on each allow."""

    def shares(scale: float) -> np.ndarray:
        return np.maximum(np.minimum(np.floor(scale * claims) + 1, most), least)

    low, high = 0.0, total / claims[claims > 0].min(initial=np.inf)
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if shares(middle).sum() <= total else (low, middle)
    return shares(low).astype(np.int64)


def split(mixtures: Mixtures, sizes: np.ndarray, rng: "np.random.Generator", *, distance: float = 0.03) -> Mixtures:
    """Halve the heaviest Gaussians until pdf p has `sizes[p]`, moving the halves `distance` deviations each way."""
    while (wanted := sizes - np.diff(mixtures.first)).max() > 0:
        pdf = mixtures.pdf
        by_weight = np.lexsort((-mixtures.weight, pdf))
        copies = np.ones(len(pdf), np.int64)
        copies[by_weight[np.arange(len(pdf)) - mixtures.first[pdf] < wanted[pdf]]] = 2
        weight = np.repeat(mixtures.weight / copies.astype(np.float32), copies)
        mean, variance = np.repeat(mixtures.mean, copies, axis=0), np.repeat(mixtures.variance, copies, axis=0)
        new = (np.cumsum(copies) - 1)[copies == 2]
        step = distance * np.sqrt(variance[new]) * rng.standard_normal((len(new), mixtures.dim), np.float32)
        mean[new] += step
        mean[new - 1] -= step
        first = offsets(np.add.reduceat(copies, mixtures.first[:-1])).astype(np.int32)
        mixtures = Mixtures(first, weight, mean, variance)
    return mixtures
