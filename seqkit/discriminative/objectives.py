"""The MMI and MPE objectives of a lattice, and their derivatives by the log-likelihood of each cell.

A path weighs exp(scale * acoustic + language model). Each function returns the objective and, for each cell, its
derivative over `scale`. Where that is positive it is the cell's numerator occupancy, and where negative its denominator
occupancy: what the two would have in common is cancelled, as in Povey et al. (2008).
"""

from typing import NamedTuple

import numpy as np

from seqkit.discriminative.state_lattice import StateLattice
from seqkit.native import kernel
from seqkit.search.lattice import Lattice, forward_backward


def mmi(lattice: StateLattice, loglikes: np.ndarray, scale: float, boost: float = 0.0) -> tuple[float, np.ndarray]:
    """The log posterior of the transcript, with each rival's weight raised by exp(boost * its frames in error)."""
    scores = _arc_scores(lattice, loglikes, scale)
    numerator = _sweep(lattice.words, np.where(lattice.correct, scores, -np.inf))
    denominator = _sweep(lattice.words, scores + boost * lattice.errors.astype(np.float64))
    return numerator.total - denominator.total, lattice.cell_sums(numerator.posterior - denominator.posterior)


def mpe(lattice: StateLattice, loglikes: np.ndarray, scale: float) -> tuple[float, np.ndarray]:
    """The expected phone accuracy of a path: correct phones less inserted ones."""
    words, paths = lattice.words, _sweep(lattice.words, _arc_scores(lattice, loglikes, scale))
    before, after = np.zeros((2, len(words.time)))
    _expect(words, paths.posterior, lattice.accuracy, before, after)
    through = before[words.source] + lattice.accuracy + after[words.target]
    return float(before[-1]), lattice.cell_sums(paths.posterior * (through - before[-1]))


def _arc_scores(lattice: StateLattice, loglikes: np.ndarray, scale: float) -> np.ndarray:
    words = lattice.words
    return scale * (lattice.arc_sums(loglikes) + words.acoustic) + words.lm + words.lexical


class _Paths(NamedTuple):
    total: float  # the log of their summed weights
    posterior: np.ndarray  # (arcs,)


def _sweep(words: Lattice, scores: np.ndarray) -> _Paths:
    forward, backward = forward_backward(words, scores)
    return _Paths(float(forward[-1]), np.exp(forward[words.source] + scores + backward[words.target] - forward[-1]))


@kernel
def _expect(words: Lattice, posterior: np.ndarray, value: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    """The expected sum of `value` before each node, and after it, on the paths through that node."""
    passing = np.zeros(len(before))  # the posterior of each node
    for arc in range(len(value)):
        passing[words.target[arc]] += posterior[arc]
    passing[0] = 1.0
    for arc in range(len(value)):
        source, target = words.source[arc], words.target[arc]
        if posterior[arc] > 1e-200:
            before[target] += posterior[arc] / passing[target] * (before[source] + value[arc])
    for arc in range(len(value) - 1, -1, -1):
        source, target = words.source[arc], words.target[arc]
        if posterior[arc] > 1e-200:
            after[source] += posterior[arc] / passing[source] * (after[target] + value[arc])
