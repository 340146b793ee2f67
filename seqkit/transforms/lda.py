"""Linear discriminant analysis."""

from typing import NamedTuple

import numpy as np

from seqkit.errors import log
from seqkit.markov.statistics import add_by_class, moments
from seqkit.transforms.pca import with_fixed_signs


class ClassStatistics(NamedTuple):
    table: np.ndarray  # (classes, 1 + 2 dim) float64
    scatter: np.ndarray  # (dim, dim) float64 sum of x x' over all classes

    @classmethod
    def empty(cls, classes: int, dim: int) -> "ClassStatistics":
        return cls(np.zeros((classes, 1 + 2 * dim)), np.zeros((dim, dim)))

    def add(self, frames: np.ndarray, classes: np.ndarray) -> None:
        """`frames` is (frames, dim) and `classes` (frames,). A negative class leaves its frame out."""
        add_by_class(self.table, frames, classes)
        used = frames[classes >= 0].astype(np.float64)
        self.scatter[...] += used.T @ used


def lda(stats: ClassStatistics, dim: int) -> np.ndarray:
    """The (dim, input dim) projection that best parts the classes, scaled to unit variance within them."""
    if dim > len(stats.scatter):
        log.warning(
            "--dim is %d, but the frames have only %d dimensions, so LDA keeps them all", dim, len(stats.scatter)
        )
    count, sums, _ = moments(stats.table[stats.table[:, 0] > 0])
    mean = sums.sum(axis=0) / count.sum()
    of_means = (sums / count[:, None]).T @ sums / count.sum()
    between, within = of_means - np.outer(mean, mean), stats.scatter / count.sum() - of_means
    spread, axes = np.linalg.eigh(within)
    whiten = axes / np.sqrt(np.maximum(spread, 1e-8 * spread.max() + 1e-30))  # constant columns have no spread
    directions = np.linalg.eigh(whiten.T @ between @ whiten)[1][:, ::-1][:, :dim]
    return with_fixed_signs((whiten @ directions).T)
