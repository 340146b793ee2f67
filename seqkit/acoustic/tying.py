"""From an alignment to tied triphones: statistics for each context, questions found from the data, and the tree."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqkit.acoustic import growing, topology, tree
from seqkit.acoustic.model import FIRST_STAY, AcousticModel
from seqkit.acoustic.topology import NEARNESSES, PLACES, STATES
from seqkit.acoustic.updates import variance_floor
from seqkit.markov.mixtures import single_gaussians
from seqkit.markov.statistics import add_by_class, mean_and_variance

MIN_LEAF_FRAMES = 30


class ContextStatistics(NamedTuple):
    key: np.ndarray  # (contexts,) int64: an index into an array of `_shape`
    table: np.ndarray  # (contexts, 1 + 2 dim) float64


def _shape(phones: int) -> tuple[int, ...]:
    return phones, STATES, phones, phones, PLACES, NEARNESSES  # phone, state, and then the tree's features


def context_statistics(
    is_noise: np.ndarray, frames: np.ndarray, labels: np.ndarray, first_frame: np.ndarray | None = None
) -> ContextStatistics:
    """Statistics for every state of every triphone in an alignment of `frames`."""
    (left, phone, right, place, near), _, duration = topology.segments(labels, first_frame)
    context = [np.where(is_noise[phone], 0, feature)[:, None] for feature in (left, right, place, near)]
    keys = np.ravel_multi_index((phone[:, None], np.arange(STATES), *context), _shape(len(is_noise)))
    key, row = np.unique(keys.ravel(), return_inverse=True)
    rows = np.full(len(labels), -1)
    rows[labels != topology.UNALIGNED] = np.repeat(row, duration.ravel())
    table = np.zeros((len(key), 1 + 2 * frames.shape[1]))
    add_by_class(table, frames, rows)
    return ContextStatistics(key, table)


def merge(parts: Iterable[ContextStatistics]) -> ContextStatistics:
    """Add up statistics in the order given."""
    rows: dict[int, int] = {}
    table = np.empty((0, 0))
    for part in parts:
        row = [rows.setdefault(key, len(rows)) for key in part.key.tolist()]
        if len(rows) > len(table) or not table.size:
            table = np.pad(table, ((0, 2 * len(rows) - len(table)), (0, part.table.shape[1] - table.shape[1])))
        table[row] += part.table
    return ContextStatistics(np.fromiter(rows, np.int64), table[: len(rows)])


def find_questions(by_state: np.ndarray, floor: np.ndarray) -> tree.Questions:
    """Sets of phones that sound alike, from their statistics, (phones, STATES, 1 + 2 dim). No phonetics is needed.

    A left neighbour matters by how it ends and a right one by how it begins, so each side gets the clusters of that
    state as well as those of the middle one.
    """
    seen = np.flatnonzero(by_state[:, 1, 0])
    clusters = [growing.cluster(by_state[seen, state], floor) for state in range(STATES)]
    values = max(len(by_state), PLACES)

    def phone_sets(edge: int) -> np.ndarray:
        found = np.unique(np.concatenate([clusters[1], clusters[edge]]), axis=0)
        members = np.zeros((len(found), values), bool)
        members[:, seen] = found
        return members

    begin, inside, end, single = np.eye(values, dtype=bool)[: topology.PAUSE]
    sets = [phone_sets(STATES - 1), phone_sets(0), np.array([begin, inside, end, single, begin | single, end | single])]
    sets.append(np.array([np.arange(values) & bit > 0 for bit in (topology.SECOND, topology.SECOND_LAST)]))
    feature = np.repeat(range(topology.FEATURES), [len(members) for members in sets])
    return tree.Questions(feature.astype(np.int32), np.concatenate(sets))


def tie_states(model: AcousticModel, stats: ContextStatistics, leaves: int) -> AcousticModel:
    """A model with the phones and front end of `model`, a new tree of up to `leaves`, and one Gaussian for each."""
    phones = len(model.phones)
    phone, state, *features = np.unravel_index(stats.key, _shape(phones))
    root, floor = phone * STATES + state, variance_floor(stats.table)

    by_state = np.stack([np.bincount(root, column, phones * STATES) for column in stats.table.T], axis=1)
    questions, contexts = find_questions(by_state.reshape(phones, STATES, -1), floor), np.stack(features, axis=1)
    grown, found = growing.grow(
        len(by_state),
        root,
        contexts,
        stats.table,
        questions,
        leaves=leaves,
        variance_floor=floor,
        min_count=MIN_LEAF_FRAMES,
    )
    counts = found[:, 0]
    # A state that was hardly seen starts from the Gaussian of all the data.
    mean, variance = mean_and_variance(np.where(counts[:, None] >= 3, found, by_state.sum(axis=0)))
    return dataclasses.replace(
        model,
        tree=grown,
        mixtures=single_gaussians(mean, np.maximum(variance, floor)),
        self_loop=np.full(len(counts), FIRST_STAY, np.float32),
        counts=counts.astype(np.float32),
        unadapted=None,
    )
