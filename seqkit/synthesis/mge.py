"""Minimum generation error training: Wu and Wang (2006).

The leaves' means and variances move down the gradient of the squared distance between generated and natural
trajectories, under the voice's own alignment. The steps are Adam's (Kingma and Ba, 2015), over batches of utterances.
"""

import dataclasses
import functools
import logging
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.native.threads import ordered_map
from seqkit.synthesis.corpus import Stretch
from seqkit.synthesis.generation import follow, with_global_variance
from seqkit.synthesis.occupancy import best_durations
from seqkit.synthesis.streams import Gaussians, Stream, sum_by_leaf
from seqkit.synthesis.trajectories import with_dynamics
from seqkit.synthesis.voice import Voice

log = logging.getLogger(__name__)

BATCHES = 16  # in an epoch, so that a small corpus gets as many steps as a large one
MEAN_STEP, VARIANCE_STEP = 0.06, 0.2  # in standard deviations, and in natural logs


class Target(NamedTuple):
    """One stream of one stretch."""

    leaves: np.ndarray  # (states, sets)
    frames: np.ndarray  # (states,) the duration of each
    values: np.ndarray  # (frames, dim)
    present: np.ndarray  # (frames,) bool


def error_and_gradient(gaussians: Gaussians, target: Target) -> tuple[float, np.ndarray]:
    """Half the squared error, and its gradient: (states, 2, dim), by the means and by the log variances."""
    generated, mean, precision = follow(gaussians, target.frames, target.present)
    error = (generated.mean - target.values) * target.present[:, None]
    by_mean = precision * with_dynamics(generated.solve(error).astype(np.float32))
    by_variance = by_mean * (with_dynamics(generated.mean.astype(np.float32)) - mean)
    states = np.arange(len(target.frames)).repeat(target.frames)[:, None]
    gradient = np.zeros((2, *gaussians.mean.shape))
    for rows, sums in zip((by_mean, by_variance), gradient, strict=True):
        sum_by_leaf(states, rows, sums)
    return float((error**2).sum()) / 2, gradient.swapaxes(0, 1)


def train_mge(voice: Voice, corpus: list[Stretch], epochs: int = defaults.MGE_EPOCHS, seed: int = 0) -> Voice:
    """The voice with its spectrum and pitch trained further. Its variances then no longer describe the data."""
    durations = list(ordered_map(functools.partial(best_durations, voice), corpus))
    streams = dict(voice.streams)
    for name in ("spectrum", "pitch"):
        targets = [
            Target(streams[name].leaves(stretch.contexts), frames, *stretch.static(name))
            for stretch, frames in zip(corpus, durations, strict=True)
        ]
        streams[name] = _descend(name, streams[name], targets, epochs, np.random.default_rng(seed))
    return with_global_variance(dataclasses.replace(voice, streams=streams), corpus)


def _descend(name: str, stream: Stream, targets: list[Target], epochs: int, rng: np.random.Generator) -> Stream:
    stream = stream._replace(table=stream.table.copy())
    trained = stream.table[:, :2]
    size = np.stack([MEAN_STEP * np.exp(trained[:, 1] / 2), np.full_like(trained[:, 1], VARIANCE_STEP)], axis=1)
    first, second = np.zeros((2, *trained.shape), np.float32)
    frames = max(1, sum(target.present.sum() for target in targets))
    for epoch in range(epochs):
        total = 0.0
        for step, batch in enumerate(np.array_split(rng.permutation(len(targets)), BATCHES), epoch * BATCHES + 1):
            error, gradient = _batch(stream, [targets[i] for i in batch])
            first += 0.2 * (gradient - first)
            second += 0.02 * (gradient**2 - second)
            slowing = 1 - (step - 1) / (epochs * BATCHES)
            unbiased = (1 - 0.98**step) ** 0.5 / (1 - 0.8**step)
            trained -= slowing * unbiased * size * first / (np.sqrt(second) + 1e-8)
            total += error
        log.info("%s, epoch %d of %d: generation error %.4f", name, epoch + 1, epochs, np.sqrt(2 * total / frames))
    return stream


def _batch(stream: Stream, targets: list[Target]) -> tuple[float, np.ndarray]:
    leaves, _, dim = stream.table.shape
    total, sums = 0.0, np.zeros((leaves, 2 * dim))
    results = ordered_map(lambda target: error_and_gradient(stream.average(target.leaves), target), targets)
    for target, (error, gradient) in zip(targets, results, strict=True):
        sum_by_leaf(target.leaves, gradient.reshape(len(gradient), -1), sums)
        total += error
    return total, sums.reshape(leaves, 2, dim).astype(np.float32)
