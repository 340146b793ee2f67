"""Sequences laid end to end, as every kind of model takes them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqkit.errors import InputError
from seqkit.ragged import offsets

MAX_VALUE = 1e100  # whose square can still be summed


class Sequences(NamedTuple):
    values: np.ndarray  # (samples, dim) float64, finite and C-contiguous
    lengths: np.ndarray  # (sequences,) int64, each 1 or more
    path: np.ndarray | None = None  # (samples,) int64 states from which training is to start
    pool: np.ndarray | None = None  # the values of all classes, where these are one's: its model must score them too

    @property
    def first(self) -> np.ndarray:
        """(sequences + 1,): sequence i has the samples first[i]:first[i + 1]."""
        return offsets(self.lengths)

    @property
    def position(self) -> np.ndarray:
        """(samples,) the place of each in its own sequence, from 0."""
        return np.arange(len(self.values)) - np.repeat(self.first[:-1], self.lengths)

    def split(self, rows: np.ndarray | None = None) -> list[np.ndarray]:
        """Each sequence's part of the values, or of any array with a row for each sample."""
        return np.split(self.values if rows is None else rows, self.first[1:-1])

    def past(self, order: int, at_start: bool = False) -> np.ndarray:
        """(order, dim) for a sample to continue, the latest first: the end of the data, or else its beginning."""
        return (self.values[:order] if at_start else self.values[len(self.values) - order :])[::-1].copy()

    def where(self, keep: np.ndarray) -> "Sequences":
        """The sequences for which `keep`, (sequences,), is true."""
        rows = np.repeat(keep, self.lengths)
        path = None if self.path is None else self.path[rows]
        return Sequences(self.values[rows], self.lengths[keep], path, self.values)


def as_sequences(values: ArrayLike, lengths: ArrayLike | None = None, path: ArrayLike | None = None) -> Sequences:
    """Check what a user gives: (samples,) or (samples, dim) numbers, and the lengths that part them into sequences."""
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError("the data must be one array of numbers; join several, and give their lengths") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"the data must have the shape (samples,) or (samples, dimensions), and not {array.shape}")
    array = array.reshape(len(array), -1)
    if not (usable := np.abs(array) <= MAX_VALUE).all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(f"sample {row} has {array[row, column]} in dimension {column}; part the sequence there")
    sizes = np.atleast_1d(len(array) if lengths is None else lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or sizes.sum() != len(array) or sizes.min() < 1:
        raise InputError(f"the lengths must be whole numbers above 0 that add up to the {len(array)} samples")
    if path is not None and np.shape(path) != (len(array),):
        raise InputError(f"the path has {np.size(path)} states, but the data has {len(array)} samples")
    return Sequences(array, sizes.astype(np.int64), None if path is None else np.asarray(path))


def windows(values: np.ndarray, samples: np.ndarray, order: int) -> np.ndarray:
    """(samples, order + 1, dim): each of these rows of `values`, then those before it, the latest first."""
    return values[np.maximum(samples[:, None] - np.arange(order + 1), 0)]


def quantisation_steps(values: np.ndarray) -> np.ndarray:
    """(dim,) the spacing of the grid on which each column lies, or 0 where values seldom repeat."""
    steps = np.zeros(values.shape[1])
    if len(values) > 20_000:  # at random, since a stride could fall in step with a periodic series
        values = values[np.random.default_rng(0).choice(len(values), 20_000, replace=False)]
    columns = np.sort(values.T)
    repeats = (columns[:, 1:] == columns[:, :-1]).sum(axis=1)
    for d in np.flatnonzero((repeats > len(values) / 20) & (np.ptp(columns, axis=1) > 0)):
        levels, counts = np.unique(columns[d], return_counts=True)
        gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
        steps[d] = np.median(np.repeat(np.minimum(gaps[:-1], gaps[1:]), counts - 1))
    return steps
