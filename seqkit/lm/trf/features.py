"""The features of a text, their statistics, and the score s(x): the summed weight of those that fire in a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.index import ABSENT, Index, build_index, look_up, starts_in_rows
from seqkit.lm.trf.templates import COLUMNS, EDGE, SLOTS, WITH_EDGES, Grid, keys_of, offsets_of, rows_of, slots_of
from seqkit.native import kernel, lanes
from seqkit.native.threads import ordered_map

_ROWS_AT_ONCE = 1 << 16
_AHEAD = 64  # rows


class Features:
    """For each template, the rising uint64 keys of its features. They are numbered in that order."""

    def __init__(self, keys: dict[str, np.ndarray]) -> None:
        self.keys = keys
        counts = [len(own) for own in keys.values()]
        self.count = sum(counts)
        self.first = dict(zip(keys, np.cumsum([0, *counts[:-1]]).tolist(), strict=True))
        offsets = [offsets_of(slots_of(template)) for template in keys]
        bounds = [np.arange(len(own) + 1, dtype=np.uint32) + self.first[template] for template, own in keys.items()]
        self.index = build_index(offsets, list(keys.values()), bounds)  # to a range of just the feature's number

    def firings(self, grid: Grid) -> np.ndarray:
        """The feature of each template that ends at each word, or at the edge after a sentence, or else `ABSENT`.

        The shape is (templates, words + sentences).
        """
        return starts_in_rows(self.index, grid.cells, rows_of(grid.starts, grid.lengths + 1))

    def scores(self, weights: np.ndarray, grid: Grid) -> np.ndarray:
        """s(x) of each sentence."""
        rows = rows_of(grid.starts, grid.lengths + 1)
        totals = np.zeros(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            _add_weights(weights, starts_in_rows(self.index, grid.cells, rows[part]), totals[part])
        return np.add.reduceat(totals, np.cumsum(grid.lengths + 1) - grid.lengths - 1)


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
def score_row(index: Index, weights: np.ndarray, cells: np.ndarray, row: int, found: np.ndarray) -> float:
    """The summed weight of the features that end in one row of the grid."""
    total = 0.0
    for template in range(look_up(index, cells, row, found)):
        total += weights[found[template, 0]] * (found[template, 1] != 0)
    return total


@kernel
def _add_weights(weights: np.ndarray, firings: np.ndarray, totals: np.ndarray) -> None:
    for numbers in firings:
        for i in range(len(totals)):
            lanes.prefetch(weights, numbers[min(i + _AHEAD, len(totals) - 1)])
            totals[i] += weights[numbers[i]] * (numbers[i] != ABSENT)
