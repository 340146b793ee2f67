"""The M step for a chain: counts into probabilities."""

import numpy as np

from seqkit.markov.dense import LEAST
from seqkit.native import kernel


def normalised(counts: np.ndarray, pseudo_count: float = 0, allowed: np.ndarray | None = None) -> np.ndarray:
    """Each row of `counts` as probabilities, with `pseudo_count` shared out among the entries that are `allowed`.

    Those are all, or the ones above zero there. None of them falls below `LEAST`, and a row without counts is even.
    """
    table = np.array(np.ones(counts.shape) if allowed is None else allowed, np.float64, order="C")
    rows = np.array(counts, np.float64, order="C").reshape(-1, table.shape[-1])
    normalise(rows, float(pseudo_count), table.reshape(rows.shape))
    return table


@kernel
def normalise(counts: np.ndarray, pseudo_count: float, table: np.ndarray) -> None:
    extra = pseudo_count + 1e-100
    for i in range(len(table)):
        allowed, total = 0, extra
        for j in range(table.shape[1]):
            if table[i, j] > 0:
                allowed, total = allowed + 1, total + counts[i, j]
        for j in range(table.shape[1]):
            if table[i, j] > 0:
                table[i, j] = max((counts[i, j] + extra / allowed) / total, LEAST)
