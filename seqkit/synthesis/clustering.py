"""From statistics to the streams of a voice: growing their trees, and estimating the Gaussians at the leaves."""

import math
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic import growing, tree
from seqkit.acoustic.tree import Questions
from seqkit.native.threads import ordered_map
from seqkit.synthesis.occupancy import Statistics
from seqkit.synthesis.streams import STATES, Stream, estimate, moments, sum_by_leaf

VARIANCE_FLOOR = 0.01  # of the variance of all the data
MIN_DURATION_VARIANCE = 0.5  # in frames; a narrower density would be no distribution over whole numbers
MIN_COUNT = 10  # in a leaf: frames, or phones for durations
SHARE = 0.5  # of the phones and of the questions, for each tree of a forest


class Clustering(NamedTuple):
    trees: int = defaults.TREES  # for each state of each stream
    mdl_factor: float = defaults.MDL_FACTOR  # times the description length of a leaf: larger gives smaller trees
    seed: int = 0


def cluster(stats: Statistics, questions: Questions, options: Clustering, geometric: bool) -> dict[str, Stream]:
    """New trees for every stream. An HMM's `geometric` durations belong to its tied spectral states."""
    streams: dict[str, Stream] = {}
    for name in stats.streams:
        if geometric and name == "duration":
            shape = streams["spectrum"]
        else:
            roots = 1 if name == "duration" else STATES
            shape = Stream(_forest(name, stats, roots, questions, options), options.trees, roots, np.empty(0))
        streams[name] = refit(name, shape, stats)
    return streams


def refit(name: str, stream: Stream, stats: Statistics) -> Stream:
    """The maximum-likelihood Gaussians for the leaves that a stream has."""
    rows = _by_root(stats.streams[name], stream.roots)
    leaves = stream.leaves(stats.contexts).reshape(-1, stream.roots, stream.sets)
    sums = np.zeros((stream.tree.leaves, rows.shape[2]))
    for root in range(stream.roots):
        sum_by_leaf(leaves[:, root], rows[root], sums)
    floor = variance_floor(name, sums)
    return stream._replace(table=estimate(sums, len(floor), floor))


def variance_floor(name: str, rows: np.ndarray) -> np.ndarray:
    """(dim,) from all of a stream's statistics."""
    width = rows.shape[-1]
    dim = width // (3 if name == "pitch" else 2)
    if name == "duration":
        return np.full(dim, MIN_DURATION_VARIANCE)
    variance = moments(rows.reshape(-1, width).sum(axis=0, dtype=np.float64), dim)[1]
    return np.maximum(VARIANCE_FLOOR * variance, 1e-6)


def _by_root(rows: np.ndarray, roots: int) -> np.ndarray:
    """(roots, phones, width). Under a single root, the durations of a phone's states are one vector."""
    if roots == STATES:
        return rows
    return np.ascontiguousarray([np.hstack([rows[0, :, :1], rows[:, :, 1].T, rows[:, :, 2].T])])


def _forest(name: str, stats: Statistics, roots: int, questions: Questions, options: Clustering) -> tree.Tree:
    rows = _by_root(stats.streams[name], roots)
    floor, phones = variance_floor(name, rows), len(stats.contexts)

    def grow(number: int) -> tree.Tree:
        own, asked, under = rows[number % roots], questions, np.zeros(phones, int)
        if options.trees > 1:
            rng = np.random.default_rng([options.seed, number])
            under[rng.permutation(phones)[math.ceil(SHARE * phones) :]] = -1
            asked = questions._replace(members=questions.members & (rng.random((len(questions.feature), 1)) < SHARE))
        # A split pays if it saves more than the description of one more leaf costs (Shinoda and Watanabe, 2000).
        cost = options.mdl_factor * (own.shape[1] - 1) / 2 * math.log(1 + own[under == 0, 0].sum(dtype=np.float64))
        limits = {"leaves": phones, "min_count": MIN_COUNT, "min_gain": max(cost, 1e-3)}
        return growing.grow(1, under, stats.contexts, own, asked, variance_floor=floor, **limits)[0]

    return tree.join(list(ordered_map(grow, range(options.trees * roots))), questions)
