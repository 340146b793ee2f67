"""A lattice whose arcs are aligned with tied states once and for all, so that an iteration only has to rescore it.

An arc is a chain of runs, each one state for some frames. Arcs overlap heavily, so each pair of a frame and a pdf is
listed once, as a cell. Cells are sorted by pdf and then by frame, which makes every run a range of them.
"""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import unsigned
from seqkit.search.lattice import Lattice


class StateLattice(NamedTuple):
    words: Lattice  # its acoustic scores are those of the HMMs' transitions alone
    correct: np.ndarray  # (arcs,) bool: whether a path that says the transcript can take it
    errors: np.ndarray  # (arcs,) float32 frames of a wrong phone
    accuracy: np.ndarray  # (arcs,) float32 correct phones less inserted ones
    first_run: np.ndarray  # (arcs + 1,)
    start: np.ndarray  # (runs,) the first cell of each
    stop: np.ndarray  # (runs,)
    frame: np.ndarray  # (cells,) int32
    pdf: np.ndarray  # (cells,) int32

    def arc_sums(self, values: np.ndarray) -> np.ndarray:
        """From a value for each cell to their sum along each arc, in float64."""
        sums = np.empty(len(self.correct))
        _arc_sums(self.first_run, self.start, self.stop, np.ascontiguousarray(values, np.float64), sums)
        return sums

    def cell_sums(self, values: np.ndarray) -> np.ndarray:
        """From a value for each arc to the sum over the arcs through each cell: the transpose of `arc_sums`."""
        steps = np.zeros(len(self.frame) + 1)
        _cell_steps(self.first_run, self.start, self.stop, np.ascontiguousarray(values, np.float64), steps)
        return np.cumsum(steps[:-1])


@kernel
def _arc_sums(first_run: np.ndarray, start: np.ndarray, stop: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    before = np.zeros(len(values) + 1)
    for cell in range(len(values)):
        before[cell + 1] = before[cell] + values[cell]
    for arc in range(len(sums)):
        total = 0.0
        for run in range(unsigned(first_run[arc]), unsigned(first_run[arc + 1])):
            total += before[stop[run]] - before[start[run]]
        sums[arc] = total


@kernel
def _cell_steps(
    first_run: np.ndarray, start: np.ndarray, stop: np.ndarray, values: np.ndarray, steps: np.ndarray
) -> None:
    for arc in range(len(values)):
        for run in range(unsigned(first_run[arc]), unsigned(first_run[arc + 1])):
            steps[start[run]] += values[arc]
            steps[stop[run]] -= values[arc]
