"""Rows of unequal length, laid end to end in one array: row i is items[first[i]:first[i + 1]]."""

from collections.abc import Sequence

import numpy as np


def offsets(sizes: np.ndarray | Sequence[int]) -> np.ndarray:
    """(rows + 1,) int64: where each row of these sizes starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def gather(first: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick some `rows`. Returns their offsets when laid end to end anew, and the old index of each of their items."""
    sizes = first[rows + 1] - first[rows]
    starts = offsets(sizes)
    return starts, np.arange(starts[-1]) + np.repeat(first[rows] - starts[:-1], sizes)


def batch_edges(first: np.ndarray, size: int) -> list[int]:
    """Cut the rows into batches of about `size` items. Batch b has the rows edges[b]:edges[b + 1]."""
    return [*np.flatnonzero(np.diff(first[:-1] // size, prepend=-1)).tolist(), len(first) - 1]
