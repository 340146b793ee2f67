"""The sentences of a training text in batches. A batch has a few parts, each of sentences of about one length."""

from typing import NamedTuple

import numpy as np

LONGEST = 256  # tokens; a longer sentence is learnt in pieces, each from rest


class Part(NamedTuple):
    starts: np.ndarray  # (pieces,) places in the text
    lengths: np.ndarray

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """(time, pieces): the place of each token to predict, and whether it is within its piece or only padding."""
        time = np.arange(self.lengths.max())[:, None]
        return self.starts + np.minimum(time, self.lengths - 1), time < self.lengths


class Batches:
    """Every epoch has the same number of batches, and parts of the same shapes, for which PyTorch keeps its code."""

    def __init__(self, is_end: np.ndarray, part_size: int, parts: int) -> None:
        """`is_end` marks each token that ends a sentence. A part has about `part_size` tokens."""
        ends = np.flatnonzero(is_end) + 1
        starts = np.append(0, ends[:-1])
        cuts = [np.arange(starts[i] + LONGEST, ends[i], LONGEST) for i in np.flatnonzero(ends - starts > LONGEST)]
        self._starts = np.sort(np.concatenate([starts, *cuts]))
        self._lengths = np.diff(self._starts, append=len(is_end))
        self._parts, self._bounds, rising = parts, [0], np.sort(self._lengths)
        while (first := self._bounds[-1]) < len(rising):
            padded = np.arange(1, len(ahead := rising[first : first + part_size]) + 1) * ahead
            self._bounds.append(first + max(int(np.count_nonzero(padded <= part_size)), 1))

    def __len__(self) -> int:
        return -(-(len(self._bounds) - 1) // self._parts)

    def shuffled(self, rng: np.random.Generator) -> list[list[Part]]:
        """One epoch. The parts of a batch range from short sentences to long ones."""
        order = rng.permutation(len(self._starts))
        order = order[np.argsort(self._lengths[order], kind="stable")]
        parts = [Part(self._starts[some], self._lengths[some]) for some in np.split(order, self._bounds[1:-1])]
        batches: list[list[Part]] = [[] for _ in range(len(self))]
        for first in range(0, len(parts), len(self)):
            for part, batch in zip(parts[first : first + len(self)], rng.permutation(len(self)), strict=False):
                batches[batch].append(part)
        return batches
