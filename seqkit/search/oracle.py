"""The path through a lattice that comes closest to the reference."""

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.native import kernel
from seqkit.search.lattice import NO_PATH, NO_WORD, Lattice, Weights, arc_scores, first_arcs

MAX_CELLS = 2**27  # nodes times reference words, at 12 bytes each
_ERROR = 1e9  # outweighs any score, so scores only break ties


def oracle_path(lattice: Lattice, weights: Weights, reference: np.ndarray) -> np.ndarray:
    """The arcs of the best path among those with fewest errors. In `reference`, -2 is a word that the lattice lacks."""
    if len(lattice.time) * (len(reference) + 1) > MAX_CELLS:
        raise UtteranceError("its lattice is too large to align; shrink it with `seqkit lattice prune`")
    path = np.empty(len(lattice.time), np.int32)
    length = int(_closest(lattice, arc_scores(lattice, weights), np.array(reference, np.int32), path))
    if length < 0:
        raise UtteranceError(NO_PATH)
    return path[:length][::-1]


@kernel
def _closest(lattice: Lattice, scores: np.ndarray, reference: np.ndarray, path: np.ndarray) -> int:
    nodes, size, first = len(lattice.time), len(reference) + 1, first_arcs(lattice)
    cost = np.full((nodes, size), np.inf)
    came_by = np.empty((nodes, size), np.int32)  # twice the arc, plus 1 if it took a reference word; -1 for a deletion
    cost[0, 0] = 0.0
    for node in range(nodes):
        here = cost[node]
        for j in range(1, size):
            if here[j - 1] + _ERROR < here[j]:
                here[j], came_by[node, j] = here[j - 1] + _ERROR, -1
        for arc in range(first[node], first[node + 1]):
            word, there, step = lattice.word[arc], cost[lattice.target[arc]], came_by[lattice.target[arc]]
            for j in range(size):
                candidate, move = here[j] + _ERROR * (word != NO_WORD), 2 * arc
                if j and word != NO_WORD and here[j - 1] + _ERROR * (word != reference[j - 1]) < candidate:
                    candidate, move = here[j - 1] + _ERROR * (word != reference[j - 1]), 2 * arc + 1
                if candidate - scores[arc] < there[j]:
                    there[j], step[j] = candidate - scores[arc], move
    node, j, length = nodes - 1, size - 1, 0
    if cost[node, j] == np.inf:
        return -1
    while node:
        move = came_by[node, j]
        j -= move & 1
        if move >= 0:
            path[length], node = move // 2, lattice.source[move // 2]
            length += 1
    return length
