"""The M step for mixtures, and growing them by splitting."""

import numpy as np

from seqkit.markov.mixtures import Mixtures
from seqkit.markov.statistics import mean_and_variance

MIN_WEIGHT = 1e-5


def pdf_counts(mixtures: Mixtures, stats: np.ndarray) -> np.ndarray:
    """(pdfs,) the frames that each pdf had."""
    return np.add.reduceat(stats[:, 0], mixtures.first[:-1])


def reestimate(
    mixtures: Mixtures, stats: np.ndarray, variance_floor: np.ndarray, *, min_count: float = 10, remove: bool = True
) -> Mixtures:
    """The maximum-likelihood mixtures for `stats` from `accumulate`.

    A Gaussian with fewer than `min_count` frames keeps its mean and variance. Under `remove` it is dropped instead,
    unless it is the heaviest of its pdf. A pdf without any data stays as it was.
    """
    count, pdf = stats[:, 0], mixtures.pdf
    mean, variance = (estimate.astype(np.float32) for estimate in mean_and_variance(stats))
    np.maximum(variance, variance_floor, out=variance, casting="same_kind")
    starved = (count < min_count) | (count <= 0)
    mean[starved], variance[starved] = mixtures.mean[starved], mixtures.variance[starved]

    total = pdf_counts(mixtures, stats)[pdf]
    weight = np.where(total > 0, np.maximum(count / np.maximum(total, 1e-30), MIN_WEIGHT), mixtures.weight)
    if remove and starved.any():
        keep = ~starved | (count == np.maximum.reduceat(count, mixtures.first[:-1])[pdf])
        pdf, weight, mean, variance = pdf[keep], weight[keep], mean[keep], variance[keep]
    weight /= np.bincount(pdf, weight)[pdf]
    return Mixtures(_offsets(np.bincount(pdf)), weight.astype(np.float32), mean, variance)


def share_out(counts: np.ndarray, total: int, *, power: float = 0.25, min_count: float = 20) -> np.ndarray:
    """How many of `total` Gaussians each pdf should have: in proportion to its frames to the `power`, as in Kaldi.

    Each gets at least one, and beyond that no more than one for every `min_count` frames.
    """
    claim, most = counts**power, np.maximum(counts // min_count, 1)
    low, high = 0.0, total / max(claim[claim > 0].min(initial=np.inf), 1e-9)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if np.minimum((middle * claim) // 1 + 1, most).sum() <= total else (low, middle)
    return np.minimum((low * claim) // 1 + 1, most).astype(np.int64)


def split(mixtures: Mixtures, sizes: np.ndarray, rng: np.random.Generator, *, distance: float = 0.1) -> Mixtures:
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
        mixtures = Mixtures(_offsets(np.add.reduceat(copies, mixtures.first[:-1])), weight, mean, variance)
    return mixtures


def _offsets(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
