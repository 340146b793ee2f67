"""The shape of the network: LSTM layers (Hochreiter and Schmidhuber, 1997) between two uses of one table of vectors.

The table serves as the input and as the output layer (Press and Wolf, 2017). The output has two levels, after Grave and
others (2017): the head holds the commonest symbols and a gate for each group of rarer ones, and a group's softmax is
computed only when one of its symbols is wanted. That is exactly normalised, at a fraction of the cost of one softmax.
"""

from typing import NamedTuple

import numpy as np

HEAD, GROWTH = 1024, 3  # symbols in the head, and the ratio of each group's end to its start


class Design(NamedTuple):
    """Symbol 0 stands for all rare words, 1 is </s>, and the other words follow by falling frequency.

    The table's rows are the gates of groups 1, 2... and then the symbols. Group 0 is the head.
    """

    symbols: int
    width: int
    layers: int
    head: int = HEAD

    @property
    def bounds(self) -> np.ndarray:
        """Group g is the rows bounds[g]:bounds[g + 1]."""
        ends = [self.head]
        while ends[-1] < self.symbols:
            ends.append(GROWTH * ends[-1])
        return np.append(0, np.minimum(ends, self.symbols) + len(ends) - 1)

    @property
    def gates(self) -> int:
        return len(self.bounds) - 2

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the weights. A layer's outputs are PyTorch's: input gates, forget gates, candidates and output gates."""
        rows, square = self.gates + self.symbols, (4 * self.width, self.width)
        shapes: dict[str, tuple[int, ...]] = {"table": (rows, self.width), "bias": (rows,)}
        for layer in range(self.layers):
            shapes |= {f"{layer}.input": square, f"{layer}.recurrent": square, f"{layer}.bias": square[:1]}
        return shapes

    def choices(self, rows: np.ndarray) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """The choices that lead to each of `rows`, whose probability is the product of theirs.

        For each group that is needed: its rows, the places in `rows` that choose within it, and what they choose.
        """
        bounds = self.bounds
        groups = np.searchsorted(bounds, rows, side="right") - 1
        found = [(slice(0, bounds[1]), np.arange(len(rows)), np.where(groups, groups - 1, rows))]
        for group in range(1, len(bounds) - 1):
            if len(places := np.flatnonzero(groups == group)):
                found.append((slice(bounds[group], bounds[group + 1]), places, rows[places] - bounds[group]))
        return found
