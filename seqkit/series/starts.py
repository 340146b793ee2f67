"""First guesses at the state of each sample."""

import numpy as np

from seqkit.series.sequences import Sequences

_POINTS = 4000  # from which the centres of clusters are found
_ROUNDS = 10


def equal_parts(data: Sequences, states: int) -> np.ndarray:
    """(samples,): each sequence passes through the states at an even pace."""
    return data.position * states // np.repeat(data.lengths, data.lengths)


def by_rank(values: np.ndarray, states: int) -> np.ndarray:
    """(samples,): equal groups of `values`, (samples,), from the lowest to the highest."""
    path = np.empty(len(values), np.int64)
    path[np.argsort(values, kind="stable")] = np.arange(len(values)) * states // len(values)
    return path


def local_means(values: np.ndarray, reach: int) -> np.ndarray:
    """Each row averaged with `reach` rows on either side, which brings out regimes that single samples hide."""
    sums = np.cumsum(np.pad(values - values.mean(axis=0), ((reach + 1, reach), (0, 0))), axis=0)
    return (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)


def clusters(values: np.ndarray, count: int, rng: np.random.Generator, tries: int = 1) -> np.ndarray:
    """(samples,) by k-means on standardised columns, the best of so many `tries`."""
    scaled = values - values.mean(axis=0)
    scaled /= np.where((values != values[0]).any(axis=0), np.maximum(scaled.std(axis=0), 1e-150), np.inf)
    points = scaled[rng.permutation(len(scaled))[: max(_POINTS, 10 * count)]]
    centres = min((_k_means(points, count, rng) for _ in range(tries)), key=lambda found: found[0])[1]
    return np.concatenate([_nearest(scaled[at : at + _POINTS], centres) for at in range(0, len(scaled), _POINTS)])


def _k_means(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """The squared error and the centres. They start far apart, as in Arthur and Vassilvitskii (2007)."""
    centres, distance = np.empty((count, points.shape[1])), np.full(len(points), 1e100)
    for centre in centres:
        chances = np.cumsum(distance)
        centre[:] = points[np.searchsorted(chances, rng.random() * chances[-1])]
        distance = np.minimum(distance, ((points - centre) ** 2).sum(axis=1))
    for _ in range(_ROUNDS):
        nearest = _nearest(points, centres)
        sizes = np.bincount(nearest, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(nearest, column, count) for column in points.T])
        np.divide(sums, sizes, out=centres, where=sizes > 0)
    # Rounded, so that noise in the last digits does not choose between two orders of the same centres.
    return round(((points - centres[nearest]) ** 2).mean(), 6), centres


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
