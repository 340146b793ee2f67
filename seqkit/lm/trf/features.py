"""The features of a text, their statistics, and the score s(x): the summed weight of those that fire in a sentence."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.index import Index, build_index, look_up, room_for
from seqkit.lm.trf.templates import COLUMNS, EDGE, SLOTS, WITH_EDGES, Grid, keys_of, offsets_of, rows_of, slots_of
from seqkit.native import kernel
from seqkit.native.casts import signed
from seqkit.native.threads import ordered_map

ROWS_AT_ONCE = 16


class Features:
    """For each template, the rising uint64 keys of its features. They are numbered in that order."""

    def __init__(self, keys: dict[str, np.ndarray]) -> None:
        self.keys = keys
        counts = [len(own) for own in keys.values()]
        self.count = sum(counts)
        self.first = dict(zip(keys, np.cumsum([0, *counts[:-1]]).tolist(), strict=True))

    @cached_property
    def index(self) -> Index:
        """From a key to the range that holds its feature's number alone."""
        offsets = [offsets_of(slots_of(template)) for template in self.keys]
        bounds = [np.arange(len(keys) + 1, dtype=np.uint32) + self.first[name] for name, keys in self.keys.items()]
        return build_index(offsets, list(self.keys.values()), bounds)

    def scores(self, weights: np.ndarray, grid: Grid) -> np.ndarray:
        """s(x) of each sentence."""
        scores = np.empty(len(grid.starts))
        _scores(self.index, weights, grid, room_for(self.index, ROWS_AT_ONCE), scores)
        return scores

    def firings(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """The number of a feature for each time that it fires, and where each sentence's part of that list ends."""
        numbers = np.empty((grid.lengths.sum() + len(grid.lengths)) * len(self.keys) + 1, np.uint32)
        ends = np.empty_like(grid.lengths)
        return numbers[: int(_firings(self.index, grid, room_for(self.index, ROWS_AT_ONCE), numbers, ends))], ends


class Moments(NamedTuple):
    """Of each feature's count in a sentence of the training text. Both are float32."""

    mean: np.ndarray
    variance: np.ndarray  # among sentences of one length, which stands in for the Hessian's diagonal


def extract(templates: Sequence[str], grid: Grid) -> tuple[Features, Moments]:
    """Every feature that fires in these sentences."""
    by_length = np.argsort(grid.lengths, kind="stable")
    lengths = grid.lengths[by_length]
    rows = rows_of(grid.starts[by_length], lengths + 1)  # with the edge after each sentence
    sentences = np.repeat(np.arange(len(lengths)), lengths + 1)

    def of_template(template: str) -> tuple[np.ndarray, ...]:
        values, edges = np.zeros((len(rows), SLOTS), np.uint16), np.zeros(len(rows), np.uint8)
        for slot, (row, column) in enumerate(slots_of(template)):
            values[:, slot] = read = grid.cells[(rows + row) * COLUMNS + column]
            edges += read == EDGE
        fires = edges <= (template in WITH_EDGES)
        keys, numbers = np.unique(keys_of(values)[fires], return_inverse=True)
        return keys, *_moments(numbers, sentences[fires], lengths)

    keys, means, variances = zip(*ordered_map(of_template, templates), strict=True)
    return Features(dict(zip(templates, keys, strict=True))), Moments(np.concatenate(means), np.concatenate(variances))


def _moments(numbers: np.ndarray, sentences: np.ndarray, lengths: np.ndarray) -> Moments:
    """From the feature and the sentence of each firing."""

    def squared_counts(groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each feature, the sum over groups of sentences of its count squared, divided by the group's size."""
        pairs, counts = np.unique(numbers << 32 | groups, return_counts=True)
        return np.bincount(pairs >> 32, counts**2 / sizes[pairs & 0xFFFFFFFF])

    spread = squared_counts(sentences, np.ones(len(lengths))) - squared_counts(lengths[sentences], np.bincount(lengths))
    return Moments(*((total / len(lengths)).astype(np.float32) for total in (np.bincount(numbers), spread.clip(0))))


@kernel
def score_rows(index: Index, weights: np.ndarray, cells: np.ndarray, start: int, stop: int, found: np.ndarray) -> float:
    """The summed weight of the features whose last slot is in these rows."""
    total = 0.0
    for row in range(start, stop, ROWS_AT_ONCE):
        for i in range(look_up(index, cells, row, min(row + ROWS_AT_ONCE, stop), found)):
            total += weights[found[i, 0]] * (found[i, 1] != 0)
    return total


@kernel
def _scores(index: Index, weights: np.ndarray, grid: Grid, found: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(scores)):
        scores[i] = score_rows(index, weights, grid.cells, grid.starts[i], grid.starts[i] + grid.lengths[i] + 1, found)


@kernel
def _firings(index: Index, grid: Grid, found: np.ndarray, numbers: np.ndarray, ends: np.ndarray) -> int:
    count = 0
    for sentence in range(len(ends)):
        stop = grid.starts[sentence] + grid.lengths[sentence] + 1
        for row in range(grid.starts[sentence], stop, ROWS_AT_ONCE):
            for i in range(look_up(index, grid.cells, row, min(row + ROWS_AT_ONCE, stop), found)):
                numbers[count] = found[i, 0]
                count += signed(found[i, 1] != 0)
        ends[sentence] = count
    return count
